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

  /// Keeps those signals waiting until one of these is made. MPI's plug-ins install handlers for
  /// them as they load, so a program calls this before it starts MPI, and makes one afterwards.
  static void hold();

  /// The signal that has asked for a stop, or 0. For any thread.
  [[nodiscard]] static int received();

 private:
  std::array<struct sigaction, 4> earlier_{};
};

}  // namespace halocorr
