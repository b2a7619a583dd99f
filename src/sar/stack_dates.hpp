#pragma once

#include "io/text/dates.hpp"
#include "src/sar/slc_inputs.hpp"

namespace halocorr {

/// Refuses too few or too many images.
void check_stack_size(Index images);

/// Refuses dates that were `given` for another number of images.
void check_date_count(Index images, const std::optional<std::vector<Date>>& given);

/// For an image whose header has a date.
void warn_of_other_date_in_name(const RasterInfo& image, Observer& observer);

/// The dates in the names of the images or of their folders, if those all differ where the headers
/// repeat a date. Says so, if it returns them.
std::optional<std::vector<std::optional<Date>>> dates_despite_headers(const SlcInputs& inputs,
                                                                      Observer& observer);

/// Sorts the images by date and returns the dates, if every image has one. `given` has one for each
/// image, or is empty to use none. If it is absent, they come from the headers or else the names.
std::vector<Date> sort_by_date(SlcInputs& inputs, const std::optional<std::vector<Date>>& given,
                               Observer& observer);

/// The two dates of a pair's raster, or none: from its metadata, or else from the last part of its
/// path that has two.
std::vector<Date> dates_of_pair(const RasterInfo& info);

}  // namespace halocorr
