// Times the record kernels on the GPU beside a device copy and the plain way.
//
//   record_bench BYTES [cross/W | fourth/W | lags/K | spectrum/NFFT | resample/W]...
//
// Prints JSON. perf/run.py chooses the cases and judges them.

#include "kernels/correlation/cutting.hpp"
#include "perf/bench_main.hpp"
#include "perf/gpu_timing.hpp"
#include "perf/record_baselines.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "runtime/transfer.hpp"

namespace halocorr::perf {
namespace {

/// An array on the GPU.
template <typename T>
class Output {
 public:
  explicit Output(Index count) : memory_(Memory::gpu, count * Index{sizeof(T)}) {}

  [[nodiscard]] std::span<T> span() const {
    return {reinterpret_cast<T*>(memory_.data()), memory_.size() / sizeof(T)};
  }

  [[nodiscard]] std::vector<T> download(const Stream& stream) const {
    return halocorr::download<T>(stream, memory_);
  }

 private:
  Buffer memory_;
};

void check_close(double found, double expected, double tolerance) {
  if (std::abs(found - expected) <= tolerance) return;
  throw RunError("a sum is " + std::to_string(found) + ", and should be " +
                 std::to_string(expected));
}

class RecordBench {
 public:
  explicit RecordBench(Index bytes) : record_(bytes / Index{sizeof(SamplePair)}) {
    fill_random(stream_, record_.span());
  }

  [[nodiscard]] nlohmann::json rates() const {
    const ConstBytes bytes = std::as_bytes(record_.span());
    const Buffer host(Memory::pinned, std::ssize(bytes));
    stream_.copy(host.bytes(), bytes);
    const double upload_ms = median_ms(
        stream_, 3, [&] { stream_.copy(std::as_writable_bytes(record_.span()), host.bytes()); });
    return {{"copy_ms", static_cast<double>(bytes.size()) / copy_bytes_per_ms(stream_, bytes)},
            {"upload_ms", upload_ms}};
  }

  [[nodiscard]] nlohmann::json cross(Index period) const {
    const SegmentTile tile = tile_of(period, record_.span());
    const Index size = SecondOrderLayout{period}.size();
    const Output<std::int64_t> out(tile.cuts.blocks_of(tile.units).size() * size);
    const double ms = median_ms(stream_, 21, [&] { sum_second_order(stream_, tile, out.span()); });
    const std::vector<std::int64_t> sums = out.download(stream_);
    return beside_plain(ms, period, false,
                        [&](Index block, Index entry) { return sums[block * size + entry]; });
  }

  [[nodiscard]] nlohmann::json fourth(Index period) const {
    const SegmentTile tile = tile_of(period, record_.span());
    const Index pairs = pair_count(period);
    const Output<Limbs> out(tile.cuts.blocks_of(tile.units).size() * pairs * pairs);
    const double ms = median_ms(stream_, 7, [&] { sum_fourth_moments(stream_, tile, out.span()); });
    const std::vector<Limbs> sums = out.download(stream_);
    const auto pair = [&](Index product) {
      return pair_index(product / period % period, product % period);
    };
    return beside_plain(ms, period, true, [&](Index block, Index entry) {
      return sums[(block * pairs + pair(entry / (period * period))) * pairs + pair(entry)].value();
    });
  }

  /// Checked against the variance of uniform samples, like `spectrum`.
  [[nodiscard]] nlohmann::json lags(Index count) const {
    const LagCorrelator correlator(Device::gpu, count);
    const Buffer scratch(Memory::gpu, LagCorrelator::working_bytes(Device::gpu, count));
    const Output<LagSums> out(count + 2);
    const double ms = median_ms(stream_, 3, [&] {
      correlator.sum(stream_, record_.span(), samples(), out.span(), scratch.bytes());
    });
    check_close(static_cast<double>(out.download(stream_)[0].ab) / static_cast<double>(samples()),
                variance / 2, 0.01 * variance);
    return {{"halocorr_ms", ms}};
  }

  [[nodiscard]] nlohmann::json spectrum(Index length) const {
    const WelchEstimator estimator(Device::gpu, length);
    const Buffer scratch(Memory::gpu, WelchEstimator::working_bytes(Device::gpu, length));
    const Output<BinSums> out(WelchWindows{length}.bins());
    const Index windows = WelchWindows{length}.count_in(samples());
    const double ms = median_ms(stream_, 3, [&] {
      estimator.sum(stream_, record_.span(), {0, windows}, out.span(), scratch.bytes());
    });
    const auto power = static_cast<double>(out.download(stream_)[length / 4].power_a.value());
    check_close(power / spectrum_scale / static_cast<double>(windows * length), 0.375 * variance,
                0.02 * variance);
    return {{"halocorr_ms", ms}};
  }

  /// Resamples the record at a period of W + 7/32, and makes the second-order sums. The filter's
  /// roll-off takes a little of the variance of white noise.
  [[nodiscard]] nlohmann::json resample(Index period) const {
    const PulseTrain pulses(static_cast<double>(period) + 0.21875, 0, {});
    const Range segments{0, pulses.segments_in(samples())};
    const Buffer filter = upload(stream_, std::as_bytes(pulse_filter()));
    const Output<Difference> differences(segments.size() * period);
    const Segmentation cuts{period};
    const ResampledTile tile{cuts, {0, cuts.unit_of(segments.end - 1) + 1}, differences.span()};
    const Output<Limbs> out(cuts.blocks_of(tile.units).size() * SecondOrderLayout{period}.size());
    const double ms = median_ms(stream_, 5, [&] {
      resample_segments(stream_, pulses, {record_.span()}, segments,
                        reinterpret_cast<const double*>(filter.data()), differences.span());
      sum_resampled_second_order(stream_, tile, out.span());
    });
    const auto cross = static_cast<double>(out.download(stream_)[0].value());
    check_close(
        cross / ResampledTile::second_order_scale / static_cast<double>(cuts.block_segments),
        0.93 * variance, 0.05 * variance);
    return {{"halocorr_ms", ms}};
  }

 private:
  static constexpr double variance = 0x1p32 / 12;

  [[nodiscard]] Index samples() const { return std::ssize(record_.span()); }

  static SegmentTile tile_of(Index period, Samples samples) {
    const Segmentation cuts{period};
    return {cuts, {0, cuts.units_in(std::ssize(samples))}, samples};
  }

  /// Times the plain way too, and compares its sums with `ours(block, entry)` over all blocks.
  template <typename Ours>
  [[nodiscard]] nlohmann::json beside_plain(double ms, Index period, bool fourth,
                                            const Ours& ours) const {
    const PlainMoments plain(stream_, record_.span(), period, fourth);
    const double plain_ms = median_ms(stream_, 3, [&] { plain.launch(); });
    const std::vector<double> expected = plain.sums();
    for (Index entry = 0; entry < std::ssize(expected); ++entry) {
      Int128 total = 0;
      for (Index block = 0; block < Segmentation{period}.blocks_in(samples()); ++block)
        total += ours(block, entry);
      check_close(static_cast<double>(total), expected[entry], 1e-12 * expected[0]);
    }
    return {{"halocorr_ms", ms}, {"plain_ms", plain_ms}};
  }

  Stream stream_ = Stream::on_gpu();
  Output<SamplePair> record_;
};

nlohmann::json run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) throw InputError("give BYTES, then KERNEL/SIZE for each case");
  const gpu::Description card = gpu::open(0);
  const RecordBench bench(parse_bytes("BYTES", arguments[0]));
  const std::map<std::string_view, nlohmann::json (RecordBench::*)(Index) const> kernels{
      {"cross", &RecordBench::cross},
      {"fourth", &RecordBench::fourth},
      {"lags", &RecordBench::lags},
      {"resample", &RecordBench::resample},
      {"spectrum", &RecordBench::spectrum}};
  nlohmann::json report = bench.rates();
  report["gpu"] = card.name;
  for (const std::string& text : std::span(arguments).subspan(1)) {
    const auto parts = split(text, '/');
    const auto size = parse_count(parts.back());
    if (!size || !kernels.contains(parts[0])) refuse_value("the case", text, "KERNEL/SIZE");
    report["cases"][text] = (bench.*kernels.at(parts[0]))(*size);
  }
  return report;
}

}  // namespace
}  // namespace halocorr::perf

int main(int argc, char** argv) {
  return halocorr::perf::print_figures(argc, argv, halocorr::perf::run);
}
