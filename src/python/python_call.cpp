#include "src/python/python_call.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "runtime/current_gpu.hpp"
#include "runtime/interruption.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/thread_pool.hpp"
#include "src/python/arrays.hpp"

namespace halocorr::python {
namespace {

/// The attributes of the host that describe where its call runs.
struct Settings {
  explicit Settings(nb::handle host)
      : gpu(nb::cast<std::optional<int>>(host.attr("gpu"))),
        stream(nb::cast<std::optional<std::uintptr_t>>(host.attr("stream"))),
        threads(nb::cast<int>(host.attr("threads"))),
        memory(nb::cast<std::optional<Index>>(host.attr("memory"))),
        is_pooled(nb::cast<bool>(host.attr("is_pooled"))),
        waits(nb::cast<bool>(host.attr("waits"))) {}

  [[nodiscard]] Stream open_stream(ThreadPool& workers) const {
    if (!gpu) return Stream(workers);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give a stream as a number.
    return stream ? Stream::borrow(reinterpret_cast<CUstream_st*>(*stream)) : Stream::on_gpu();
  }

  std::optional<int> gpu;
  std::optional<std::uintptr_t> stream;  ///< Given if the arrays and the results are on the GPU.
  int threads;
  std::optional<Index> memory;
  bool is_pooled;  ///< Whether the arrays' library has a pool of GPU memory that is used here too.
  bool waits;
};

class PythonCall final : public in_memory::Call {
 public:
  PythonCall(nb::handle host, const Settings& settings, const Stream& stream, ThreadPool& workers)
      : Call(stream, workers, settings.memory, settings.stream ? Device::gpu : Device::cpu),
        host_(host),
        is_pooled_(settings.is_pooled) {}

  Block allocate(Device device, Index bytes) override {
    if (device == Device::cpu || !is_pooled_) return Call::allocate(device, bytes);
    const nb::gil_scoped_acquire gil;
    const auto array = nb::cast<Borrowed>(host_.attr("scratch")(bytes));
    return {array.owner, array.data};
  }

  void warn(const Message& message) override {
    const nb::gil_scoped_acquire gil;
    host_.attr("warn")(in_python_terms(message));
  }

 private:
  std::byte* room_for_result(const std::string& name, SampleType type,
                             const std::vector<Index>& shape) override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<Borrowed>(host_.attr("add_result")(name, name_of(type), shape)).data;
  }

  [[nodiscard]] std::optional<Index> free_gpu_bytes() const override {
    // CUDA counts the free blocks of a pool as taken.
    return is_pooled_ ? std::nullopt : Call::free_gpu_bytes();
  }

  nb::handle host_;
  bool is_pooled_;
};

}  // namespace

std::string in_python_terms(const Message& message) {
  return message.spelled([](std::string name) {
    std::ranges::replace(name, '-', '_');
    return name;
  });
}

void run_call(nb::handle host, const std::function<void(in_memory::Call&)>& work) {
  const Settings settings(host);
  const nb::gil_scoped_release without_gil;
  std::optional<gpu::Visit> visit;
  if (settings.gpu) visit.emplace(*settings.gpu);
  ThreadPool workers(settings.threads);
  const Stream stream = settings.open_stream(workers);
  PythonCall call(host, settings, stream, workers);

  // Taking the GIL can mean a wait of milliseconds for another thread.
  constexpr double seconds_between_checks = 0.1;
  Stopwatch since_check;
  const Interruption interruption([&] {
    if (since_check.seconds() < seconds_between_checks) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    host.attr("check")();
    since_check.lap();
  });
  work(call);
  if (settings.waits) stream.synchronize();
}

}  // namespace halocorr::python
