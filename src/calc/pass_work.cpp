#include "src/calc/pass_work.hpp"

#include <fmt/core.h>

#include "kernels/image/machine.hpp"

namespace halocorr::calc {

using namespace image::detail;

namespace {

/// The start of the scratch, before the pass's own.
Index reserved_scratch(Index pixels) { return round_up(summary_scratch_bytes(pixels), 256); }

}  // namespace

PassWork::PassWork(const Inputs& inputs, Pass pass, std::span<const double> cells)
    : pass_(std::move(pass)), cells_(cells), unit_(pass_.extent().shape) {
  if (!pass_.needs_whole_planes()) unit_.rows = 1;
  for (const Input& input : pass_.inputs()) readers_[input.number] = &inputs.reader(input.number);
}

Shape PassWork::box_of(const RasterReader& reader, Index units) const {
  return {std::min(units * unit_.rows, reader.info().shape.rows), unit_.cols};
}

Index PassWork::halo_units() const {
  return most_rows(&RasterReader::rows_wasted, readers_, &Readers::value_type::second) / unit_.rows;
}

Index PassWork::units_decoded_together() const {
  const Index rows = most_rows(&RasterReader::rows_kept, readers_, &Readers::value_type::second);
  return std::max<Index>(1, ceil_div(rows, unit_.rows));
}

Footprint PassWork::footprint(Device device, Index units) const {
  const Index pixels = units * unit_.count();
  Footprint sizes{.outputs = std::vector(pass_.targets().size(), output_bytes(pixels)),
                  .scratch = reserved_scratch(pixels) + pass_.scratch_bytes(device, pixels)};
  for (const auto& [number, reader] : readers_)
    sizes.inputs.push_back(box_of(*reader, units).count() * size_of(reader->info().encoding.type));
  sizes.inputs.push_back(static_cast<Index>(cells_.size_bytes()));
  return sizes;
}

Index PassWork::own_bytes(Device /*device*/, Index units, int threads) const {
  Index bytes = 0;
  for (const auto& [number, reader] : readers_)
    bytes += reader->working_bytes(box_of(*reader, units), threads);
  return bytes;
}

void PassWork::economise(Observer& observer) {
  for (const auto& [number, reader] : readers_) {
    if (!reader->drop_cache() || pass_.needs_whole_planes()) continue;
    observer.note(fmt::format("chunks of {} are decoded more than once. More --memory is faster.",
                              reader->info().name));
  }
}

Jobs PassWork::read(const Tile& tile) {
  Jobs jobs;
  auto buffer = tile.inputs.begin();
  for (const auto& [number, reader] : readers_) {
    const Box all = whole(reader->info().shape);
    const Index row_bytes = unit_.cols * size_of(reader->info().encoding.type);
    const Range rows = Range{0, box_of(*reader, tile.units.size()).rows}.shifted(
        rows_of(tile).begin % all.rows.end);
    // A plane that is repeated along a cube starts again from its top.
    const Range lower = rows.within(all.rows);
    const Range upper{0, rows.size() - lower.size()};
    std::ranges::move(reader->read({lower, all.cols}, *buffer), std::back_inserter(jobs));
    std::ranges::move(reader->read({upper, all.cols}, buffer->subspan(lower.size() * row_bytes)),
                      std::back_inserter(jobs));
    ++buffer;
  }
  std::ranges::copy(std::as_bytes(cells_), buffer->begin());
  return jobs;
}

void PassWork::compute(const Stream& stream, const Tile& tile) const {
  const Range pixels = tile.units.scaled(unit_.count());
  const Index reserved = reserved_scratch(pixels.size());
  const auto samples = [&](const Input& input) {
    return tile.inputs.at(std::distance(readers_.begin(), readers_.find(input.number))).data();
  };
  const std::vector<Program> programs =
      pass_.start(stream, {pixels, reinterpret_cast<const double*>(tile.inputs.back().data()),
                           tile.scratch.subspan(reserved), samples});
  for (std::size_t i = 0; i < programs.size(); ++i)
    finish(stream, *pass_.targets()[i], programs[i], tile.outputs[i], tile.scratch.first(reserved));
}

}  // namespace halocorr::calc
