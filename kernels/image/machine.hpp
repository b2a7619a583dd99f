#pragma once

#include "kernels/image/summary.hpp"
#include "runtime/stream.hpp"

// Runs a program over its pixels, and stores or reduces what it gives. All pointers are to the
// memory of the stream's device.

namespace halocorr::image::detail {

void store(const Stream& stream, const Program& program, const Target& target);

struct SummaryRequest {
  bool with_sum;
  Summary* out;
  double* figures;  ///< If not null, gets every `Figure`.
  Bytes scratch;    ///< At least `summary_scratch_bytes`.
};

/// On a GPU, each block of threads leaves its extremes in the scratch.
inline constexpr Index block_pixels = 1024;
inline constexpr Index max_blocks = 2048;

constexpr Index summary_scratch_bytes(Index pixels) {
  return std::min(ceil_div(pixels, block_pixels), max_blocks) * Index{sizeof(Extremes)};
}

/// For a real program.
void summarise(const Stream& stream, const Program& program, const SummaryRequest& request);

/// For a real program, with the binning that its summary gave.
void measure_spread(const Stream& stream, const Program& program, const Binning& binning,
                    Spread* out);

void store_on_gpu(const Stream& stream, const Program& program, const Target& target);
void summarise_on_gpu(const Stream& stream, const Program& program, const SummaryRequest& request);
void measure_spread_on_gpu(const Stream& stream, const Program& program, const Binning& binning,
                           Spread* out);

}  // namespace halocorr::image::detail
