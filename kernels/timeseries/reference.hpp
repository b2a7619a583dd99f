#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/timeseries/timeseries.hpp"

// What is settled before a time series is solved, from files and in memory alike: which pairs
// count, whether they connect their dates, and which cell is the reference.

namespace halocorr {

/// Unwrapped pairs whose rasters are known by number, and read a row at a time.
struct PairSurvey {
  struct Entry {
    Index phase;
    std::optional<Index> component;
    std::optional<Index> coherence;
    bool is_reversed = false;  ///< Whether the later date was the first of the pair.
  };

  Shape shape;
  std::vector<Entry> pairs;
  std::optional<Index> common_coherence;  ///< For all pairs, in place of their own.
  std::function<std::vector<double>(Index raster, Index row)> read_row;
  std::function<void()> after_sweep = [] {};  ///< A sweep reads rows in ascending order.
};

/// The row and column of a coherent cell that is valid in every pair, and whose motion is typical.
/// Throws an `InputError` if no cell is valid in every pair.
std::array<Index, 2> choose_reference(const PairSurvey& survey);

/// Throws an `InputError` if a coherence is mostly above 1 in that row, as it is if scaled to
/// bytes.
void check_coherences(const PairSurvey& survey, Index row);

/// Reads rows of a raster until it finds a finite value.
bool is_all_void(Index rows, const std::function<std::vector<double>(Index)>& read_row);

/// The first two dates that have pairs, and between which no chain of pairs leads.
std::optional<DatePair> find_first_gap(const std::vector<DatePair>& pairs, Index dates);

}  // namespace halocorr
