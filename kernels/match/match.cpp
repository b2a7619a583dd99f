// A search has three stages. A fast method estimates every position's score, and marks those whose
// error it cannot bound. Those are scored directly. Then the positions whose estimates come within
// the tolerance of being wanted are scored directly too, and only those scores decide.

#include "kernels/match/match.hpp"

#include "kernels/match/backends.hpp"
#include "kernels/match/correlator.hpp"
#include "kernels/match/harvest.hpp"
#include "kernels/match/reldiff.hpp"

namespace halocorr {

using namespace match;

struct Matcher::Scratch {
  double* picture;
  float* estimates;
  Harvest harvest;
  NarrowBand narrow;
  Correlator::Scratch transforms;
};

double worst_cost_within(Metric metric, double threshold) {
  const double perfect = metric == Metric::zncc ? 1 - 1e-12 : 0;
  return std::max(std::nextafter(cost_of(metric, threshold), -infinity), cost_of(metric, perfect));
}

Matcher::Matcher(const ObjectSet& objects, Shape picture, Index unit_samples, Index min_distance)
    : objects_(objects),
      picture_(picture),
      min_distance_(std::clamp<Index>(min_distance, 0, std::max(picture.rows, picture.cols))) {
  Shape smallest = picture;
  Shape largest;
  for (Index i = 0; i < objects.size(); ++i) {
    methods_.push_back(method_for(i));
    const Shape own = positions(i);
    const Shape shape = objects[i].shape;
    if (own.count() == 0) continue;
    positions_ = {std::max(positions_.rows, own.rows), std::max(positions_.cols, own.cols)};
    tallest_ = std::max(tallest_, shape.rows);
    if (methods_.back() != Method::transforms) continue;
    smallest = {std::min(smallest.rows, shape.rows), std::min(smallest.cols, shape.cols)};
    largest = {std::max(largest.rows, shape.rows), std::max(largest.cols, shape.cols)};
  }
  if (largest.count() == 0) return;
  correlator_ = std::make_unique<Correlator>(picture, smallest, largest, unit_samples);
  if (correlator_->is_feasible()) return;
  correlator_.reset();
  std::ranges::replace(methods_, Method::transforms, Method::direct);
}

Matcher::~Matcher() = default;

Shape Matcher::positions(Index object) const {
  const Shape shape = objects_[object].shape;
  if (shape.rows > picture_.rows || shape.cols > picture_.cols) return {};
  return {picture_.rows - shape.rows + 1, picture_.cols - shape.cols + 1};
}

Matcher::Method Matcher::method_for(Index object) const {
  const Object& facts = objects_[object];
  const Index count = positions(object).count();
  if (count == 0 || facts.has_nan) return Method::none;
  // A few positions fill neither a block of the fast kernel nor a transform.
  if (count <= 64) return Method::direct;
  if (objects_.metric() != Metric::ssd && objects_.metric() != Metric::zncc)
    return facts.narrowing.usable ? Method::reciprocals : Method::direct;
  const bool gains = facts.shape.count() > 16 && count > (Index{1} << 16) / facts.shape.count();
  const bool is_tame = std::sqrt(facts.centring.spread) <= largest_transformed;
  return gains && is_tame ? Method::transforms : Method::direct;
}

Index Matcher::unit_rows() const { return correlator_ ? correlator_->unit_rows() : 1; }

Range Matcher::with_halo(Range rows) const {
  return Halo{min_distance_, halo_rows() - min_distance_}.around(rows).within({0, picture_.rows});
}

Index Matcher::most_with_halo(Index rows) const {
  return std::min(rows + halo_rows(), picture_.rows);
}

Matcher::Scratch Matcher::carve(Arena& arena, Index rows) const {
  const Shape band{most_with_halo(rows), picture_.cols};
  const Index scored = std::min(rows + 2 * min_distance_, std::max(rows, positions_.rows));
  const bool narrows = std::ranges::count(methods_, Method::reciprocals) > 0;
  return {arena.take<double>(band.count()), arena.take<float>(scored * positions_.cols),
          Harvest(arena, rows * positions_.cols, min_distance_),
          narrows ? NarrowBand(arena, band) : NarrowBand(),
          correlator_ ? correlator_->carve(arena, scored) : Correlator::Scratch{}};
}

Index Matcher::scratch_bytes(Index rows) const {
  Arena sizes;
  static_cast<void>(carve(sizes, rows));
  return sizes.used();
}

void Matcher::prepare(Device device) {
  if (correlator_) correlator_->prepare(device);
}

void Matcher::search(const Stream& stream, const MatchTile& tile, HitSink& sink) const {
  if (tile.rows.empty()) return;
  if (min_distance_ == 0) return scan(stream, tile, tile.rows, &sink);
  // A map's bits depend on where its transforms start, so it is made apart from the rivals' rows.
  if (!tile.maps.empty()) scan(stream, tile, tile.rows, nullptr);
  scan(stream, {tile.rows, tile.picture, tile.objects, {}, tile.scratch},
       Halo{min_distance_, min_distance_}.around(tile.rows).within({0, rows()}), &sink);
}

void Matcher::scan(const Stream& stream, const MatchTile& tile, Range rows, HitSink* sink) const {
  Arena arena(tile.scratch);
  const Scratch scratch = carve(arena, tile.rows.size());
  const Range held = with_halo(tile.rows);
  const RasterView stored =
      tile.picture.rows(Halo{0, tallest_ - 1}.around(rows).within(held).shifted(-held.begin));
  const View2D<const double> picture{scratch.picture, stored.shape};
  run_step(stream, Decode{stored, scratch.picture});
  if (correlator_) correlator_->transform_band(stream, picture, rows.size(), scratch.transforms);

  for (Index i = 0; i < objects_.size(); ++i) {
    const Range own = tile.rows.within({0, positions(i).rows});
    const Shape shape{rows.within({0, positions(i).rows}).size(), positions(i).cols};
    // A map needs every position, whatever hits are wanted.
    const auto wish = tile.maps.empty() ? sink->wish(i, own.begin) : Wish{infinity};
    if (own.empty() || !wish) continue;
    const Object& object = objects_[i];
    const Comparison comparison{objects_.metric(),
                                picture,
                                {tile.objects + object.start, object.shape},
                                {tile.maps.empty() ? scratch.estimates : tile.maps.at(i), shape}};
    if (methods_[i] == Method::reciprocals) {
      run_step(stream, Narrow{picture, object.narrowing, scratch.narrow});
      const auto screen = stream.device() == Device::gpu ? screen_on_gpu : screen_on_cpu;
      screen(stream, {comparison, object.narrowing, scratch.narrow, wish->worst_cost});
    } else if (methods_[i] == Method::transforms) {
      correlator_->estimate(stream, comparison, object.centring, wish->worst_cost,
                            scratch.transforms);
    } else {
      run_step(stream,
               Fill{comparison.estimates, methods_[i] == Method::none ? not_a_number : doubtful});
    }
    scratch.harvest.repair(stream, comparison);
    if (sink != nullptr) scratch.harvest.gather(stream, comparison, rows.begin, own, i, *sink);
  }
}

}  // namespace halocorr
