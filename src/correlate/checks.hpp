#pragma once

#include "src/correlate/record_input.hpp"

namespace halocorr {

/// Refuses what is wrong whatever the record is.
void check_request(const CorrelateRequest& request);

/// Refuses parameters that do not suit the record's captures or its type.
void check_against_record(const RecordInput& input, const CorrelateRequest& request);

/// Once the period is known. Refuses what does not go with it.
void check_period(const RecordInput& input, const CorrelationParameters& parameters);

/// Refuses a record that is too short: a file before it is read, and a stream afterwards. A stream
/// cannot be read again, so there only what leaves no result at all is refused.
void check_length(const RecordInput& input, const CorrelationParameters& parameters,
                  Observer& observer);

}  // namespace halocorr
