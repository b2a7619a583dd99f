#include "kernels/image/pass.hpp"

#include "kernels/image/machine.hpp"

namespace halocorr::image::detail {
namespace {

SampleType type_of_planes(const Stage& stage) {
  return stage.node->arguments.size() == 2 ? SampleType::complex128 : SampleType::float64;
}

/// A stage of one plane is computed once, however many planes the pass has.
Index count_of(const Stage& stage, Index pixels) {
  return std::min(pixels, stage.extent().count());
}

}  // namespace

const PlaneFft& Transforms::of(Device device, Shape shape) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<PlaneFft>& plan = plans_[{device, shape.rows, shape.cols}];
  if (!plan) plan = PlaneFft::plan(device, shape);
  return *plan;
}

Pass::Pass(const Plan& plan, std::vector<const Stage*> targets, Transforms& transforms)
    : plan_(plan), targets_(std::move(targets)), transforms_(transforms) {
  for (const Stage* target : targets_) add_sources(*target);
}

void Pass::add_sources(const Stage& stage) {
  for (const Term& holder : stage.code.sources) {
    const Stage& source = plan_.stage_of(holder);
    if (readers_[&source]++ > 0) continue;
    add_sources(source);
    (source.kind() == Kind::input ? inputs_ : planes_).push_back(&source);
  }
}

std::vector<Input> Pass::inputs() const {
  std::vector<Input> inputs(inputs_.size());
  std::ranges::transform(inputs_, inputs.begin(), [](const Stage* in) { return in->node->input; });
  return inputs;
}

/// Planes that only `stage` reads, pixel for pixel, and whose memory it can therefore take over.
const Stage* Pass::replaced_by(const Stage& stage) const {
  if (stage.node->roll != Shape{}) return nullptr;
  for (const Term& holder : stage.code.sources) {
    const Stage& source = plan_.stage_of(holder);
    if (source.kind() == Kind::planes && readers_.at(&source) == 1 &&
        source.extent() == stage.extent() && type_of_planes(source) == type_of_planes(stage)) {
      return &source;
    }
  }
  return nullptr;
}

Pass::Layout Pass::lay_out(Arena& arena, Device device, Index pixels) const {
  Layout layout;
  bool transforms = false;
  for (const Stage* stage : planes_) {
    const Stage* const replaced = replaced_by(*stage);
    const Index bytes = count_of(*stage, pixels) * size_of(type_of_planes(*stage));
    layout.planes[stage] =
        replaced != nullptr ? layout.planes.at(replaced) : arena.take<std::byte>(bytes);
    transforms |= stage->node->change != PlaneChange::roll;
  }
  if (transforms)
    layout.work = arena.take_bytes(transforms_.of(device, extent().shape).work_bytes());
  return layout;
}

Index Pass::scratch_bytes(Device device, Index pixels) const {
  Arena arena;
  lay_out(arena, device, pixels);
  return arena.used();
}

Program Pass::bind(const Stage& stage, const PassMemory& memory, const Layout& layout) const {
  const Index pixels = memory.pixels.size();
  Program program = stage.code.program;
  program.pixels = Range{0, count_of(stage, pixels)}.shifted(memory.pixels.begin);
  for (std::size_t i = 0; i < stage.code.sources.size(); ++i) {
    const Stage& from = plan_.stage_of(stage.code.sources[i]);
    const Input& input = from.node->input;
    Source& source = program.sources[i];
    if (from.kind() == Kind::input) {
      source = {memory.samples(input), 0, input.encoding.type, input.encoding.big_endian};
    } else {
      source = {layout.planes.at(&from), 0, type_of_planes(from)};
    }
    source.count = count_of(from, pixels);
  }
  for (std::size_t i = 0; i < stage.code.scalars.size(); ++i) {
    const Node& scalar = *stage.code.scalars[i];
    if (scalar.kind == Kind::constant) {
      program.scalars[i].constant = scalar.number;
      continue;
    }
    const Stage& from = plan_.stage_of(scalar.arguments[0]);
    const auto* const first =
        from.kind() == Kind::input
            ? reinterpret_cast<const double*>(memory.samples(from.node->input))
            : memory.cells + from.cell;
    program.scalars[i].cell = first + scalar.part;
  }
  return program;
}

std::vector<Program> Pass::start(const Stream& stream, const PassMemory& memory) const {
  Arena arena(memory.scratch);
  const Layout layout = lay_out(arena, stream.device(), memory.pixels.size());
  const Shape shape = extent().shape;
  for (const Stage* stage : planes_) {
    const Program program = bind(*stage, memory, layout);
    std::byte* const data = layout.planes.at(stage);
    store(stream, program, {data, type_of_planes(*stage), shape, stage->node->roll});
    if (stage->node->change == PlaneChange::roll) continue;
    transforms_.of(stream.device(), shape)
        .run(stream,
             stage->node->change == PlaneChange::forward ? Transform::forward : Transform::inverse,
             {reinterpret_cast<Complex128*>(data), static_cast<std::size_t>(program.pixels.size())},
             layout.work);
  }
  std::vector<Program> programs(targets_.size());
  std::ranges::transform(targets_, programs.begin(),
                         [&](const Stage* target) { return bind(*target, memory, layout); });
  return programs;
}

void fill_cells(const Stream& stream, const Stage& stage, const Program& program, double* cells,
                Summary* summary, Bytes scratch) {
  if (stage.kind() == Kind::summary) {
    summarise(stream, program, {stage.with_sum, summary, cells + stage.cell, scratch});
  } else {
    store(stream, program, {reinterpret_cast<std::byte*>(cells + stage.cell), SampleType::float64});
  }
}

}  // namespace halocorr::image::detail
