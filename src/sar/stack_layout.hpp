#pragma once

#include "src/sar/slc_inputs.hpp"
#include "src/sar/stack_pairs.hpp"

// What the results of all commands on stacks record of their inputs.

namespace halocorr {

/// Adds `/dates` along an axis, and the same as CF's `/time`, unless there are none.
void add_dates(ResultLayout& layout, std::size_t axis, const std::vector<Date>& dates);

/// Describes the pairs along the third axis. It adds the axes `role` and, with dates, `date`.
void add_pairs(ResultLayout& layout, const std::vector<Pair>& pairs,
               const std::vector<Date>& dates);

/// `YYYYMMDD_YYYYMMDD`, or the two indices if there are no dates.
std::string name_of(Pair pair, const std::vector<Date>& dates);

/// That of the rasters, or else the user's. Throws an `InputError` if there is neither.
double require_wavelength(const RasterSet& rasters, std::optional<double> given);

/// Records the user's wavelength if the inputs have stated none, and warns if they state another.
void supply_wavelength(ResultLayout& layout, std::optional<double> metres, Observer& observer);

}  // namespace halocorr
