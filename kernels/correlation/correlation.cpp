#include "kernels/correlation/correlation.hpp"

#include <bit>
#include <stdexcept>

#include "kernels/correlation/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

using namespace correlation;

/// A batch of windows on a GPU is a multiple of those that hold about so many samples.
constexpr Index least_batch_samples = Index{1} << 17;

/// With more, a 64-bit sum of products could overflow.
constexpr Index most_tile_samples = Index{1} << 31;

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

template <typename T>
void start_output(const Stream& stream, Index samples, std::span<T> out, Index needed) {
  require(samples <= most_tile_samples, "a tile of a record is too long");
  require(std::ssize(out) >= needed, "a record's sums do not fit their buffer");
  stream.clear(std::as_writable_bytes(out));
}

Index least_batch(Index length) { return std::max<Index>(1, least_batch_samples / length); }

Index frame_length(Index lags) {
  return 2 * static_cast<Index>(std::bit_ceil(std::max<std::uint64_t>(lags, 512)));
}

Index frame_bytes(Index lags) { return frame_length(lags) * Index{sizeof(Complex128)}; }

/// A group takes a frame for each run and two for its products, and a batch takes one more.
Index groups_in(Index gpu_bytes, Index lags) {
  return std::max<Index>(1, (gpu_bytes / frame_bytes(lags) - 1) / (LagFrames::group_runs + 2));
}

template <typename Tile, typename Sum>
void second_order_of(const Stream& stream, const Tile& tile, std::span<Sum> out) {
  require(tile.cuts.period >= 1 && tile.cuts.period <= max_period, "the period is out of range");
  start_output(stream, segment_count(tile) * tile.cuts.segment_samples(), out,
               tile.cuts.blocks_of(tile.units).size() * SecondOrderLayout{tile.cuts.period}.size());
  if (stream.device() == Device::gpu) {
    sum_second_order_on_gpu(stream, tile, out.data());
  } else {
    sum_second_order_on_cpu(stream.workers(), tile, out.data());
  }
}

template <typename Tile>
void fourth_moments_of(const Stream& stream, const Tile& tile, std::span<Limbs> out) {
  require(tile.cuts.period >= 1 && tile.cuts.period <= max_fourth_moment_period,
          "the period is out of range");
  const Index pairs = pair_count(tile.cuts.period);
  start_output(stream, segment_count(tile) * tile.cuts.segment_samples(), out,
               tile.cuts.blocks_of(tile.units).size() * pairs * pairs);
  if (stream.device() == Device::gpu) {
    sum_fourth_moments_on_gpu(stream, tile, out.data());
  } else {
    sum_fourth_moments_on_cpu(stream.workers(), tile, out.data());
  }
}

}  // namespace

std::int16_t channel_sample(const ChannelView& channel, Index index) {
  return load_sample(channel, index);
}

double hann_taper(Index position, Index length) { return hann(position, length); }

void pair_up(const Stream& stream, const ChannelView& a, const ChannelView& b,
             std::span<SamplePair> out) {
  if (out.empty()) return;
  if (stream.device() == Device::gpu) {
    pair_up_on_gpu(stream, a, b, out);
    return;
  }
  constexpr Index job_samples = 65536;
  stream.workers().for_each(ceil_div(std::ssize(out), job_samples), [&](Index job) {
    const Range range = Range{0, std::ssize(out)}.piece(job, job_samples);
    for (Index t = range.begin; t < range.end; ++t) out[t] = {load_sample(a, t), load_sample(b, t)};
  });
}

void sum_second_order(const Stream& stream, const SegmentTile& tile, std::span<std::int64_t> out) {
  second_order_of(stream, tile, out);
}

void sum_resampled_second_order(const Stream& stream, const ResampledTile& tile,
                                std::span<Limbs> out) {
  second_order_of(stream, tile, out);
}

void sum_fourth_moments(const Stream& stream, const SegmentTile& tile, std::span<Limbs> out) {
  fourth_moments_of(stream, tile, out);
}

void sum_resampled_fourth_moments(const Stream& stream, const ResampledTile& tile,
                                  std::span<Limbs> out) {
  fourth_moments_of(stream, tile, out);
}

LagCorrelator::LagCorrelator(Device device, Index lags, Index gpu_bytes)
    : lags_(lags), gpu_bytes_(gpu_bytes) {
  require(lags >= 0 && lags <= max_lag, "the count of lags is out of range");
  if (lags <= most_direct_lags) return;
  const Index groups = device == Device::gpu ? groups_in(gpu_bytes, lags) : 1;
  const Index runs = device == Device::gpu ? groups * LagFrames::group_runs + 1 : 1;
  forward_ = Fft::plan(device, Transform::forward, frame_length(lags), runs);
  inverse_ = Fft::plan(device, Transform::inverse, frame_length(lags), 2 * groups);
}

Index LagCorrelator::working_bytes(Device device, Index lags, Index gpu_bytes) {
  if (device == Device::cpu) return 4 * frame_bytes(lags) + (lags + 1) * Index{sizeof(LagSums)};
  if (lags <= most_direct_lags) return 0;
  return (groups_in(gpu_bytes, lags) * (LagFrames::group_runs + 2) + 1) * frame_bytes(lags);
}

void LagCorrelator::sum(const Stream& stream, Samples samples, Index own, std::span<LagSums> out,
                        Bytes scratch) const {
  const bool on_gpu = stream.device() == Device::gpu;
  require(own <= std::ssize(samples), "the lags reach beyond the tile");
  require(!on_gpu || std::ssize(scratch) >= working_bytes(Device::gpu, lags_, gpu_bytes_),
          "the lags need more scratch memory");
  start_output(stream, std::ssize(samples), out, lags_ + 2);
  if (own <= 0) return;

  // The direct kernel also makes the plain sums, so it runs in any case.
  const LagJob direct{samples, own, forward_ ? -1 : lags_, out.data(), &out[lags_ + 1]};
  const LagJob framed{samples, own, lags_, out.data(), nullptr};
  const LagTransforms with{
      {frame_length(lags_), own}, groups_in(gpu_bytes_, lags_), forward_.get(), inverse_.get()};
  if (on_gpu) {
    sum_lags_directly_on_gpu(stream, direct);
    if (forward_) sum_lags_by_fft_on_gpu(stream, framed, with, scratch);
  } else {
    sum_lags_directly_on_cpu(stream.workers(), direct);
    if (forward_) sum_lags_by_fft_on_cpu(stream, framed, with);
  }
}

WelchEstimator::WelchEstimator(Device device, Index length, Captures captures, Index gpu_bytes)
    : windows_{length, captures}, gpu_bytes_(gpu_bytes) {
  require(length >= 2 && length <= max_spectrum_length, "the spectrum's length is out of range");
  const auto plan = [&](Index batch) {
    batch_ = batch;
    fft_ = Fft::plan(device, Transform::real_forward, length, 2 * batch);
  };
  plan(device == Device::gpu ? least_batch(length) : 1);
  if (device == Device::cpu) return;
  // Only a plan tells how large its work area is, which has to share the scratch of a larger batch.
  const Index times = working_bytes(device, length, gpu_bytes) /
                      (batch_bytes(windows_, batch_) + fft_->work_bytes());
  if (times > 1) plan(times * batch_);
}

Index WelchEstimator::working_bytes(Device device, Index length, Index gpu_bytes) {
  const WelchWindows shape{length};
  if (device == Device::gpu) {
    const Index least = batch_bytes(shape, least_batch(length));
    return std::max(least, round_down(gpu_bytes, least));
  }
  // A thread also has its own sums, and the taper, which all share, is counted for each.
  constexpr Index per_bin =
      2 * sizeof(Complex128) + sizeof(BinProducts<LimbSum>) + 2 * sizeof(double);
  return bins_offset(shape, 1) + shape.bins() * per_bin;
}

void WelchEstimator::sum(const Stream& stream, Samples samples, Range windows,
                         std::span<BinSums> out, Bytes scratch) const {
  start_output(stream, std::ssize(samples), out, windows_.bins());
  add(stream, samples, windows, out, scratch);
}

void WelchEstimator::add(const Stream& stream, Samples samples, Range windows,
                         std::span<BinSums> out, Bytes scratch) const {
  if (windows.empty()) return;
  require(windows.end <= windows_.count_in(windows_.start_of(windows.begin) + std::ssize(samples)),
          "the windows reach beyond the tile");
  const WelchJob job{samples, windows, windows_, batch_, fft_.get(), out.data()};
  if (stream.device() == Device::gpu) {
    require(std::ssize(scratch) >= working_bytes(Device::gpu, windows_.length, gpu_bytes_),
            "the spectrum needs more scratch memory");
    sum_periodograms_on_gpu(stream, job, scratch);
  } else {
    sum_periodograms_on_cpu(stream, job);
  }
}

Index moments_thread_bytes(Index period, bool fourth_moments) {
  const Index width = round_up(
      fourth_moments ? std::max(pair_count(period), 2 * period) : 2 * period, cpu_panel_cols);
  return (width + 3 * cpu_chunk_segments) * width * Index{sizeof(double)};
}

}  // namespace halocorr
