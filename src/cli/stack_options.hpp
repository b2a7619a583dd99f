#pragma once

#include "src/cli/command.hpp"
#include "src/stack.hpp"

// How the commands on stacks are given their images.

namespace halocorr::cli {

Option stack_operand();
Option dates_option();
Option flatten_option();
Option wavelength_option();

/// `what` names the thing that is extended.
Option extend_option(const std::string& what);

std::optional<std::string> read_pair_rule(const Arguments& arguments);

struct GivenStack {
  std::vector<SlcSource> images;
  std::optional<std::vector<Date>> dates;
};

/// Adds the lists that it reads to `lists`.
GivenStack read_stack(const Arguments& arguments, std::vector<std::string>& lists);

}  // namespace halocorr::cli
