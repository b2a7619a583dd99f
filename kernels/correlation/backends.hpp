#pragma once

#include "kernels/correlation/maths.hpp"

// What the functions of correlation.hpp ask of each device. The arguments have been checked, and
// they add to their outputs.

namespace halocorr::correlation {

/// Beyond this, transforms are quicker.
inline constexpr Index most_direct_lags = 48;

/// The CPU multiplies matrices of so many segments, in panels of so many columns.
inline constexpr Index cpu_chunk_segments = 64;
inline constexpr Index cpu_panel_cols = 8;

struct LagJob {
  Samples samples;
  Index own;
  Index lags;  ///< -1 for none.
  LagSums* out;
  LagSums* plain_sums;
};

struct LagTransforms {
  LagFrames frames;
  Index batch;         ///< On a GPU, the groups in one call.
  const Fft* forward;  ///< Of their runs and one more; on the CPU, of one run.
  const Fft* inverse;  ///< Of two frames for each group.
};

struct WelchJob {
  Samples samples;
  Range windows;
  WelchWindows shape;
  Index batch;  ///< Windows in one call of `fft`, each with A and then B.
  const Fft* fft;
  BinSums* out;

  [[nodiscard]] HALOCORR_SHARED const SamplePair* samples_of(Index window) const {
    return samples.data() + (shape.start_of(window) - shape.start_of(windows.begin));
  }
};

void sum_second_order_on_cpu(ThreadPool& workers, const SegmentTile& tile, std::int64_t* out);
void sum_second_order_on_cpu(ThreadPool& workers, const ResampledTile& tile, Limbs* out);
void sum_fourth_moments_on_cpu(ThreadPool& workers, const SegmentTile& tile, Limbs* out);
void sum_fourth_moments_on_cpu(ThreadPool& workers, const ResampledTile& tile, Limbs* out);
void sum_lags_directly_on_cpu(ThreadPool& workers, const LagJob& job);
void sum_lags_by_fft_on_cpu(const Stream& stream, const LagJob& job, const LagTransforms& with);
void sum_periodograms_on_cpu(const Stream& stream, const WelchJob& job);

void pair_up_on_gpu(const Stream& stream, const ChannelView& a, const ChannelView& b,
                    std::span<SamplePair> out);
void sum_second_order_on_gpu(const Stream& stream, const SegmentTile& tile, std::int64_t* out);
void sum_second_order_on_gpu(const Stream& stream, const ResampledTile& tile, Limbs* out);
void sum_fourth_moments_on_gpu(const Stream& stream, const SegmentTile& tile, Limbs* out);
void sum_fourth_moments_on_gpu(const Stream& stream, const ResampledTile& tile, Limbs* out);
void sum_lags_directly_on_gpu(const Stream& stream, const LagJob& job);
void sum_lags_by_fft_on_gpu(const Stream& stream, const LagJob& job, const LagTransforms& with,
                            Bytes scratch);
void sum_periodograms_on_gpu(const Stream& stream, const WelchJob& job, Bytes scratch);

/// Where the bins start in the working memory of `batch` windows, after their tapered samples.
constexpr Index bins_offset(WelchWindows shape, Index batch) {
  return round_up(2 * batch * shape.length * Index{sizeof(double)}, 256);
}

/// Where the bins end. What follows them on a GPU is cuFFT's work area.
constexpr Index batch_bytes(WelchWindows shape, Index batch) {
  return bins_offset(shape, batch) +
         round_up(2 * batch * shape.bins() * Index{sizeof(Complex128)}, 256);
}

}  // namespace halocorr::correlation
