#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/match/match.hpp"

namespace halocorr {

/// Keeps the first or the best few hits of each object. It is for one thread at a time.
class Shortlists final : public HitSink {
 public:
  /// With a threshold it keeps the `length` earliest hits that pass it, and otherwise the best.
  Shortlists(Metric metric, std::optional<double> threshold, Index length, Index objects)
      : metric_(metric), threshold_(threshold), length_(length), lists_(objects) {}

  [[nodiscard]] std::optional<Wish> wish(Index object, Index row) const override;
  void take(Index object, std::span<const Hit> hits) override;

  /// Puts each list in its order, and cuts it to its length.
  void finish();

  void clear();

  [[nodiscard]] Index objects() const { return std::ssize(lists_); }
  [[nodiscard]] Index length() const { return length_; }

  /// Before `finish`, they may be too many and in any order.
  [[nodiscard]] std::span<const Hit> hits(Index object) const { return lists_.at(object).hits; }

 private:
  struct List {
    std::vector<Hit> hits;
    std::optional<Hit> last;  ///< Once there are enough, the one that a newcomer must beat.
  };

  [[nodiscard]] bool precedes(const Hit& one, const Hit& other) const;
  void shorten(List& list) const;

  Metric metric_;
  std::optional<double> threshold_;
  Index length_;
  std::vector<List> lists_;
};

}  // namespace halocorr
