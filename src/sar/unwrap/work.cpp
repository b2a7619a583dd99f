#include "src/sar/unwrap/work.hpp"

namespace halocorr {
namespace {

constexpr Index figures_per_plane = 7;

}  // namespace

UnwrapWork::UnwrapWork(const RasterSet& rasters, Sources sources, Index planes, double looks,
                       bool copies_coherence, std::optional<KnownPlanes> known)
    : ReadingWork(rasters, rasters.info(0).plane_shape().rows),
      coherence_name_(rasters.info(sources.coherence.raster).name),
      sources_{std::move(sources.phase), std::move(sources.coherence), std::move(sources.mask),
               std::move(sources.subtracted)},
      shape_(rasters.info(0).plane_shape()),
      looks_(looks),
      first_ministack_dates_(sources.first_ministack_dates),
      output_bytes_{4 * shape_.count(), 2 * shape_.count(),
                    copies_coherence ? 4 * shape_.count() : 0},
      known_(std::move(known)),
      computed_(planes),
      sums_(figures_per_plane * planes) {}

Stage UnwrapWork::stage(Device device) {
  unwrapper_ = std::make_unique<const Unwrapper>(device, shape_);
  return {.work = this,
          .schedule = Schedule::all(std::ssize(computed_)),
          .before =
              [this](JobContext& context) {
                writers_ = context.layers;
                context_ = &context;
                return true;
              },
          .why_large = "a plane is unwrapped as a whole, by one rank. "};
}

TileTraits UnwrapWork::own_traits() const {
  return {.operations_per_unit = 4000.0 * static_cast<double>(shape_.count())};
}

Index UnwrapWork::input_bytes(std::size_t input) const {
  const std::optional<PlaneSource>& source = sources_.at(input);
  return source ? shape_.count() * size_of(rasters().info(source->raster).encoding.type) : 0;
}

Index UnwrapWork::linked_dates(Index plane) const {
  const std::optional<PlaneSource>& coherence = sources_[1];
  if (first_ministack_dates_ == 0 || !coherence) return 0;
  return first_ministack_dates_ + coherence->plane_for(plane);
}

Footprint UnwrapWork::footprint(Device /*device*/, Index units) const {
  Footprint sizes{.scratch = unwrapper_->scratch_bytes()};
  for (std::size_t i = 0; i < sources_.size(); ++i) sizes.inputs.push_back(units * input_bytes(i));
  for (const Index bytes : output_bytes_) sizes.outputs.push_back(units * bytes);
  return sizes;
}

Jobs UnwrapWork::read(const Tile& tile) {
  Jobs jobs;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const std::optional<PlaneSource>& source = sources_.at(i);
    for (Index unit = 0; source && unit < tile.units.size(); ++unit) {
      const Index plane = source->plane_for(tile.units.begin + unit);
      const Box box{Range{plane, plane + 1}.scaled(shape_.rows), {0, shape_.cols}};
      std::ranges::move(
          rasters()
              .reader(source->raster)
              .read(box, tile.inputs[i].subspan(unit * input_bytes(i), input_bytes(i))),
          std::back_inserter(jobs));
    }
  }
  return jobs;
}

bool UnwrapWork::fill_if_void(const Tile& tile) const {
  if (!known_) return false;
  bool are_all_known = true;
  for (Index unit = 0; unit < tile.units.size(); ++unit) {
    Outcome& own = computed_[tile.units.begin + unit];
    for (std::size_t i = 0; i < sources_.size(); ++i)
      own.checksum =
          crc_of(tile.inputs[i].subspan(unit * input_bytes(i), input_bytes(i)), own.checksum);
    own.was_known = known_->has(tile.units.begin + unit, own.checksum);
    are_all_known = are_all_known && own.was_known;
  }
  return are_all_known;
}

void UnwrapWork::compute(const Stream& stream, const Tile& tile) const {
  for (Index unit = 0; unit < tile.units.size(); ++unit) {
    if (computed_[tile.units.begin + unit].was_known) continue;
    const auto input = [&](std::size_t i) -> RasterView {
      const std::optional<PlaneSource>& source = sources_.at(i);
      if (!source) return {};
      return {&tile.inputs[i][unit * input_bytes(i)], shape_,
              rasters().info(source->raster).encoding};
    };
    const auto output = [&]<typename T>(std::size_t i, T /*type*/) -> View2D<T> {
      if (output_bytes_[i] == 0) return {};
      return {reinterpret_cast<T*>(&tile.outputs[i][unit * output_bytes_[i]]), shape_};
    };
    try {
      computed_[tile.units.begin + unit].figures = unwrapper_->run(
          stream,
          {input(0), input(1), looks_, input(2), input(3), linked_dates(tile.units.begin + unit)},
          {output(0, float{}), output(1, std::uint16_t{}), output(2, float{})}, tile.scratch);
    } catch (const InputError& error) {
      throw InputError(coherence_name_ + ": " + error.what());
    }
  }
}

void UnwrapWork::write(const Tile& tile) const {
  for (Index unit = 0; known_ && unit < tile.units.size(); ++unit) {
    Outcome& own = computed_[tile.units.begin + unit];
    if (!own.was_known) continue;
    std::vector<Bytes> layers(output_bytes_.size());
    for (std::size_t i = 0; i < layers.size(); ++i)
      layers[i] = tile.outputs[i].subspan(unit * output_bytes_[i], output_bytes_[i]);
    own.figures = known_->read(tile.units.begin + unit, layers);
  }
  for (std::size_t i = 0; i < output_bytes_.size(); ++i) {
    if (output_bytes_[i] > 0) writers_.at(i).write(tile.units.scaled(shape_.rows), tile.outputs[i]);
  }
}

void UnwrapWork::retire(const Tile& tile) {
  for (Index plane = tile.units.begin; plane < tile.units.end; ++plane) {
    const auto& [own, checksum, was_known] = computed_[plane];
    if (was_known) ++context_->work_reused;
    std::ranges::copy(std::array{own.valid_cells, own.labelled_cells, own.components, own.steps,
                                 Index{own.converged}, Index{checksum}, Index{was_known}},
                      sums_.begin() + figures_per_plane * plane);
  }
}

std::vector<UnwrapWork::Outcome> UnwrapWork::outcomes(Reduction& reduction) const {
  std::vector<Int128> totals = sums_;
  reduction.add_up(totals);
  std::vector<Outcome> all;
  for (std::span rest(totals); !rest.empty(); rest = rest.subspan(figures_per_plane))
    all.push_back({{Index(rest[0]), Index(rest[1]), Index(rest[2]), Index(rest[3]), rest[4] != 0},
                   std::uint32_t(rest[5]),
                   rest[6] != 0});
  return all;
}

}  // namespace halocorr
