// The line is found in a Welch spectrum of the record's start. Its frequency is then refined from
// its phase at doubling distances, so that no cycle is miscounted on the way to the record's end.

#include "kernels/correlation/repetition.hpp"

#include <array>
#include <bit>
#include <complex>
#include <numbers>

#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

constexpr Index shortest_window = 128;
constexpr Index longest_window = 16384;

/// A line has so many times the power of the bins around it.
constexpr double least_contrast = 12;

/// In bins. The taper blurs lines that are closer.
constexpr Index closest_lines = 4;
constexpr double turn = 2 * std::numbers::pi;

/// The power of both channels in each bin.
class LineSpectrum {
 public:
  LineSpectrum(const ProbedRecord& record, Index length) : length_(length) {
    const WelchWindows windows{length, record.captures};
    const Index first = windows.start_of(0);
    const Index end = std::min(record.length, first + ProbedRecord::head_samples);
    const std::vector<SamplePair> head = record.read({first, end});
    ThreadPool this_thread(0);
    std::vector<BinSums> sums(windows.bins());
    WelchEstimator(Device::cpu, length, record.captures)
        .sum(Stream(this_thread), head, {0, windows.count_in(end)}, sums, {});
    for (const BinSums& bin : sums)
      power_.push_back(static_cast<double>(bin.power_a.value() + bin.power_b.value()));
  }

  /// The bin of the strongest clear line.
  [[nodiscard]] std::optional<Index> strongest() const {
    std::optional<Index> best;
    for (Index k = first_bin(); k < length_ / 2 - 1; ++k) {
      if ((!best || power_[k] > power_[*best]) && is_line(k)) best = k;
    }
    return best;
  }

  /// Which harmonic a line is: the highest whose fundamental is clear too, and whose next lower
  /// harmonic is nearly as strong. Aliases of high harmonics can be clear, but are weak.
  [[nodiscard]] int harmonic_of(Index bin) const {
    const double place = frequency_at(bin) * static_cast<double>(length_);
    for (auto harmonic = static_cast<int>(bin / closest_lines); harmonic > 1; --harmonic) {
      const double fundamental = place / harmonic;
      if (line_power_near(fundamental) > 0 &&
          line_power_near(place - fundamental) > power_[bin] / 10 &&
          (harmonic <= bin / first_bin() || is_comb(fundamental, harmonic)))
        return harmonic;
    }
    return 1;
  }

  [[nodiscard]] double contrast_at(Index bin) const { return power_[bin] / floor_at(bin); }

  /// This interpolation is exact for a tone under a Hann taper.
  [[nodiscard]] double frequency_at(Index bin) const {
    const double noise = floor_at(bin);
    const auto height = [&](Index k) { return std::sqrt(std::max(0.0, power_[k] - noise)); };
    const double offset = 2 * (height(bin + 1) - height(bin - 1)) /
                          (height(bin - 1) + 2 * height(bin) + height(bin + 1));
    return (static_cast<double>(bin) + offset) / static_cast<double>(length_);
  }

 private:
  [[nodiscard]] Index first_bin() const { return ceil_div(length_, max_period + 1); }

  /// Pulses that are far apart have every harmonic. A beam that is slowly modulated has only a few
  /// lines beside that of its pulses.
  [[nodiscard]] bool is_comb(double fundamental, int harmonics) const {
    for (int harmonic = 2; harmonic < harmonics; ++harmonic) {
      if (line_power_near(harmonic * fundamental) == 0) return false;
    }
    return true;
  }

  /// 0 if there is no clear line.
  [[nodiscard]] double line_power_near(double place) const {
    const auto below = static_cast<Index>(place);
    if (is_line(below)) return power_[below];
    return is_line(below + 1) ? power_[below + 1] : 0;
  }

  [[nodiscard]] double floor_at(Index bin) const {
    const Range around = Range{bin - 16, bin + 17}.within({1, std::ssize(power_)});
    std::vector<double> near(power_.begin() + around.begin, power_.begin() + around.end);
    std::ranges::nth_element(near, near.begin() + around.size() / 2);
    return near[around.size() / 2];
  }

  [[nodiscard]] bool is_line(Index bin) const {
    return power_[bin] > power_[bin - 1] && power_[bin] >= power_[bin + 1] &&
           power_[bin] > least_contrast * floor_at(bin);
  }

  Index length_;
  std::vector<double> power_;
};

/// The line's amplitude and phase in A and B.
struct LinePhasors {
  std::array<std::complex<double>, 2> of;

  /// Of one window, with the phase referred to the sample `origin`.
  LinePhasors(Samples window, Index origin, double frequency) {
    const Index length = std::ssize(window);
    const auto cycles =
        static_cast<double>(std::fmod(static_cast<long double>(origin) * frequency, 1));
    std::array<double, 2> mean{};
    for (const SamplePair pair : window) mean = {mean[0] + pair.a, mean[1] + pair.b};
    for (double& total : mean) total /= static_cast<double>(length);
    std::complex<double> carrier = std::polar(1.0, turn * cycles);
    const std::complex<double> step = std::polar(1.0, -turn * frequency);
    for (Index i = 0; i < length; ++i, carrier *= step) {
      const std::complex<double> weight = hann_taper(i, length) * carrier;
      of[0] += weight * (window[i].a - mean[0]);
      of[1] += weight * (window[i].b - mean[1]);
    }
  }

  /// In cycles. Absent if the line has faded here, as it does while a beam is blocked.
  [[nodiscard]] std::optional<double> lead_over(const LinePhasors& start) const {
    const std::complex<double> product =
        of[0] * std::conj(start.of[0]) + of[1] * std::conj(start.of[1]);
    if (std::abs(product) < 0.2 * (std::norm(start.of[0]) + std::norm(start.of[1])))
      return std::nullopt;
    return std::arg(product) / turn;
  }
};

void follow_phase(const ProbedRecord& record, Index length, RepetitionLine& line) {
  const std::vector<SamplePair> first = record.read({0, length});
  const auto lead_at = [&](Index start) {
    return LinePhasors(record.read({start, start + length}), -start, line.frequency)
        .lead_over({first, 0, line.frequency});
  };
  const Index last = record.length - length;
  for (Index start = length, earlier = 0; earlier < last; start = std::min(2 * start, last)) {
    if (const auto lead = lead_at(start)) {
      line.frequency += *lead / static_cast<double>(start);
      line.span = start + length;
    }
    earlier = start;
  }
  for (Index seventh = 1; seventh < 7; ++seventh)
    line.wander = std::max(line.wander, std::abs(lead_at(last / 7 * seventh).value_or(0)));
}

}  // namespace

double RepetitionLine::period() const {
  const double whole = std::round(1 / frequency);
  const double slip = std::abs(frequency - 1 / whole) * static_cast<double>(span);
  return slip < tolerated_slip / 2 ? whole : 1 / frequency;
}

bool RepetitionLine::agrees_with(double given) const {
  for (int harmonic = 1; harmonic <= given; ++harmonic) {
    const double seen = std::abs(std::remainder(harmonic / given, 1));
    if (std::abs(seen - frequency) * static_cast<double>(span) < tolerated_slip) return true;
  }
  return false;
}

std::optional<RepetitionLine> find_repetition_line(const ProbedRecord& record) {
  const Captures& captures = record.captures;
  const Index stretch =
      captures.any() ? std::min(captures.usable(), record.length - captures.skip) : record.length;
  // A spectrum of too few windows has peaks of noise that would pass for lines.
  const bool has_many =
      captures.any() && 8 * captures.samples <= std::min(record.length, ProbedRecord::head_samples);
  const Index most = std::min(longest_window, has_many ? stretch : stretch / 8);
  if (most < shortest_window) return std::nullopt;
  const auto length = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(most)));
  const LineSpectrum spectrum(record, length);
  const auto bin = spectrum.strongest();
  if (!bin) return std::nullopt;

  // Captures are not in phase with one another, so the line is followed through the first.
  const ProbedRecord unbroken{
      stretch, {}, [&](Range samples) { return record.read(samples.shifted(captures.skip)); }};
  RepetitionLine line{spectrum.frequency_at(*bin), length};
  if (stretch >= 4 * length) follow_phase(unbroken, length, line);
  const int harmonic = spectrum.harmonic_of(*bin);
  line.frequency /= harmonic;
  line.wander /= harmonic;
  // That is about six times the noise of the line's phase.
  line.tolerated_slip = std::max(line.tolerated_slip, 1 / std::sqrt(spectrum.contrast_at(*bin)));
  const LinePhasors start(unbroken.read({0, length}), 0, line.frequency);
  const double lag =
      -std::arg(std::ranges::max(start.of, {}, [](auto phasor) { return std::norm(phasor); })) /
      turn;
  line.crest = (lag - std::floor(lag)) / line.frequency;
  return line;
}

}  // namespace halocorr
