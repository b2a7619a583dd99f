#pragma once

#include "io/open_raster.hpp"
#include "src/cli/command.hpp"
#include "src/run.hpp"

namespace halocorr::cli {

/// `-o`, then `own`, then the other options of every command that writes a result.
Options with_run_options(const Option& output, const Options& own);
RunOptions read_run_options(const Session& session);

/// `own`, then the options that describe headerless files.
Options with_headerless_options(Options own);

/// A layout for each of so many inputs.
std::vector<HeaderlessLayout> read_headerless_layouts(const Arguments& arguments,
                                                      std::size_t inputs);

SampleType parse_sample_type(const std::string& name);

/// The closing line of a run.
void summarise(const Session& session, const RunSummary& summary);

}  // namespace halocorr::cli
