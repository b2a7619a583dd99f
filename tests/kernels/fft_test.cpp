#include "kernels/fft/fft.hpp"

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

INSTANTIATE_TEST_SUITE_P(On, FftTest, each_device(), device_name);

}  // namespace
}  // namespace halocorr::test
