#include "kernels/simulation/record.hpp"

#include <stdexcept>

#include "kernels/simulation/random.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

enum RecordPurpose : std::uint8_t { noise, intensity, pulse_heights, baselines };

constexpr Index burst_samples = 100;

/// Makes any sample of a record. A is the real part of its complex numbers, and B the imaginary.
class RecordSource {
 public:
  explicit RecordSource(const RecordModel& model)
      : model_(model),
        period_(static_cast<double>(model.period) + model.period_fraction),
        has_noisy_pulses_(model.light == Light::shot || model.light == Light::twin),
        mean_height_(model.light == Light::dark
                         ? 0
                         : model.pulse_height.value_or(has_noisy_pulses_ ? 8000 : 0)),
        squeeze_(model.light == Light::twin ? std::pow(10, model.squeezing_db / 20) : 1),
        noises_(model.seed, noise),
        intensities_(model.seed, intensity),
        heights_(model.seed, pulse_heights),
        baselines_(model.seed, baselines) {}

  [[nodiscard]] SamplePair at(Index t) const {
    const Captures& captures = model_.captures;
    const Index capture = captures.any() ? t / captures.samples : 0;
    const Index since_skip = t - capture * captures.samples - captures.skip;
    const double gain =
        1 + model_.drift * static_cast<double>(t) / static_cast<double>(model_.samples);
    std::complex<double> value = white_noise(t, t - since_skip, gain);
    if (has_noisy_pulses_ || mean_height_ != 0) value += pulses(t - since_skip, since_skip, gain);
    if (captures.any()) {
      const double shift = 4 * model_.amplitude * baselines_.speckle(capture).real();
      const double transient = since_skip < 0
                                   ? -8 * model_.amplitude * static_cast<double>(since_skip) /
                                         static_cast<double>(captures.skip)
                                   : 0;
      value += std::complex(shift + transient, shift + transient);
    }
    if (is_in_burst(t)) value = {HUGE_VAL, HUGE_VAL};
    return {digitise(value.real()), digitise(value.imag())};
  }

  /// The two values that the file has at `place`.
  [[nodiscard]] SamplePair stored_at(Index place) const {
    if (!model_.planar) return at(place);
    const Index length = model_.captures.samples;
    const auto value = [&](Index index) {
      const SamplePair pair = at(index / (2 * length) * length + index % length);
      return index / length % 2 == 0 ? pair.a : pair.b;
    };
    return {value(2 * place), value(2 * place + 1)};
  }

 private:
  /// `origin` is the sample from which segments count.
  [[nodiscard]] std::complex<double> white_noise(Index t, Index origin, double gain) const {
    // Its two parts are independent, each of variance 1/2.
    const std::complex<double> now = noises_.speckle(t);
    if (model_.light != Light::coherent && model_.light != Light::thermal)
      return std::numbers::sqrt2 * model_.electronic_noise * now;
    const double earlier =
        model_.delay == 0 ? now.real() : noises_.speckle(t - model_.delay).real();
    double brightness = 1;
    if (model_.light == Light::thermal) {
      const double segment =
          std::floor((static_cast<double>(t - origin) - model_.first_pulse) / (2 * period_));
      brightness = -std::log1p(-intensities_.uniform(origin + static_cast<Index>(segment)));
    }
    const double scale = gain * model_.amplitude * std::sqrt(2 * brightness);
    const double own_part = std::sqrt(1 - model_.correlation * model_.correlation);
    return {scale * now.real(), scale * (model_.correlation * earlier + own_part * now.imag())};
  }

  /// The pulses are wide enough for the samples to hold them without aliasing.
  [[nodiscard]] std::complex<double> pulses(Index origin, Index since_origin, double gain) const {
    const double width = std::max(1.2, period_ / 7);
    const long double place =
        static_cast<long double>(since_origin) - model_.first_pulse - (model_.period - 1) / 2.0L;
    std::complex<double> sum;
    for (auto k = static_cast<Index>(std::ceil((place - 5 * width) / period_));; ++k) {
      const auto distance =
          static_cast<double>(place - static_cast<long double>(k) * period_) / width;
      if (distance < -5) return sum;
      std::complex<double> height(mean_height_, mean_height_);
      if (has_noisy_pulses_) {
        const std::complex<double> draw = heights_.speckle(origin + k);
        const double together = draw.real() / squeeze_;
        const double apart = draw.imag() * squeeze_;
        height += gain * model_.amplitude * std::complex(together + apart, together - apart);
      }
      sum += std::exp(-distance * distance / 2) * height;
    }
  }

  [[nodiscard]] bool is_in_burst(Index t) const {
    if (model_.bursts == 0) return false;
    const Index spacing = model_.samples / model_.bursts;
    return t < spacing * model_.bursts &&
           Range{0, burst_samples}.shifted((spacing - burst_samples) / 2).contains(t % spacing);
  }

  [[nodiscard]] std::int16_t digitise(double value) const {
    return static_cast<std::int16_t>(
        std::lrint(std::clamp(value, static_cast<double>(model_.clip_levels[0]),
                              static_cast<double>(model_.clip_levels[1]))));
  }

  const RecordModel& model_;
  double period_;
  bool has_noisy_pulses_;
  double mean_height_;
  double squeeze_;  ///< Of the amplitude of the difference.
  RandomSequence noises_;
  RandomSequence intensities_;
  RandomSequence heights_;
  RandomSequence baselines_;
};

}  // namespace

void validate(const RecordModel& model) {
  check_count("samples", model.samples, 1, Index{1} << 47);
  check_count("period", model.period, 1, max_period);
  check_range("correlation", model.correlation, -1, 1);
  check_count("delay", model.delay, -1'000'000'000, 1'000'000'000);
  check_range("amplitude", model.amplitude, 0, 1e6);
  check_range("period", model.period_fraction, 0, 1, "the fraction of ");
  check_range("first-pulse", model.first_pulse, -1e9, 1e9);
  check_range("pulse-height", model.pulse_height.value_or(0), -1e6, 1e6);
  check_range("squeezing", model.squeezing_db, -40, 40);
  check_range("noise", model.electronic_noise, 0, 1e6);
  check_range("drift", model.drift, -1, 10);
  check_count("clip-levels", model.clip_levels[0], INT16_MIN, INT16_MAX - 1);
  check_count("clip-levels", model.clip_levels[1], model.clip_levels[0] + 1, INT16_MAX);
  check_count("bursts", model.bursts, 0, model.samples / burst_samples);
  const Captures& captures = model.captures;
  check_count("capture-samples", captures.samples, 0, model.samples);
  if (!captures.any() && (captures.skip > 0 || model.planar))
    throw InputError(compose("`{}` is for captures. Give `capture-samples`.",
                             model.planar ? "layout" : "capture-skip"));
  check_count("capture-skip", captures.skip, 0, std::max<Index>(0, captures.samples - 1));
  if (captures.any() && model.samples % captures.samples != 0) {
    throw InputError(
        compose("`samples` {} is not a whole number of captures. Give a multiple of {}.",
                model.samples, captures.samples));
  }
  check_count("files", model.files, 1,
              std::min<Index>(10000, model.samples / std::max<Index>(1, captures.samples)));
}

void simulate_record(const Stream& stream, const RecordModel& model, Index first,
                     std::span<SamplePair> out) {
  if (stream.device() != Device::cpu)
    throw std::invalid_argument("simulate_record needs a CPU stream");
  const RecordSource source(model);
  constexpr Index job_samples = 32768;
  stream.workers().for_each(ceil_div(std::ssize(out), job_samples), [&](Index job) {
    const Range range = Range{0, std::ssize(out)}.piece(job, job_samples);
    for (Index i = range.begin; i < range.end; ++i) out[i] = source.stored_at(first + i);
  });
}

}  // namespace halocorr
