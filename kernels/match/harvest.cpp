#include "kernels/match/harvest.hpp"

#include "kernels/match/backends.hpp"
#include "runtime/transfer.hpp"

namespace halocorr::match {
namespace {

void reset(const Stream& stream, Counter* counter) {
  stream.clear(std::as_writable_bytes(std::span(counter, 1)));
}

}  // namespace

Harvest::Harvest(Arena& arena, Index positions, Index min_distance)
    : room_(std::min(positions, hits_at_once)),
      min_distance_(min_distance),
      leaders_(arena.take<float>(min_distance > 0 ? positions : 0)),
      hits_(arena.take<Hit>(room_)),
      least_(arena.take<float>(room_)),
      count_(arena.take<Counter>(1)),
      overflows_(arena.take<Counter>(1)) {}

double Harvest::cost_reached_by(const Stream& stream, const Comparison& comparison,
                                Index best) const {
  const Index positions = comparison.estimates.shape.count();
  if (best > room_) return infinity;
  const Index runs = std::min(room_, std::max<Index>(8 * best, 8192));
  const FindLeast step{{comparison, {0, positions}, ceil_div(positions, runs)}, least_};
  if (best > step.teams()) return infinity;
  run_step(stream, step);
  std::vector<float> least = download(stream, least_, step.teams());
  std::ranges::nth_element(least, least.begin() + best - 1);
  return with_margin(least[best - 1]);
}

void Harvest::repair(const Stream& stream, const Comparison& comparison) const {
  reset(stream, overflows_);
  run_step(stream, Repair{{comparison, {0, comparison.estimates.shape.count()}}, overflows_});
}

void Harvest::gather(const Stream& stream, const Comparison& comparison, Index first_row,
                     Range rows, Index object, HitSink& sink) const {
  if (min_distance_ == 0) return collect(stream, comparison, first_row, object, sink);
  const auto wish = sink.wish(object, rows.begin);
  if (!wish) return;
  const Range own = rows.shifted(-first_row);
  const Index cols = comparison.estimates.shape.cols;
  run_step(
      stream,
      Suppress{
          {comparison, own.scaled(cols)}, min_distance_, wish->worst_cost, overflows_, leaders_});
  Comparison leading = comparison;
  leading.picture.data = comparison.picture.row(own.begin);
  leading.picture.shape.rows -= own.begin;
  leading.estimates = {leaders_, {own.size(), cols}};
  collect(stream, leading, rows.begin, object, sink);
}

void Harvest::collect(const Stream& stream, const Comparison& comparison, Index first_row,
                      Index object, HitSink& sink) const {
  const Range all{0, comparison.estimates.shape.count()};
  std::optional<double> reached;
  // Hits are usually few, so one pass is tried first. Pieces of `room_` cannot overflow.
  Index length = all.end;
  for (Index start = 0; start < all.end;) {
    const auto wish = sink.wish(object, first_row + start / comparison.estimates.shape.cols);
    if (!wish) return;
    if (!reached)
      reached = wish->best > 0 ? cost_reached_by(stream, comparison, wish->best) : infinity;
    const Range piece = Range{start, start + length}.within(all);
    reset(stream, count_);
    run_step(stream, Collect{{comparison, piece},
                             std::min(wish->worst_cost, *reached),
                             first_row,
                             hits_,
                             count_,
                             static_cast<Counter>(room_),
                             overflows_});
    const auto count = static_cast<Index>(download(stream, count_, 1)[0]);
    if (count > room_) {
      length = room_;
      continue;
    }
    start = piece.end;
    if (count == 0) continue;
    std::vector<Hit> hits = download(stream, hits_, count);
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.row, hit.col); });
    sink.take(object, hits);
  }
}

}  // namespace halocorr::match
