#include "src/calc/passes.hpp"

#include <fmt/core.h>

#include "runtime/text.hpp"

namespace halocorr::calc {

void Passes::prepare(const std::vector<PassWork*>& works) {
  run_.prepare(no_work_, {});
  for (PassWork* const work : works) {
    try {
      pipelines_.push_back(std::make_unique<Pipeline>(ranks_, run_.placement(), *work,
                                                      Schedule::all(work->units()),
                                                      static_cast<Observer&>(*this)));
    } catch (const Error& error) {
      if (!work->pass().needs_whole_planes()) throw;
      throw Error(error.status(),
                  fmt::format("fft2, shift and their kin need a whole plane of {} to fit one "
                              "rank's memory, and {}",
                              to_string(work->pass().extent().shape), error.what()));
    }
    total_ += pipelines_.back()->total_amount();
  }
  ranks_.agree();
}

void Passes::stream_next() {
  const Index amount = pipelines_.front()->total_amount();
  run_.stream_pass(std::move(pipelines_.front()));
  done_ += amount;
  pipelines_.pop_front();
}

}  // namespace halocorr::calc
