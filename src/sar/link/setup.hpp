#pragma once

#include "src/link.hpp"
#include "src/sar/dated_stack.hpp"

namespace halocorr {

/// A request of `link` with its inputs open. Making one refuses all that is wrong with them.
struct LinkSetup {
  LinkSetup(const LinkRequest& request, Observer& observer);

  DatedStack stack;
  Index first_ministack;  ///< Those before it come from the result that is extended.
  const SlcInputs& inputs;
  CellGrid grid;
  ResultLayout layout;  ///< Without the state.
};

}  // namespace halocorr
