#include "src/deconvolve/work.hpp"

#include <cmath>

namespace halocorr {
namespace {

/// Null if it is empty.
float* floats(Bytes bytes) {
  return bytes.empty() ? nullptr : reinterpret_cast<float*>(bytes.data());
}

void copy_into(std::vector<Index>& words, Index offset, ConstBytes bytes) {
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin() + offset);
}

}  // namespace

Index CubeWork::halo_units() const {
  // A third of what is read twice, because a cube's units are large, and tiles are made of several
  // times their halo.
  return (deconvolution::taps + 2 * deconvolution::fill_reach) / 3;
}

Index CubeWork::own_bytes(Device device, Index units, int threads) const {
  const Shape rows{deconvolver_.room_rows(step_, units), deconvolver_.field().cols};
  return cube_.reader->working_bytes(rows, threads) +
         (device == Device::cpu ? 2 : 1) * FitWork::fits_bytes(deconvolver_);
}

Jobs CubeWork::read(const Tile& tile) {
  const Index room = room_bytes(tile.units.size());
  Jobs jobs;
  for (Index plane = 0; plane < deconvolver_.planes(); ++plane) {
    const Range rows = deconvolver_.rows_to_read(step_, tile.units, plane);
    if (rows.empty()) continue;
    const Box box{rows.shifted(cube_.first_row(exposure_, plane)), {0, deconvolver_.field().cols}};
    std::ranges::move(cube_.reader->read(box, tile.inputs[0].subspan(plane * room, room)),
                      std::back_inserter(jobs));
  }
  return jobs;
}

Footprint CubeWork::footprint_with(std::vector<Index> outputs, Index units) const {
  return {{deconvolver_.planes() * room_bytes(units)},
          std::move(outputs),
          deconvolver_.scratch_bytes(step_, units)};
}

RasterView CubeWork::stored(const Tile& tile) const {
  const Index rows = deconvolver_.planes() * deconvolver_.room_rows(step_, tile.units.size());
  return {tile.inputs[0].data(), {rows, deconvolver_.field().cols}, cube_.reader->info().encoding};
}

Index CubeWork::room_bytes(Index units) const {
  return deconvolver_.room_rows(step_, units) * deconvolver_.field().cols *
         size_of(cube_.reader->info().encoding.type);
}

Index FitWork::fits_bytes(const Deconvolver& deconvolver) {
  return deconvolver.grid().rows * deconvolver.fit_row_size() * Index{sizeof(float)};
}

void FitWork::clear() { words_.assign(ceil_div(fits_bytes(deconvolver_), sizeof(Index)) + 1, 0); }

bool FitWork::share(Communicator& ranks, const Stream& stream, Bytes on_device) {
  ranks.add_up(words_);
  stream.copy(on_device, std::as_bytes(std::span(words_)).first(on_device.size()));
  stream.synchronize();
  return words_.back() > 0;
}

Footprint FitWork::footprint(Device /*device*/, Index units) const {
  return footprint_with({units * deconvolver_.fit_row_size() * Index{sizeof(float)}, sizeof(int)},
                        units);
}

void FitWork::compute(const Stream& stream, const Tile& tile) const {
  deconvolver_.fit(stream, stored(tile), tile.units, fits_, floats(tile.outputs[0]),
                   reinterpret_cast<int*>(tile.outputs[1].data()), tile.scratch);
}

void FitWork::retire(const Tile& tile) {
  copy_into(words_, tile.units.begin * deconvolver_.fit_row_size() * Index{sizeof(float)},
            tile.outputs[0]);
  words_.back() += *reinterpret_cast<const int*>(tile.outputs[1].data());
}

SubtractWork::SubtractWork(const CubeInput& cube, const Deconvolver& deconvolver, bool with_model,
                           bool with_pictures)
    : CubeWork(cube, deconvolver, Deconvolver::Step::subtract),
      with_model_(with_model),
      pictures_(with_pictures ? deconvolver.field().count() : 0) {}

Index SubtractWork::bytes_per_unit() const {
  return ((with_model_ ? 2 : 1) * deconvolver_.planes() + 1) * row_bytes();
}

bool SubtractWork::has_values(Communicator& ranks) const {
  Index count = has_values_ ? 1 : 0;
  ranks.add_up({&count, 1});
  return count > 0;
}

std::vector<float> SubtractWork::gather_pictures(Communicator& ranks) {
  ranks.add_up(pictures_);
  std::vector<float> values(2 * pictures_.size());
  std::ranges::copy(std::as_bytes(std::span(pictures_)),
                    std::as_writable_bytes(std::span(values)).begin());
  return values;
}

Footprint SubtractWork::footprint(Device /*device*/, Index units) const {
  const Index plane = units * row_bytes();
  const Index cube = deconvolver_.planes() * plane;
  return footprint_with({cube, plane, with_model_ ? cube : 0, pictures_.empty() ? 0 : plane},
                        units);
}

void SubtractWork::compute(const Stream& stream, const Tile& tile) const {
  const auto out = [&](Output which) { return floats(tile.outputs[which]); };
  deconvolver_.subtract(stream, stored(tile), fits_,
                        {tile.units, out(residual), out(model), out(collapsed), out(original)},
                        tile.scratch);
}

void SubtractWork::write(const Tile& tile) const {
  const Index rows = deconvolver_.field().rows;
  if (exposure_ == 0 && !pictures_.empty()) {
    copy_into(pictures_, tile.units.begin * row_bytes(), tile.outputs[original]);
    copy_into(pictures_, (rows + tile.units.begin) * row_bytes(), tile.outputs[collapsed]);
  }
  const std::span means(floats(tile.outputs[collapsed]),
                        tile.units.size() * deconvolver_.field().cols);
  if (!std::ranges::all_of(means, [](float mean) { return std::isnan(mean); })) has_values_ = true;
  file_->write(collapsed, tile.units.shifted(exposure_ * rows), tile.outputs[collapsed]);
  const Index size = tile.units.size() * row_bytes();
  for (const Output layer : {residual, model}) {
    for (Index plane = 0; plane < std::ssize(tile.outputs[layer]) / size; ++plane) {
      file_->write(layer, tile.units.shifted(cube_.first_row(exposure_, plane)),
                   tile.outputs[layer].subspan(plane * size, size));
    }
  }
}

}  // namespace halocorr
