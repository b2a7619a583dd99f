#include "src/deconvolve/work.hpp"

#include <cmath>

namespace halocorr {
namespace {

/// Null if it is empty.
float* floats(Bytes bytes) {
  return bytes.empty() ? nullptr : reinterpret_cast<float*>(bytes.data());
}

const float* fits_of(const Tile& tile) {
  return reinterpret_cast<const float*>(tile.constants.data());
}

}  // namespace

TileTraits CubeWork::traits() const {
  // A third of what is read twice, because a cube's units are large, and tiles are made of several
  // times their halo.
  return {.halo_units = (deconvolution::taps + 2 * deconvolution::fill_reach) / 3};
}

Index CubeWork::own_bytes(Device /*device*/, Index units, int threads) const {
  const Shape rows{deconvolver_.room_rows(step_, units), deconvolver_.field().cols};
  return cube_.reader->working_bytes(rows, threads) + 2 * std::ssize(constants());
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

MeasureWork::MeasureWork(const CubeInput& cube, const Deconvolver& deconvolver,
                         Starlight& starlight)
    : CubeWork(cube, deconvolver, Deconvolver::Step::measure, starlight),
      sums_(deconvolver.field().rows, deconvolver.measured_row_size()) {}

Stage MeasureWork::stage(Index exposure, int round, std::optional<int> owner) {
  Stage measure{.work = this, .schedule = Schedule::all(deconvolver_.field().rows), .owner = owner};
  measure.before = [this, exposure, round](JobContext& /*context*/) {
    exposure_ = exposure;
    refines_ = round > 0;
    sums_.restart();
    return starlight_.needs_refit || !refines_;
  };
  measure.after = [this, owner](JobContext& context) {
    if (!owner) sums_.share(context.ranks);
    starlight_.flux = deconvolver_.flux_of(sums_.values(), refines_);
    if (!refines_) deconvolver_.add_doubts(sums_.values(), starlight_.flux, starlight_.doubts);
  };
  return measure;
}

Footprint MeasureWork::footprint(Device /*device*/, Index units) const {
  return footprint_with({units * deconvolver_.measured_row_size() * Index{sizeof(float)}}, units);
}

void MeasureWork::compute(const Stream& stream, const Tile& tile) const {
  deconvolver_.measure(stream, stored(tile), tile.units, refines_ ? fits_of(tile) : nullptr,
                       floats(tile.outputs[0]), tile.scratch);
}

std::vector<Int128> MeasureWork::checkpoint() {
  std::vector<Int128> sums;
  sums_.checkpoint(sums);
  return sums;
}

FitWork::FitWork(const CubeInput& cube, const Deconvolver& deconvolver, Starlight& starlight)
    : CubeWork(cube, deconvolver, Deconvolver::Step::fit, starlight),
      growing_(deconvolver.grid().rows, deconvolver.fit_row_size()) {
  starlight.fits = growing_.values();
}

Stage FitWork::stage(Index exposure, int round, std::optional<int> owner) {
  Stage fit{.work = this, .schedule = Schedule::all(deconvolver_.grid().rows), .owner = owner};
  fit.before = [this, exposure, round](JobContext& /*context*/) {
    exposure_ = exposure;
    refills_ = round > 0;
    growing_.restart();
    has_holes_ = false;
    return starlight_.needs_refit || !refills_;
  };
  fit.after = [this, owner](JobContext& context) {
    if (!owner) {
      growing_.share(context.ranks);
      has_holes_ = context.ranks.any(has_holes_);
    }
    std::ranges::copy(growing_.values(), starlight_.fits.begin());
    starlight_.needs_refit = has_holes_ || deconvolver_.has_partial_annulus();
  };
  return fit;
}

Footprint FitWork::footprint(Device /*device*/, Index units) const {
  return footprint_with({units * deconvolver_.fit_row_size() * Index{sizeof(float)}, sizeof(int)},
                        units);
}

void FitWork::compute(const Stream& stream, const Tile& tile) const {
  deconvolver_.fit(stream, stored(tile), tile.units, refills_ ? fits_of(tile) : nullptr,
                   floats(tile.outputs[0]), reinterpret_cast<int*>(tile.outputs[1].data()),
                   tile.scratch, starlight_.flux);
}

void FitWork::retire(const Tile& tile) {
  growing_.put(tile.units, tile.outputs[0]);
  has_holes_ = has_holes_ || *reinterpret_cast<const int*>(tile.outputs[1].data()) != 0;
}

std::vector<Int128> FitWork::checkpoint() {
  std::vector<Int128> sums;
  growing_.checkpoint(sums);
  sums.push_back(has_holes_ ? 1 : 0);
  return sums;
}

void FitWork::restore(std::span<const Int128> sums) {
  growing_.restore(sums);
  has_holes_ = has_holes_ || sums.front() != 0;
}

SubtractWork::SubtractWork(const CubeInput& cube, const Deconvolver& deconvolver,
                           Starlight& starlight, bool with_model)
    : CubeWork(cube, deconvolver, Deconvolver::Step::subtract, starlight),
      with_model_(with_model),
      pictures_(2 * deconvolver.field().rows, deconvolver.field().cols) {}

Stage SubtractWork::stage(Index exposure, std::optional<int> owner) {
  const auto before = [this, exposure](JobContext& context) {
    exposure_ = exposure;
    layers_ = context.layers;
    return true;
  };
  return {.work = this,
          .schedule = Schedule::all(deconvolver_.field().rows),
          .before = before,
          .owner = owner};
}

std::vector<float> SubtractWork::gather_pictures(Communicator& ranks) {
  pictures_.share(ranks);
  return pictures_.values();
}

Footprint SubtractWork::footprint(Device /*device*/, Index units) const {
  const Index plane = units * row_bytes();
  const Index cube = deconvolver_.planes() * plane;
  return footprint_with({cube, plane, with_model_ ? cube : 0, exposure_ == 0 ? plane : 0}, units);
}

void SubtractWork::compute(const Stream& stream, const Tile& tile) const {
  const auto out = [&](Output which) { return floats(tile.outputs[which]); };
  deconvolver_.subtract(stream, stored(tile), fits_of(tile),
                        {tile.units, out(residual), out(model), out(collapsed), out(original)},
                        tile.scratch, starlight_.flux);
}

void SubtractWork::write(const Tile& tile) const {
  const Index rows = deconvolver_.field().rows;
  layers_.at(collapsed).write(tile.units.shifted(exposure_ * rows), tile.outputs[collapsed]);
  if (tile.units.begin == 0 && !starlight_.flux.empty()) {
    const std::vector<float> flux(starlight_.flux.begin(), starlight_.flux.end());
    layers_.at(with_model_ ? model + 1 : model)
        .write({exposure_, exposure_ + 1}, std::as_bytes(std::span(flux)));
  }
  const Index size = tile.units.size() * row_bytes();
  for (const Output layer : {residual, model}) {
    for (Index plane = 0; plane < std::ssize(tile.outputs[layer]) / size; ++plane) {
      layers_.at(layer).write(tile.units.shifted(cube_.first_row(exposure_, plane)),
                              tile.outputs[layer].subspan(plane * size, size));
    }
  }
}

void SubtractWork::retire(const Tile& tile) {
  const std::span means(floats(tile.outputs[collapsed]),
                        tile.units.size() * deconvolver_.field().cols);
  has_values_ =
      has_values_ || !std::ranges::all_of(means, [](float mean) { return std::isnan(mean); });
  if (exposure_ > 0) return;
  pictures_.put(tile.units, tile.outputs[original]);
  pictures_.put(tile.units.shifted(deconvolver_.field().rows), tile.outputs[collapsed]);
}

std::vector<Int128> SubtractWork::checkpoint() {
  std::vector<Int128> sums;
  if (exposure_ == 0) pictures_.checkpoint(sums);
  sums.push_back(has_values_ ? 1 : 0);
  return sums;
}

void SubtractWork::restore(std::span<const Int128> sums) {
  if (exposure_ == 0) pictures_.restore(sums);
  has_values_ = has_values_ || sums.front() != 0;
}

}  // namespace halocorr
