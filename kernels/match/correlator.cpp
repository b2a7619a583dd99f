#include "kernels/match/correlator.hpp"

#include "kernels/match/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::match {
namespace {

/// A block's side and its step, which cover `positions` in groups of `together` blocks with the
/// least work. Longer blocks overlap less, but need more memory and leave fewer units to share out.
std::pair<Index, Index> cut(Index object, Index positions, Index together, Index room) {
  const Index ample = std::max(std::clamp<Index>(12 * object, 128, 768), 3 * object);
  const Index longest = std::min(ample, std::max(room, 2 * (object + longest_run)));
  const auto step_of = [&](Index side) { return round_down(side - object + 1, longest_run); };
  const auto work = [&](Index side) {
    return ceil_div(positions, together * step_of(side)) * side;
  };
  Index best = 0;
  for (Index power = longest_run / 2; power <= longest; power *= 2) {
    for (const Index side : {2 * power, 3 * power}) {
      if (side > longest || step_of(side) < longest_run) continue;
      if (best == 0 || work(side) < work(best)) best = side;
    }
  }
  return {best, step_of(best)};
}

Blocks blocks_for(Shape picture, Shape smallest, Shape largest, Index unit_samples) {
  const Shape positions{picture.rows - smallest.rows + 1, picture.cols - smallest.cols + 1};
  const auto [rows, row_step] = cut(largest.rows, positions.rows, 1, unit_samples / picture.cols);
  const auto [cols, col_step] = cut(largest.cols, positions.cols, 2, picture.cols);
  return {{rows, cols},
          {row_step, col_step},
          {row_step + largest.rows - 1, col_step + largest.cols - 1},
          ceil_div(positions.cols, 2 * col_step)};
}

}  // namespace

Correlator::Correlator(Shape picture, Shape smallest, Shape largest, Index unit_samples)
    : picture_cols_(picture.cols), blocks_(blocks_for(picture, smallest, largest, unit_samples)) {}

Index Correlator::planes_in(Index rows) const {
  return ceil_div(rows, unit_rows()) * blocks_.planes;
}

Correlator::Scratch Correlator::carve(Arena& arena, Index rows) const {
  const Index planes = planes_in(rows);
  const Index length = blocks_.shape.count();
  return {.of_rows = arena.take<Extremes>(planes * blocks_.used.rows),
          .extremes = arena.take<Extremes>(planes),
          .spectra = arena.take<Complex128>(planes * length),
          .object = arena.take<Complex128>(length),
          .correlations = arena.take<Complex128>(planes * length),
          .columns = arena.take<Moments>(round_up(rows, longest_run) * picture_cols_)};
}

void Correlator::prepare(Device device) {
  const Index length = blocks_.shape.count();
  of_plane_ = Fft::plan(device, Transform::forward, length, 1);
  if (device == Device::gpu)
    of_unit_ = Fft::plan(device, Transform::forward, length, blocks_.planes);
}

void Correlator::transform(const Stream& stream, Complex128* planes, Index count) const {
  const auto run = [&](const Fft& fft, Index plane) {
    Complex128* const start = planes + plane * blocks_.shape.count();
    fft.run(stream, start, start);
  };
  if (of_unit_) {
    for (Index plane = 0; plane < count; plane += blocks_.planes) run(*of_unit_, plane);
  } else {
    stream.workers().for_each(count, [&](Index plane) { run(*of_plane_, plane); });
  }
}

void Correlator::transform_band(const Stream& stream, View2D<const double> band, Index rows,
                                const Scratch& scratch) const {
  const Planes planes{blocks_,          band,           planes_in(rows), scratch.of_rows,
                      scratch.extremes, scratch.spectra};
  run_step(stream, MeasureRows{planes});
  run_step(stream, MeasurePlanes{planes});
  run_step(stream, PackPicture{planes});
  transform(stream, scratch.spectra, planes.count);
}

void Correlator::estimate(const Stream& stream, const Comparison& comparison,
                          const Centring& centring, double worst_cost,
                          const Scratch& scratch) const {
  const Shape block = blocks_.shape;
  const Shape object = comparison.object.shape;
  const Index rows = comparison.estimates.shape.rows;
  const Index planes = planes_in(rows);
  run_step(stream, PackObject{comparison.object, centring, {scratch.object, block}});
  of_plane_->run(stream, scratch.object, scratch.object);
  run_step(stream, Multiply{scratch.spectra,
                            scratch.object,
                            {scratch.correlations, {planes * block.rows, block.cols}},
                            block.rows});
  transform(stream, scratch.correlations, planes);

  const View2D<Moments> columns{scratch.columns, {picture_cols_, round_up(rows, longest_run)}};
  run_step(stream, SlideDown{comparison.picture, {object.rows}, rows, columns});
  run_step(stream, Estimate{comparison, centring, worst_cost, Slide{object.cols}, columns, blocks_,
                            scratch.extremes, scratch.correlations});
}

}  // namespace halocorr::match
