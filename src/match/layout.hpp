#pragma once

#include "io/result_file.hpp"
#include "io/table.hpp"
#include "src/match/inputs.hpp"
#include "src/match/match.hpp"

namespace halocorr {

/// The parameters, and any maps: one for each object that has positions.
ResultLayout match_layout(const MatchRequest& request, const MatchInputs& inputs,
                          const Matcher& matcher);

/// A row of `/hits`.
struct HitRow {
  Index object;
  Hit hit;
};

Table hit_table(Index rows);

/// What `Run::check_outputs` takes for a result that is optional. Refuses a misleading name.
std::vector<std::string> optional_result(const std::string& path);

}  // namespace halocorr
