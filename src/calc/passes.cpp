#include "src/calc/passes.hpp"

#include <fmt/core.h>

#include "runtime/text.hpp"

namespace halocorr::calc {

void Passes::prepare(const std::vector<PassWork*>& works) {
  const Placement& placement = run_.place();
  for (PassWork* const work : works) {
    try {
      pipelines_.emplace_back(ranks_, placement, *work, Schedule::all(work->units()),
                              static_cast<Observer&>(*this));
    } catch (const Error& error) {
      if (!work->pass().needs_whole_planes()) throw;
      throw Error(error.status(),
                  fmt::format("fft2, shift and their kin need a whole plane of {} to fit one "
                              "rank's memory, and {}",
                              to_string(work->pass().extent().shape), error.what()));
    }
    total_ += pipelines_.back().total_amount();
  }
  ranks_.agree();
}

void Passes::stream_next() {
  run_.stream_pass(pipelines_.front());
  done_ += pipelines_.front().total_amount();
  pipelines_.pop_front();
}

}  // namespace halocorr::calc
