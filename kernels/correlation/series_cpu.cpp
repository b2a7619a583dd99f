// Lags and periodograms on the CPU.

#include <mutex>
#include <vector>

#include "kernels/common/simd.hpp"
#include "kernels/correlation/backends.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::correlation {
namespace {

/// Cuts `count` things into a few runs for each worker, of at most `longest`.
template <typename Body>
void for_runs(ThreadPool& workers, Index count, Index longest, const Body& body) {
  const Index run = std::min(longest, ceil_div(count, 2 * Index{workers.size()}));
  workers.for_each(ceil_div(count, run),
                   [&](Index job) { vectorised([&] { body(Range{0, count}.piece(job, run)); }); });
}

void add_all(const std::vector<LagSums>& sums, LagSums* out, std::mutex& adding) {
  const std::lock_guard lock(adding);
  for (std::size_t lag = 0; lag < sums.size(); ++lag) zip(out[lag], sums[lag], AddTo{});
}

/// In doubles, which hold these sums exactly and multiply faster than 64-bit integers.
void add_lag(const double* a, const double* b, Index count, Index lag, LagSums& sums) {
  double aa = 0;
  double bb = 0;
  double ab = 0;
  double ba = 0;
#pragma omp simd reduction(+ : aa, bb, ab, ba)
  for (Index t = 0; t < count; ++t) {
    aa += a[t] * a[t + lag];
    bb += b[t] * b[t + lag];
    ab += a[t] * b[t + lag];
    ba += b[t] * a[t + lag];
  }
  zip(sums, LagProducts<double>{aa, bb, ab, ba},
      [](std::int64_t& total, double sum) { total += static_cast<std::int64_t>(sum); });
}

void taper_window(Samples window, const std::vector<double>& taper, double* a, double* b) {
  std::int64_t sum_a = 0;
  std::int64_t sum_b = 0;
  for (const SamplePair pair : window) {
    sum_a += pair.a;
    sum_b += pair.b;
  }
  const double mean_a = static_cast<double>(sum_a) / static_cast<double>(window.size());
  const double mean_b = static_cast<double>(sum_b) / static_cast<double>(window.size());
  for (std::size_t i = 0; i < window.size(); ++i) {
    a[i] = (window[i].a - mean_a) * taper[i];
    b[i] = (window[i].b - mean_b) * taper[i];
  }
}

}  // namespace

void sum_lags_directly_on_cpu(ThreadPool& workers, const LagJob& job) {
  constexpr Index chunk_samples = 1024;
  std::mutex adding;
  for_runs(workers, ceil_div(job.own, chunk_samples), job.own, [&](Range chunks) {
    std::vector<double> a(chunk_samples + job.lags + 1);
    std::vector<double> b(a.size());
    std::vector<LagSums> sums(job.lags + 1);
    LagSums plain{};
    for (Index index = chunks.begin; index < chunks.end; ++index) {
      const Range chunk = Range{0, job.own}.piece(index, chunk_samples);
      for (Index i = 0; i < chunk.size() + job.lags; ++i) {
        const Index t = chunk.begin + i;
        const SamplePair pair = t < std::ssize(job.samples) ? job.samples[t] : SamplePair{};
        a[i] = pair.a;
        b[i] = pair.b;
      }
      for (Index lag = 0; lag <= job.lags; ++lag)
        add_lag(a.data(), b.data(), chunk.size(), lag, sums[lag]);
      for (const SamplePair pair : job.samples.subspan(chunk.begin, chunk.size())) {
        plain.aa += pair.a;
        plain.bb += pair.b;
      }
    }
    add_all(sums, job.out, adding);
    add_all({plain}, job.plain_sums, adding);
  });
}

void sum_lags_by_fft_on_cpu(const Stream& stream, const LagJob& job, const LagTransforms& with) {
  const LagFrames frames = with.frames;
  std::mutex adding;
  for_runs(stream.workers(), frames.groups(), job.own, [&](Range groups) {
    const Buffer memory(Memory::host, 4 * frames.length * Index{sizeof(Complex128)});
    auto* const of_a = reinterpret_cast<Complex128*>(memory.data());
    Complex128* const of_b = of_a + frames.length;
    const auto spectrum = [&](Index run) { return of_a + (2 + run % 2) * frames.length; };
    const auto transform = [&](Index run) {
      for (Index i = 0; i < frames.length; ++i) spectrum(run)[i] = frames.load(job.samples, run, i);
      with.forward->run(stream, spectrum(run), spectrum(run));
    };
    std::vector<LagSums> sums(job.lags + 1);
    transform(groups.begin * LagFrames::group_runs);
    for (Index group = groups.begin; group < groups.end; ++group) {
      std::fill_n(of_a, 2 * frames.length, Complex128{});
      const Range runs = Range{0, frames.runs()}.piece(group, LagFrames::group_runs);
      for (Index run = runs.begin; run < runs.end; ++run) {
        transform(run + 1);
        for (Index k = 0; k < frames.length; ++k) {
          LagFrames::Products bin{of_a[k], of_b[k]};
          frames.multiply(k, spectrum(run), spectrum(run + 1), bin);
          of_a[k] = bin.of_a;
          of_b[k] = bin.of_b;
        }
      }
      with.inverse->run(stream, of_a, of_a);
      for (Index lag = 0; lag <= job.lags; ++lag) frames.add(sums[lag], {of_a[lag], of_b[lag]});
    }
    add_all(sums, job.out, adding);
  });
}

void sum_periodograms_on_cpu(const Stream& stream, const WelchJob& job) {
  const WelchWindows shape = job.shape;
  std::vector<double> taper(shape.length);
  for (Index i = 0; i < shape.length; ++i) taper[i] = hann(i, shape.length);
  std::mutex adding;
  for_runs(stream.workers(), job.windows.size(), LimbSum::most_terms, [&](Range run) {
    const Buffer memory(Memory::host, batch_bytes(shape, 1));
    auto* const tapered = reinterpret_cast<double*>(memory.data());
    auto* const bins = reinterpret_cast<Complex128*>(memory.data() + bins_offset(shape, 1));
    std::vector<BinProducts<LimbSum>> sums(shape.bins());
    for (Index window = run.begin; window < run.end; ++window) {
      taper_window(Samples(job.samples_of(job.windows.begin + window), shape.length), taper,
                   tapered, tapered + shape.length);
      job.fft->run(stream, tapered, bins);
      for (Index k = 0; k < shape.bins(); ++k)
        add_bin_products(sums[k], bins[k], bins[shape.bins() + k]);
    }
    const std::lock_guard lock(adding);
    for (Index k = 0; k < shape.bins(); ++k) {
      zip(job.out[k], sums[k],
          [](Limbs& total, const LimbSum& sum) { sum.add_to(total, AddTo{}); });
    }
  });
}

}  // namespace halocorr::correlation
