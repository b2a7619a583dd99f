#pragma once

#include "src/link.hpp"

namespace halocorr {

/// The linking of one burst of a frame, or of a stack that is no frame.
struct LinkStep {
  std::string burst;  ///< Empty for a stack that is no frame.
  LinkRequest request;

  /// Within the folder of `displacement`.
  [[nodiscard]] std::string file() const {
    return burst.empty() ? "linked.nc" : "bursts/" + burst + ".nc";
  }
};

/// Groups the images by the bursts in their names. All bursts get the same dates, and cells that
/// line up. `request.extend` is the folder of an earlier run, or empty.
std::vector<LinkStep> plan_link_steps(const LinkRequest& request, Observer& observer);

}  // namespace halocorr
