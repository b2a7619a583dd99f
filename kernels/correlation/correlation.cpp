#include "kernels/correlation/correlation.hpp"

#include <bit>
#include <stdexcept>

#include "kernels/correlation/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

using namespace correlation;

/// Samples in one call of cuFFT: enough to hide the launch, and few enough for a small `--memory`.
constexpr Index gpu_batch_samples = Index{1} << 17;

/// With more, a 64-bit sum of products could overflow.
constexpr Index most_tile_samples = Index{1} << 30;

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

template <typename T>
void start_output(const Stream& stream, Samples samples, std::span<T> out, Index needed) {
  require(std::ssize(samples) <= most_tile_samples, "a tile of a record is too long");
  require(std::ssize(out) >= needed, "a record's sums do not fit their buffer");
  stream.clear(std::as_writable_bytes(out));
}

Index batch_of(Device device, Index length) {
  return device == Device::gpu ? std::max<Index>(1, gpu_batch_samples / length) : 1;
}

LagFrames frames_for(Index lags) {
  return {lags, static_cast<Index>(std::bit_ceil(std::max<std::uint64_t>(4 * lags, 1024)))};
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
  require(tile.cuts.period >= 1 && tile.cuts.period <= max_period, "the period is out of range");
  start_output(stream, tile.samples, out,
               tile.cuts.blocks_of(tile.units).size() * SecondOrderLayout{tile.cuts.period}.size());
  if (stream.device() == Device::gpu) {
    sum_second_order_on_gpu(stream, tile, out.data());
  } else {
    sum_second_order_on_cpu(stream.workers(), tile, out.data());
  }
}

void sum_fourth_moments(const Stream& stream, const SegmentTile& tile, std::span<Limbs> out) {
  require(tile.cuts.period >= 1 && tile.cuts.period <= max_fourth_moment_period,
          "the period is out of range");
  const Index pairs = pair_count(tile.cuts.period);
  start_output(stream, tile.samples, out, tile.cuts.blocks_of(tile.units).size() * pairs * pairs);
  if (stream.device() == Device::gpu) {
    sum_fourth_moments_on_gpu(stream, tile, out.data());
  } else {
    sum_fourth_moments_on_cpu(stream.workers(), tile, out.data());
  }
}

LagCorrelator::LagCorrelator(Device device, Index lags) : lags_(lags) {
  require(lags >= 0 && lags <= max_lag, "the count of lags is out of range");
  if (lags <= most_direct_lags) return;
  const Index length = frames_for(lags).length;
  forward_ = Fft::plan(device, Transform::forward, length, 2 * batch_of(device, length));
  inverse_ = Fft::plan(device, Transform::inverse, length, 2 * batch_of(device, length));
}

Index LagCorrelator::working_bytes(Device device, Index lags) {
  if (lags <= most_direct_lags && device == Device::gpu) return 0;
  const Index length = frames_for(lags).length;
  const Index own_sums = device == Device::cpu ? (lags + 1) * Index{sizeof(LagSums)} : 0;
  return 2 * batch_of(device, length) * length * Index{sizeof(Complex128)} + own_sums;
}

void LagCorrelator::sum(const Stream& stream, Samples samples, Index own, std::span<LagSums> out,
                        Bytes scratch) const {
  const bool on_gpu = stream.device() == Device::gpu;
  require(own <= std::ssize(samples), "the lags reach beyond the tile");
  require(!on_gpu || std::ssize(scratch) >= working_bytes(Device::gpu, lags_),
          "the lags need more scratch memory");
  start_output(stream, samples, out, lags_ + 2);
  if (own <= 0) return;

  // The direct kernel also makes the plain sums, so it runs in any case.
  const LagJob direct{samples, own, forward_ ? -1 : lags_, out.data(), &out[lags_ + 1]};
  const LagJob framed{samples, own, lags_, out.data(), nullptr};
  const LagFrames frames = frames_for(lags_);
  const LagTransforms with{frames, batch_of(stream.device(), frames.length), forward_.get(),
                           inverse_.get()};
  if (on_gpu) {
    sum_lags_directly_on_gpu(stream, direct);
    if (forward_) sum_lags_by_fft_on_gpu(stream, framed, with, scratch);
  } else {
    sum_lags_directly_on_cpu(stream.workers(), direct);
    if (forward_) sum_lags_by_fft_on_cpu(stream, framed, with);
  }
}

WelchEstimator::WelchEstimator(Device device, Index length) : windows_{length} {
  require(length >= 2 && length <= max_spectrum_length, "the spectrum's length is out of range");
  fft_ = Fft::plan(device, Transform::real_forward, length, 2 * batch_of(device, length));
}

Index WelchEstimator::working_bytes(Device device, Index length) {
  const WelchWindows shape{length};
  const Index batch = batch_of(device, length);
  // A thread also has its own sums, and the taper, which all share, is counted for each.
  const Index per_bin =
      device == Device::cpu ? sizeof(BinProducts<LimbSum>) + 2 * sizeof(double) : 0;
  return bins_offset(shape, batch) +
         shape.bins() * (2 * batch * Index{sizeof(Complex128)} + per_bin);
}

void WelchEstimator::sum(const Stream& stream, Samples samples, Range windows,
                         std::span<BinSums> out, Bytes scratch) const {
  start_output(stream, samples, out, windows_.bins());
  if (windows.empty()) return;
  require(windows.size() <= windows_.count_in(std::ssize(samples)),
          "the windows reach beyond the tile");
  const WelchJob job{samples,    windows,   windows_, batch_of(stream.device(), windows_.length),
                     fft_.get(), out.data()};
  if (stream.device() == Device::gpu) {
    require(std::ssize(scratch) >= working_bytes(Device::gpu, windows_.length),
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
