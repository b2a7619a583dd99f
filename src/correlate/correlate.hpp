#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/records/record_file.hpp"
#include "kernels/correlation/correlation.hpp"
#include "src/run.hpp"

namespace halocorr {

/// Which samples of which files are the channels A and B.
struct RecordChoice {
  std::vector<std::string> names;  ///< One or two files, or one live stream.
  RecordOptions options;
  std::optional<std::array<Index, 2>> pick;  ///< Counted across both files.
  Index start = 0;
  std::optional<Index> samples;
};

struct CorrelationParameters {
  Segmentation cuts;
  bool g2 = false;
  std::optional<Index> lags;
  std::optional<Index> spectrum;
  std::optional<std::array<double, 2>> volts_per_count;
  std::optional<double> sample_rate;  ///< If absent, the file's own, or else 1.

  [[nodiscard]] double scale_a() const { return volts_per_count ? (*volts_per_count)[0] : 1; }
  [[nodiscard]] double scale_b() const { return volts_per_count ? (*volts_per_count)[1] : 1; }
  [[nodiscard]] double rate() const { return sample_rate.value_or(1); }
};

struct CorrelateRequest {
  RecordChoice record;
  CorrelationParameters parameters;
  std::string legacy;  ///< A folder for cm.bin and analysis.txt, if not empty.
  bool append = false;
  std::string quicklook;
};

/// `halocorr correlate`. Collective; call it inside `Communicator::together`.
RunSummary run_correlate(Communicator& ranks, const CorrelateRequest& asked, RunOptions options,
                         Observer& observer);

}  // namespace halocorr
