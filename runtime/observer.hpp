#pragma once

#include <string>

#include "runtime/geometry.hpp"

namespace halocorr {

/// Hears what a run has to say, on the thread that started it. Every rank's observer hears the
/// same, so a program listens on one. This base class ignores everything.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A choice that was made for the user.
  virtual void note(const std::string& /*message*/) {}

  /// Something that is allowed, and probably not what the user wants.
  virtual void warn(const std::string& /*message*/) {}

  /// Work done by all ranks together. `total` is 0 where it is not known.
  virtual void progress(Index /*done*/, Index /*total*/) {}
};

}  // namespace halocorr
