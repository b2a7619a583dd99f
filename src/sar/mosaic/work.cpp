#include "src/sar/mosaic/work.hpp"

#include <cmath>

#include "io/raster/sample_values.hpp"

namespace halocorr {

MosaicWork::MosaicWork(const RasterSet& rasters, std::vector<Box> places, Shape cells)
    : ReadingWork(rasters, 1),
      places_(std::move(places)),
      cells_(cells),
      layers_(rasters.size() / std::ssize(places_)) {}

Stage MosaicWork::stage() {
  return {
      .work = this, .schedule = Schedule::all(cells_.rows), .before = [this](JobContext& context) {
        writers_ = context.layers;
        return true;
      }};
}

Footprint MosaicWork::footprint(Device /*device*/, Index units) const {
  Footprint sizes;
  const auto add = [&](std::vector<Index>& to, Shape band) {
    for (Index layer = 0; layer < layers_; ++layer)
      to.push_back(planes_of(layer) * band.count() * sample_bytes(layer));
  };
  for (const Box place : places_)
    add(sizes.inputs, {std::min(units, place.rows.size()), place.cols.size()});
  add(sizes.outputs, {units, cells_.cols});
  return sizes;
}

Bytes MosaicWork::input_rows(const Tile& tile, Index input, Index layer, Index plane,
                             Index row) const {
  const Range rows = tile.units.within(places_[input].rows);
  return tile.inputs[input * layers_ + layer].subspan(
      (plane * rows.size() + row - rows.begin) * places_[input].cols.size() * sample_bytes(layer));
}

Bytes MosaicWork::output_rows(const Tile& tile, Index layer, Index plane, Index row) const {
  return tile.outputs[layer].subspan((plane * tile.units.size() + row - tile.units.begin) *
                                     cells_.cols * sample_bytes(layer));
}

Jobs MosaicWork::read(const Tile& tile) {
  Jobs jobs;
  for (Index input = 0; input < std::ssize(places_); ++input) {
    const Box place = places_[input];
    const Range rows = tile.units.within(place.rows);
    for (Index layer = 0; layer < layers_ && !rows.empty(); ++layer) {
      for (Index plane = 0; plane < planes_of(layer); ++plane) {
        const Box box{rows.shifted(plane * place.rows.size() - place.rows.begin),
                      {0, place.cols.size()}};
        std::ranges::move(rasters()
                              .reader(input * layers_ + layer)
                              .read(box, input_rows(tile, input, layer, plane, rows.begin)),
                          std::back_inserter(jobs));
      }
    }
  }
  return jobs;
}

std::vector<Index> MosaicWork::choose_inputs(const Tile& tile, Index row) const {
  std::vector<Index> valid(cells_.cols, -1);
  std::vector<Index> covering(cells_.cols, -1);
  const Index parts = sample_bytes(0) / Index{sizeof(float)};
  for (Index input = std::ssize(places_) - 1; input >= 0; --input) {
    const auto [rows, cols] = places_[input];
    if (!rows.contains(row)) continue;
    std::fill_n(&covering[cols.begin], cols.size(), input);
    for (Index plane = 0; plane < planes_of(0); ++plane) {
      const auto* const values =
          reinterpret_cast<const float*>(input_rows(tile, input, 0, plane, row).data());
      for (Index i = 0; i < cols.size(); ++i) {
        if (!std::isnan(values[i * parts])) valid[cols.begin + i] = input;
      }
    }
  }
  std::ranges::transform(valid, covering, valid.begin(), [](Index first, Index otherwise) {
    return first < 0 ? otherwise : first;
  });
  return valid;
}

void MosaicWork::join_row(const Tile& tile, Index row) const {
  const std::vector<Index> inputs = choose_inputs(tile, row);
  for (Range run; run.end < cells_.cols;) {
    const Index input = inputs[run.begin = run.end];
    while (run.end < cells_.cols && inputs[run.end] == input) ++run.end;
    for (Index layer = 0; layer < layers_; ++layer) {
      const std::vector<std::byte> nothing = void_sample(rasters().info(layer).encoding.type);
      const Index size = std::ssize(nothing);
      for (Index plane = 0; plane < planes_of(layer); ++plane) {
        std::byte* const to = &output_rows(tile, layer, plane, row)[run.begin * size];
        if (input < 0) {
          for (Index i = 0; i < run.size(); ++i) std::ranges::copy(nothing, to + i * size);
        } else {
          const Index first = run.begin - places_[input].cols.begin;
          std::copy_n(&input_rows(tile, input, layer, plane, row)[first * size], run.size() * size,
                      to);
        }
      }
    }
  }
}

void MosaicWork::compute(const Stream& stream, const Tile& tile) const {
  stream.workers().for_each(tile.units.size(),
                            [&](Index row) { join_row(tile, tile.units.begin + row); });
}

void MosaicWork::write(const Tile& tile) const {
  for (Index layer = 0; layer < layers_; ++layer) {
    for (Index plane = 0; plane < planes_of(layer); ++plane) {
      writers_.at(layer).write(tile.units.shifted(plane * cells_.rows),
                               output_rows(tile, layer, plane, tile.units.begin));
    }
  }
}

}  // namespace halocorr
