#pragma once

#include "io/open_raster.hpp"
#include "src/cli/command.hpp"
#include "src/run.hpp"

namespace halocorr::cli {

/// `own`, then the options of every command that uses the ranks.
Options with_resource_options(Options own);

/// `-o`, then `own`, then the other options of every command that writes a result.
Options with_run_options(const Option& output, const Options& own);
RunOptions read_run_options(const Session& session);

/// `own`, then the options of a command that a signal stops with its progress recorded.
Options with_stop_options(Options own);
bool stops_on_request(const Command& command);

/// `own`, then the options that describe headerless files and choose among a file's rasters.
Options with_raster_options(Options own);

/// The rasters of those names, each with its value of those options.
std::vector<RasterSource> read_sources(const Arguments& arguments,
                                       const std::vector<std::string>& names);

SampleType parse_sample_type(const std::string& name);

/// The closing line of a run.
void summarise(const Session& session, const RunSummary& summary);

}  // namespace halocorr::cli
