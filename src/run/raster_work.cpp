#include "src/run/raster_work.hpp"

#include <cstring>

#include "io/raster/sample_values.hpp"

namespace halocorr {

RasterWork::RasterWork(RasterSet inputs, const CellGrid& grid, const ResultLayout& layout,
                       const Needs& needs)
    : ReadingWork(std::move(inputs), grid.stride.rows),
      grid_(grid),
      cells_(grid.cells()),
      sample_rows_(needs.leftover_rows ? grid.region.rows.size() : cells_.rows * grid.stride.rows),
      needs_(needs),
      sums_(needs.sums) {
  for (std::size_t i = 0; i < layout.layers.size(); ++i) {
    const Layer& layer = layout.layers[i];
    if (layer.axes.size() < 2 || layer.axes.back() != 1 || layer.axes[layer.axes.size() - 2] != 0)
      continue;
    const auto some = needs.planes.find(layer.name);
    const Range planes = some != needs.planes.end()
                             ? some->second
                             : Range{0, layout.count_of(layer.axes) / cells_.count()};
    if (!planes.empty()) layers_.push_back({layer.name, layer.type, planes, i});
  }
}

Stage RasterWork::stage() {
  return {.work = this,
          .schedule = Schedule::all(cells_.rows),
          .before =
              [this](JobContext& context) {
                writers_ = context.layers;
                return true;
              },
          .after = [this](JobContext& /*context*/) { rasters().release_caches(); },
          .reads = needs_.reads,
          .writes = needs_.writes};
}

CommandJob RasterWork::job(std::string command, ResultLayout layout, OutputForm output) {
  CommandJob job{.command = std::move(command),
                 .layout = std::move(layout),
                 .output = std::move(output),
                 .stages = [this](JobContext& /*context*/) { return Stages{stage()}; }};
  job.reads(rasters());
  return job;
}

std::vector<Int128> RasterWork::total_sums(Reduction& reduction) const {
  std::vector<Int128> totals = sums_;
  reduction.add_up(totals);
  return totals;
}

Shape RasterWork::band_shape(Index units) const {
  return {most_rows(sample_rows_, units + needs_.halo.size()), grid_.region.cols.size()};
}

TileTraits RasterWork::own_traits() const {
  Index longest_row = 0;
  for (std::size_t i = 0; i < input_count(); ++i)
    longest_row = std::max(longest_row, input(i).row_bytes);
  return {.halo_units = needs_.halo.size(),
          .least_piece_bytes = rasters().reads_in_pieces() ? longest_row : 0,
          .keeps_halos = needs_.halo.size() > 0,
          .is_uneven = needs_.is_uneven || needs_.deciding_rasters > 0,
          .operations_per_unit = needs_.operations_per_cell * static_cast<double>(cells_.cols)};
}

Range RasterWork::with_halo(Range units) const {
  return needs_.halo.around(units).within({0, cells_.rows});
}

Range RasterWork::rows_to_read(const Tile& tile) const {
  const Range all = with_halo(tile.units);
  return {tile.follows ? with_halo(*tile.follows).end : all.begin, all.end};
}

RasterWork::Plane RasterWork::input(std::size_t index) const {
  const auto raster = static_cast<Index>(index);
  if (raster < rasters().size())
    return {sample_rows_, grid_.region.cols.size() * size_of(rasters().info(raster).encoding.type)};
  const ScratchPlane& plane = *needs_.reads.at(raster - rasters().size());
  return {plane.rows(), plane.row_bytes()};
}

Range RasterWork::sample_rows(Range units) const {
  const auto start = [&](Index unit) {
    return unit == cells_.rows ? sample_rows_ : unit * grid_.stride.rows;
  };
  return {start(units.begin), start(units.end)};
}

Range RasterWork::rows_of(Index rows, Range units) const {
  return rows == cells_.rows ? units : sample_rows(units);
}

Index RasterWork::most_rows(Index rows, Index units) const {
  return rows_of(rows, {std::max<Index>(0, cells_.rows - units), cells_.rows}).size();
}

Range RasterWork::place_of(Range rows, Range units, std::size_t index) const {
  const Plane plane = input(index);
  return rows_of(plane.rows, rows)
      .shifted(-rows_of(plane.rows, with_halo(units)).begin)
      .scaled(plane.row_bytes);
}

Footprint RasterWork::footprint(Device device, Index units) const {
  Footprint sizes;
  for (std::size_t i = 0; i < input_count(); ++i)
    sizes.inputs.push_back(most_rows(input(i).rows, units + needs_.halo.size()) *
                           input(i).row_bytes);
  for (const auto& layer : layers_)
    sizes.outputs.push_back(layer.planes.size() * units * cells_.cols * size_of(layer.type));
  for (const ScratchPlane* plane : needs_.writes)
    sizes.outputs.push_back(most_rows(plane->rows(), units) * plane->row_bytes());
  sizes.outputs.push_back(needs_.sums * Index{sizeof(Index)});
  Arena arena;
  reserve(arena, device, band_shape(units), {units, cells_.cols});
  sizes.scratch = arena.used();
  return sizes;
}

std::vector<Range> RasterWork::shared_input(Range earlier, Range units) const {
  std::vector<Range> bytes(input_count());
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = place_of(with_halo(units).within(with_halo(earlier)), earlier, i);
  return bytes;
}

Jobs RasterWork::read_input(std::size_t index, Range rows, Bytes to) const {
  const auto raster = static_cast<Index>(index);
  if (raster < rasters().size())
    return rasters().reader(raster).read({rows.shifted(grid_.region.rows.begin), grid_.region.cols},
                                         to);
  return {
      [plane = needs_.reads.at(raster - rasters().size()), rows, to] { plane->read(rows, to); }};
}

Jobs RasterWork::read(const Tile& tile) {
  const Range units = rows_to_read(tile);
  Jobs jobs;
  for (std::size_t i = 0; i < input_count(); ++i) {
    const Range bytes = place_of(units, tile.units, i);
    std::ranges::move(read_input(i, rows_of(input(i).rows, units),
                                 tile.inputs.at(i).subspan(bytes.begin, bytes.size())),
                      std::back_inserter(jobs));
  }
  return jobs;
}

std::vector<InputPiece> RasterWork::pieces(const Tile& tile, Index most_bytes) const {
  const Range units = rows_to_read(tile);
  std::vector<InputPiece> all;
  for (std::size_t i = 0; i < input_count(); ++i) {
    const Plane plane = input(i);
    const Range rows = rows_of(plane.rows, units);
    const Index start = place_of(units, tile.units, i).begin;
    const Index step = most_bytes / plane.row_bytes;
    for (Index number = 0; number < ceil_div(rows.size(), step); ++number) {
      const Range own = rows.piece(number, step);
      all.push_back({i, own.shifted(-rows.begin).scaled(plane.row_bytes).shifted(start),
                     [this, i, own](Bytes to) {
                       for (const Job& job : read_input(i, own, to)) job();
                     }});
    }
  }
  return all;
}

bool RasterWork::fill_if_void(const Tile& tile) const {
  // With a kept halo, the first of the tile's own rows are not here to be looked at.
  if (needs_.deciding_rasters == 0 || rows_to_read(tile).begin > tile.units.begin) return false;
  for (Index i = 0; i < needs_.deciding_rasters; ++i) {
    const Range own = place_of(tile.units, tile.units, i);
    const ConstBytes samples = tile.inputs[i].subspan(own.begin, own.size());
    // A zero without a neighbour is a measurement.
    const bool is_fill = grid_.region.cols.size() > 1 && samples[0] == std::byte{0} &&
                         std::memcmp(samples.data(), samples.data() + 1, samples.size() - 1) == 0;
    if (!is_fill && has_valid_sample(samples, rasters().info(i).encoding)) return false;
  }
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    std::fill_n(reinterpret_cast<float*>(tile.outputs[i].data()),
                tile.outputs[i].size() / sizeof(float), std::numeric_limits<float>::quiet_NaN());
  }
  std::ranges::fill(tile.outputs.back(), std::byte{0});
  return true;
}

void RasterWork::compute(const Stream& stream, const Tile& tile) const {
  RasterInputs in{.rows = with_halo(tile.units),
                  .carried = std::span(tile.inputs).subspan(rasters().size()),
                  .constants = tile.constants};
  const Shape samples{sample_rows(in.rows).size(), grid_.region.cols.size()};
  for (Index i = 0; i < rasters().size(); ++i)
    in.rasters.push_back({tile.inputs[i].data(), samples, rasters().info(i).encoding});
  Arena arena(tile.scratch);
  compute_rows(stream, in, RasterOutputs(layers_, tile, cells_.cols), arena);
}

void RasterWork::write(const Tile& tile) const {
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const Index plane_bytes = tile.units.size() * cells_.cols * size_of(layers_[i].type);
    const Range planes = layers_[i].planes;
    for (Index plane = planes.begin; plane < planes.end; ++plane) {
      writers_.at(layers_[i].index)
          .write(tile.units.shifted(plane * cells_.rows),
                 tile.outputs[i].subspan((plane - planes.begin) * plane_bytes));
    }
  }
  std::size_t output = layers_.size();
  for (const ScratchPlane* plane : needs_.writes)
    plane->write(rows_of(plane->rows(), tile.units), tile.outputs[output++]);
}

void RasterWork::retire(const Tile& tile) {
  const auto* const own = reinterpret_cast<const Index*>(tile.outputs.back().data());
  for (Index i = 0; i < needs_.sums; ++i) sums_[i] += own[i];
}

void RasterWork::restore(std::span<const Int128> sums) { add_front(sums_, sums); }

}  // namespace halocorr
