#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/match/objects.hpp"
#include "runtime/stream.hpp"

namespace halocorr {

/// A position of an object's top-left corner, and its score in float64.
struct Hit {
  Index row;
  Index col;
  double score;
};

/// The most hits that a sink is given at once.
inline constexpr Index hits_at_once = 32768;

/// Which hits are still of use.
struct Wish {
  double worst_cost;  ///< See `cost_of`. A hit may equal it.
  Index best = 0;     ///< If not 0, hits that so many others beat may be left out.
};

/// The worst cost of a score that is strictly better than `threshold`, or perfect.
double worst_cost_within(Metric metric, double threshold);

/// Receives the hits of a search, which has the objects take turns.
class HitSink {
 public:
  virtual ~HitSink() = default;

  /// For positions from `row` on. Absent if none is wanted.
  [[nodiscard]] virtual std::optional<Wish> wish(Index object, Index row) const = 0;

  /// Not empty, and in the order of their positions.
  virtual void take(Index object, std::span<const Hit> hits) = 0;
};

/// What a search works on, in the memory of its device.
struct MatchTile {
  Range rows;                ///< Of positions. For maps they are whole units, but for the last.
  RasterView picture;        ///< The rows that `Matcher::with_halo` gives for those.
  const double* objects;     ///< A copy of `ObjectSet::samples`.
  std::vector<float*> maps;  ///< None, or for each object room for the tile's positions.
  Bytes scratch;
};

class Arena;

namespace match {
class Correlator;
}  // namespace match

/// Finds objects in a picture, a band of rows at a time. Neither hits nor maps depend on the bands.
/// An entry of a map is within 1e-5 of its own float64 value.
class Matcher {
 public:
  static constexpr Index usual_unit_samples = Index{3} << 20;

  /// Where the objects allow, a unit covers at most `unit_samples` of the picture. That choice can
  /// change the last bit of a map, but never a hit.
  ///
  /// A position is no hit if a better one lies within `min_distance` rows and columns of it. Of two
  /// that tie, the earlier is the better.
  Matcher(const ObjectSet& objects, Shape picture, Index unit_samples = usual_unit_samples,
          Index min_distance = 0);
  ~Matcher();

  /// The positions of an object: 0x0 if it is larger than the picture.
  [[nodiscard]] Shape positions(Index object) const;

  /// The rows in which some object has positions.
  [[nodiscard]] Index rows() const { return positions_.rows; }
  [[nodiscard]] Index unit_rows() const;
  [[nodiscard]] Index halo_rows() const { return tallest_ - 1 + 2 * min_distance_; }
  [[nodiscard]] Range with_halo(Range rows) const;

  /// The most rows that `with_halo` gives for so many, wherever they are.
  [[nodiscard]] Index most_with_halo(Index rows) const;
  [[nodiscard]] Index scratch_bytes(Index rows) const;

  /// Plans any transforms. Call it once, before `search`.
  void prepare(Device device);

  /// Any number of threads may call this at once. It waits for the stream as it hands over hits.
  void search(const Stream& stream, const MatchTile& tile, HitSink& sink) const;

 private:
  enum class Method : std::uint8_t { none, direct, reciprocals, transforms };
  struct Scratch;

  [[nodiscard]] Method method_for(Index object) const;
  [[nodiscard]] Scratch carve(Arena& arena, Index rows) const;

  /// Estimates the positions in `rows`. It fills the tile's maps if it has any, and hands the hits
  /// of the tile's own rows to `sink` if there is one.
  void scan(const Stream& stream, const MatchTile& tile, Range rows, HitSink* sink) const;

  const ObjectSet& objects_;
  Shape picture_;
  Shape positions_;  ///< The most rows, and the most columns, of any object.
  Index tallest_ = 1;
  Index min_distance_;
  std::vector<Method> methods_;
  std::unique_ptr<match::Correlator> correlator_;
};

}  // namespace halocorr
