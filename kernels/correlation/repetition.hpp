#pragma once

#include <optional>
#include <vector>

#include "kernels/correlation/correlation.hpp"

// Finds a laser's repetition line in a record, on the host.

namespace halocorr {

/// A record, of which only a few short parts are read.
struct ProbedRecord {
  /// The search for a line reads about so many samples from the start.
  static constexpr Index head_samples = Index{1} << 18;

  Index length = 0;
  Captures captures;
  PairReader read;
};

struct RepetitionLine {
  double frequency = 0;  ///< In cycles a sample.
  Index span = 0;        ///< The samples over which its phase was followed.
  double crest = 0;      ///< Its first maximum, in samples from the start or from a capture's skip.
  double wander = 0;     ///< The furthest that its phase strays from a steady one, in cycles.

  /// Two frequencies are the same if they part by fewer cycles than this over the `span`. It is
  /// more for a faint line.
  double tolerated_slip = 0.05;

  /// Whole if the line cannot be told from that of a whole period.
  [[nodiscard]] double period() const;

  /// Whether the line is a harmonic of pulses with that period, aliased or not.
  [[nodiscard]] bool agrees_with(double given) const;
};

/// Absent unless a line with a period from 2 to 65 samples stands well clear of the noise beside
/// it. If that is a harmonic, the result's period can be longer.
std::optional<RepetitionLine> find_repetition_line(const ProbedRecord& record);

}  // namespace halocorr
