#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/records/record_file.hpp"
#include "src/correlate/parameters.hpp"
#include "src/run.hpp"

namespace halocorr {

/// Which samples of which files are the channels A and B.
struct RecordChoice {
  /// One or two records, or one live stream. A record is a file, or `@LIST` for the files that it
  /// lists.
  std::vector<std::string> names;
  RecordOptions options;
  std::optional<std::array<Index, 2>> pick;  ///< Counted across both files.
  Index start = 0;
  std::optional<Index> samples;
  bool join = false;  ///< Whether all the names, in natural order, are the parts of one record.
};

struct CorrelateRequest {
  RecordChoice record;
  CorrelationParameters parameters;
  std::string legacy;  ///< A folder for cm.bin and analysis.txt, if not empty.
  bool append = false;
  std::string quicklook;
  bool fit_period = false;       ///< Whether the record's repetition line gives the period.
  bool fit_first_pulse = false;  ///< Whether it gives the first pulse.
  std::string shot;              ///< An earlier result at the shot-noise level, if not empty.
  std::string dark;              ///< One without light, likewise.
};

/// `halocorr correlate`. Collective; call it inside `Communicator::together`.
RunSummary run_correlate(Communicator& ranks, const CorrelateRequest& asked, RunOptions options,
                         Observer& observer);

}  // namespace halocorr
