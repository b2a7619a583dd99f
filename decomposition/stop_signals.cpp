#include "decomposition/stop_signals.hpp"

#include <atomic>
#include <cerrno>
#include <chrono>

#include "runtime/error.hpp"

namespace halocorr {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGUSR1, SIGHUP};

/// `timeout`, and scripts that pass signals on, deliver one request twice.
constexpr std::chrono::milliseconds echo_time{250};

using Moment = std::chrono::steady_clock::time_point;
std::atomic<Moment> first_received{};
std::atomic<int> last_number = 0;

void on_stop_signal(int number) {
  const Moment now = std::chrono::steady_clock::now();
  Moment first{};
  last_number = number;
  if (first_received.compare_exchange_strong(first, now) || now - first < echo_time) return;
  if (std::signal(number, SIG_DFL) == SIG_ERR || std::raise(number) != 0) std::_Exit(128 + number);
}

void change_mask(int how) {
  sigset_t signals;
  bool made = sigemptyset(&signals) == 0;
  for (const int number : stop_signals) made = made && sigaddset(&signals, number) == 0;
  if (!made || pthread_sigmask(how, &signals, nullptr) != 0)
    throw RunError("cannot change the mask of stop signals.");
}

}  // namespace

StopSignals::StopSignals() {
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    const int number = stop_signals.at(i);
    const bool known = sigaction(number, nullptr, &earlier_.at(i)) == 0;
    const bool under_nohup = number == SIGHUP && earlier_.at(i).sa_handler == SIG_IGN;
    if (!known || (!under_nohup && sigaction(number, &action, nullptr) != 0)) {
      throw RunError("cannot catch stop signals: " + system_message(errno) + ".");
    }
  }
  change_mask(SIG_UNBLOCK);
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals.at(i), &earlier_.at(i), nullptr);
  first_received = Moment{};
  last_number = 0;
}

void StopSignals::hold() { change_mask(SIG_BLOCK); }

int StopSignals::received() { return last_number; }

}  // namespace halocorr
