#pragma once

#include "src/correlate/tile_summer.hpp"
#include "src/in_memory/call.hpp"

namespace halocorr::in_memory {

/// The two channels of a record. The samples of each count along the rows of its array.
class RecordChannels {
 public:
  RecordChannels(const Array& a, const Array& b);

  [[nodiscard]] Index length() const { return arrays_[0].shape.count(); }

  /// Whether `read` gives an array of `SamplePair`.
  [[nodiscard]] bool are_pairs() const { return bool(pairs_); }

  [[nodiscard]] Channels read(Band& band, Range samples) const;

  /// A few samples, on the host.
  [[nodiscard]] std::vector<SamplePair> download(Call& call, Range samples) const;

 private:
  std::array<Array, 2> arrays_;
  Array pairs_;  ///< Null unless the channels are interleaved int16.
};

}  // namespace halocorr::in_memory
