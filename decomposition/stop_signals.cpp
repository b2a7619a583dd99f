#include "decomposition/stop_signals.hpp"

#include <atomic>
#include <cerrno>

#include "runtime/error.hpp"

namespace halocorr {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGUSR1};

std::atomic<bool> stop_received = false;

void on_stop_signal(int number) {
  if (!stop_received.exchange(true)) return;
  if (std::signal(number, SIG_DFL) == SIG_ERR || std::raise(number) != 0) std::_Exit(128 + number);
}

}  // namespace

StopSignals::StopSignals() {
  stop_received = false;
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    if (sigaction(stop_signals.at(i), &action, &earlier_.at(i)) != 0) {
      throw RunError("cannot catch stop signals: " + system_message(errno) + ".");
    }
  }
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals.at(i), &earlier_.at(i), nullptr);
}

bool StopSignals::received() { return stop_received; }

}  // namespace halocorr
