#pragma once

#include "src/cli/common_options.hpp"
#include "src/link.hpp"
#include "src/timeseries.hpp"

// The options that `displacement` shares with the commands of its three steps.

namespace halocorr::cli {

/// `stride` is the default that the help shows.
Options link_options(const std::string& stride, const std::string& extended);

/// Adds any lists that it reads to `lists`.
LinkRequest read_link_request(const Arguments& arguments, const LinkParameters& usual,
                              std::vector<std::string>& lists);

/// `own`, then those that choose a link result's pairs and state their looks.
Options with_pair_options(Options own);

Options with_series_options(Options own);
TimeSeriesOptions read_series_options(Arguments arguments);

}  // namespace halocorr::cli
