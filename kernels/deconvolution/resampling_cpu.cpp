#include <array>
#include <vector>

#include "kernels/common/kaiser.hpp"
#include "kernels/common/simd.hpp"
#include "kernels/deconvolution/resampling.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::deconvolution {
namespace {

constexpr Index lanes_at_once = 64;
constexpr Index outputs_at_once = 16;
static_assert(lanes_at_once <= resampling_slack);

struct Tap {
  const float* row;
  float weight;
};

using Lanes = std::array<float, lanes_at_once>;

Lanes filter(const std::array<Tap, taps>& filter_taps, Index first_lane) {
  Lanes sums{};
  for (const Tap tap : filter_taps) {
#pragma GCC unroll 64
    for (Index lane = 0; lane < lanes_at_once; ++lane)
      sums[lane] += tap.weight * tap.row[first_lane + lane];
  }
  return sums;
}

void resample_outputs(const Resampling& r, const Resampling::Job& job, Index plane, Range outputs) {
  std::array<std::array<Tap, taps>, outputs_at_once> filters{};
  for (Index i = 0; i < outputs.size(); ++i) {
    const Index first = job.stretch.first_tap(outputs.begin + i) - job.in.begin;
    for (int tap = 0; tap < taps; ++tap) {
      filters[i][tap] = {r.in.row(plane, std::clamp<Index>(first + tap, 0, job.in.size() - 1)),
                         r.weight(job.stretch.at(outputs.begin + i), tap)};
    }
  }
  std::array<Lanes, outputs_at_once> sums{};
  for (Index first = 0; first < job.lanes; first += lanes_at_once) {
    for (Index i = 0; i < outputs.size(); ++i) sums[i] = filter(filters[i], first);
    for (Index lane = 0; lane < std::min(lanes_at_once, job.lanes - first); ++lane) {
      float* const to = r.out.row(plane, first + lane) + outputs.begin - job.out.begin;
      for (Index i = 0; i < outputs.size(); ++i) to[i] = sums[i][lane];
    }
  }
}

}  // namespace

std::span<const float> filter_table() {
  static const std::vector<float> table = kaiser_sinc_table<float>(taps, phases);
  return table;
}

void resample(const Stream& stream, const Resampling& resampling) {
  if (stream.device() == Device::gpu) return resample_on_gpu(stream, resampling);
  stream.workers().for_each(resampling.planes, [&](Index plane) {
    const Resampling::Job job = resampling.job(plane);
    if (job.lanes == 0) return;
    vectorised([&] {
      for (Index i = 0; i < ceil_div(job.out.size(), outputs_at_once); ++i)
        resample_outputs(resampling, job, plane, job.out.piece(i, outputs_at_once));
    });
  });
}

}  // namespace halocorr::deconvolution
