#pragma once

#include <array>
#include <csignal>

namespace halocorr {

/// While one of these exists, SIGINT, SIGTERM, SIGUSR1 and SIGHUP ask for a stop. A second signal
/// has its usual effect, and ends the process at once.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// For any thread.
  [[nodiscard]] static bool received();

 private:
  std::array<struct sigaction, 4> earlier_{};
};

}  // namespace halocorr
