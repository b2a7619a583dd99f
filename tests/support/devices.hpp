#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "runtime/stream.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr::test {

/// A test that runs once on the CPU and once on the GPU. Without a GPU the second is skipped, or
/// fails if `HALOCORR_REQUIRE_GPU` is 1.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam() == Device::cpu) {
      stream_ = std::make_unique<Stream>(workers_);
      return;
    }
    const gpu::Census census = gpu::census();
    if (census.count == 0) {
      const char* const required = std::getenv("HALOCORR_REQUIRE_GPU");
      ASSERT_FALSE(required != nullptr && std::string(required) == "1")
          << "HALOCORR_REQUIRE_GPU=1, but " << census.why_none;
      GTEST_SKIP() << census.why_none;
    }
    gpu::select(0);
    stream_ = std::make_unique<Stream>(Stream::on_gpu());
  }

  [[nodiscard]] const Stream& stream() const { return *stream_; }

 private:
  ThreadPool workers_{3};
  std::unique_ptr<Stream> stream_;
};

inline auto each_device() { return testing::Values(Device::cpu, Device::gpu); }

inline std::string device_name(const testing::TestParamInfo<Device>& info) {
  return std::string(name_of(info.param));
}

}  // namespace halocorr::test
