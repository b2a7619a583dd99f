#pragma once

#include "kernels/match/match.hpp"
#include "src/match/inputs.hpp"

namespace halocorr {

/// The picture, reduced, with each object's hits outlined in a colour of its own.
class MatchQuicklook {
 public:
  explicit MatchQuicklook(const MatchInputs& inputs)
      : inputs_(inputs), hits_(inputs.objects.size()) {}

  /// Keeps the first thousand of each object, for more would hide the picture.
  void note(Index object, std::span<const Hit> hits);

  void draw(const std::string& png) const;

 private:
  const MatchInputs& inputs_;
  std::vector<std::vector<Hit>> hits_;
};

}  // namespace halocorr
