#include "kernels/fft/fft.hpp"

#include <fftw3.h>

#include <cmath>
#include <numbers>

#include "runtime/transfer.hpp"
#include "tests/support/devices.hpp"

namespace halocorr::test {
namespace {

using FftTest = OnEachDevice;

/// The mean error in the transform of impulses at sample 1, on a stream of its own.
double error_on_new_stream(Device device, const Fft& fft, Index length, Index batch) {
  ThreadPool worker(1);
  if (device == Device::gpu) gpu::select(0);
  const Stream stream = device == Device::gpu ? Stream::on_gpu() : Stream(worker);
  std::vector<Complex128> values(length * batch);
  for (Index i = 0; i < batch; ++i) values[i * length + 1] = {1, 0};
  const Buffer memory = upload(stream, std::as_bytes(std::span(values)));
  fft.run(stream, memory.data(), reinterpret_cast<Complex128*>(memory.data()));
  values = download<Complex128>(stream, memory);

  double total = 0;
  for (Index i = 0; i < length * batch; ++i) {
    const double angle =
        -2 * std::numbers::pi * static_cast<double>(i % length) / static_cast<double>(length);
    total += std::hypot(values[i].re - std::cos(angle), values[i].im - std::sin(angle));
  }
  return total / static_cast<double>(length * batch);
}

TEST_P(FftTest, FirstTransformsOfManyStreamsAtOnceAreRight) {
  constexpr Index batch = 8;
  ThreadPool threads(6);
  for (const Index length : {256, 1024, 1009, 4096}) {
    const auto fft = Fft::plan(GetParam(), Transform::forward, length, batch);
    threads.for_each(threads.size(), [&](Index /*thread*/) {
      EXPECT_LT(error_on_new_stream(GetParam(), *fft, length, batch), 1e-13) << length;
    });
  }
}

TEST(FftOnCpu, PlansThatOtherCodeHasMeasuredChangeNoBitAndAreKept) {
  constexpr int length = 4096;
  ThreadPool alone(0);
  const Stream stream(alone);
  std::vector<Complex128> input(length);
  for (int i = 0; i < length; ++i) input[i] = {std::sin(i * i), std::cos(i)};
  const Buffer memory(Memory::host, length * Index{sizeof(Complex128)});
  const auto transformed = [&] {
    stream.copy(memory.bytes(), std::as_bytes(std::span(input)));
    Fft::plan(Device::cpu, Transform::forward, length, 1)
        ->run(stream, memory.data(), reinterpret_cast<Complex128*>(memory.data()));
    return download<std::byte>(stream, memory);
  };
  const auto plan_with = [&](unsigned flags) {
    auto* const values = reinterpret_cast<fftw_complex*>(memory.data());
    return Handle<fftw_plan, fftw_destroy_plan>(
        fftw_plan_dft_1d(length, values, values, FFTW_FORWARD, flags));
  };

  const std::vector<std::byte> before = transformed();
  ASSERT_TRUE(plan_with(FFTW_MEASURE));
  EXPECT_TRUE(transformed() == before);
  EXPECT_TRUE(plan_with(FFTW_MEASURE | FFTW_WISDOM_ONLY));
}

INSTANTIATE_TEST_SUITE_P(On, FftTest, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
