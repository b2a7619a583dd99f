#pragma once

#include <deque>

#include "src/calc/pass_work.hpp"
#include "src/run.hpp"

namespace halocorr::calc {

/// A `Run` that goes over its inputs several times, with one count of progress for them all.
class Passes : private Observer {
 public:
  Passes(Communicator& ranks, const RunOptions& options, Observer& observer, std::string command)
      : ranks_(ranks), observer_(observer), run_(ranks, options, *this, std::move(command)) {}

  [[nodiscard]] Run& run() { return run_; }

  /// Chooses the device and plans every pass, so that one which does not fit is refused at once.
  void prepare(const std::vector<PassWork*>& works);

  /// Runs the next of them.
  void stream_next();

 private:
  void note(const std::string& message) override { observer_.note(message); }
  void warn(const std::string& message) override { observer_.warn(message); }
  void progress(Index done, Index /*total*/) override { observer_.progress(done_ + done, total_); }

  Communicator& ranks_;
  Observer& observer_;
  Run run_;
  std::deque<Pipeline> pipelines_;  ///< That have yet to run.
  Index done_ = 0;
  Index total_ = 0;
};

}  // namespace halocorr::calc
