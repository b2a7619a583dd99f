// Chooses the device, and has the CPU's ways to store and to reduce.

#include "kernels/image/machine.hpp"

#include "kernels/image/machine_cpu.hpp"
#include "kernels/simd.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::image::detail {
namespace {

using Values = CpuMachine::Values;
constexpr Index batch_pixels = CpuMachine::batch_pixels;

/// Calls `take` with a machine and the start of each batch, on all the workers. Each job has a
/// `Total` of its own, and their sum is returned.
template <typename Total, typename Take>
Total run_program(const Stream& stream, const Program& program, const Take& take) {
  constexpr Index job_pixels = 256 * batch_pixels;
  const Range all{0, program.pixels.size()};
  Total total;
  std::mutex mutex;
  const auto run_job = [&](Index job) {
    const Range pixels = all.piece(job, job_pixels);
    CpuMachine machine(program);
    Total own;
    for (Index start = pixels.begin; start < pixels.end; start += batch_pixels)
      take(machine, start, own);
    const std::lock_guard lock(mutex);
    total.add(own);
  };
  if (all.size() <= job_pixels) {
    run_job(0);
  } else {
    stream.workers().for_each(ceil_div(all.size(), job_pixels), run_job);
  }
  return total;
}

struct Nothing {
  void add(Nothing /*other*/) {}
};

/// Which NaN an instruction gives depends on the order of its operands, which a compiler may swap.
template <typename T>
T stored(double value) {
  return static_cast<T>(std::isnan(value) ? no_value : value);
}

template <typename T>
void store_batch(CpuMachine& machine, Range pixels, const Target& target) {
  const double* const last = machine.run(pixels.begin).data();
  const double* const first = machine.real_parts().data();
  const Index cols = target.plane.cols;
  // A run of pixels stays together as far as the end of a row, in either place.
  for (Index done = 0, count = 0; done < pixels.size(); done += count) {
    const Index place = place_of(target, pixels.begin + done);
    count = pixels.size() - done;
    if (target.roll != Shape{})
      count = std::min({count, cols - place % cols, cols - (pixels.begin + done) % cols});
    T* const to = reinterpret_cast<T*>(target.data);
    if (is_complex(target.type)) {
      for_each_lane(count, [=](Index i) {
        to[2 * (place + i)] = stored<T>(first[done + i]);
        to[2 * (place + i) + 1] = stored<T>(last[done + i]);
      });
    } else {
      for_each_lane(count, [=](Index i) { to[place + i] = stored<T>(last[done + i]); });
    }
  }
}

/// Notes new extremes, and takes out of `values` those that no window holds.
void note_extremes(Values& values, Index first_pixel, Summary& summary) {
  const double least = std::max(summary.extremes.min, -Window::too_large / 2);
  const double greatest = std::min(summary.extremes.max, Window::too_large / 2);
  Index beyond = 0;
  vectorised([&] {
    for (const double value : values)
      beyond += (value < least ? 1 : 0) + (value > greatest ? 1 : 0);
  });
  for (Index i = 0; beyond > 0 && i < batch_pixels; ++i) {
    double& value = values[i];
    if (std::isinf(value)) {
      ++(value > 0 ? summary.plus_infinite : summary.minus_infinite);
      value = no_value;
    }
    summary.extremes.add({value, value, first_pixel + i, first_pixel + i});
    if (std::fabs(value) >= Window::too_large) summary.sum.add(std::exchange(value, 0));
  }
}

void add_up(Values& values, Summary& summary) {
  vectorised([&] {
    Index finite = 0;
    for (double& value : values) {
      finite += std::isnan(value) ? 0 : 1;
      value = std::isnan(value) ? 0 : value;
    }
    summary.finite += finite;
    while (true) {
      // The bits of magnitudes are in their order.
      std::int64_t largest = 0;
      for (const double value : values)
        largest = std::max(largest, from_bits<std::int64_t>(std::fabs(value)));
      if (largest == 0) return;
      const Window window = Window::around(from_bits<double>(largest));
      std::int64_t upper = 0;
      std::int64_t lower = 0;
      for (double& value : values) value = window.split(value, upper, lower);
      window.add_to(summary.sum, upper, lower);
    }
  });
}

void add_to_spread(const Values& values, const Binning binning, Spread& spread) {
  std::array<int, batch_pixels> bins;
  std::int64_t upper = 0;
  std::int64_t lower = 0;
  vectorised([&] {
    for (Index i = 0; i < batch_pixels; ++i) {
      const double scaled = is_finite(values[i]) ? values[i] * binning.scale : binning.mean;
      bins[i] = binning.bin(scaled);
      binning.add_square(scaled, upper, lower);
    }
  });
  binning.window.add_to(spread.squares, upper, lower);
  for (Index i = 0; i < batch_pixels; ++i) spread.counts[bins[i]] += is_finite(values[i]) ? 1 : 0;
}

}  // namespace

void store(const Stream& stream, const Program& program, const Target& target) {
  if (stream.device() == Device::gpu) return store_on_gpu(stream, program, target);
  run_program<Nothing>(stream, program, [&](CpuMachine& machine, Index start, Nothing /*total*/) {
    const Range pixels{start, std::min(start + batch_pixels, program.pixels.size())};
    visit_target_type(target.type,
                      [&]<typename T>(T /*zero*/) { store_batch<T>(machine, pixels, target); });
  });
}

void summarise(const Stream& stream, const Program& program, const SummaryRequest& request) {
  if (stream.device() == Device::gpu) return summarise_on_gpu(stream, program, request);
  *request.out =
      run_program<Summary>(stream, program, [&](CpuMachine& machine, Index start, Summary& total) {
        Values& values = machine.run(start);
        note_extremes(values, program.pixels.begin + start, total);
        if (request.with_sum) add_up(values, total);
      });
  if (request.figures != nullptr) request.out->write_figures(request.figures);
}

void measure_spread(const Stream& stream, const Program& program, const Binning& binning,
                    Spread* out) {
  if (stream.device() == Device::gpu) return measure_spread_on_gpu(stream, program, binning, out);
  *out = run_program<Spread>(stream, program, [&](CpuMachine& machine, Index start, Spread& total) {
    add_to_spread(machine.run(start), binning, total);
  });
}

}  // namespace halocorr::image::detail
