#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/correlation/correlation.hpp"

namespace halocorr {

enum class Light : std::uint8_t {
  coherent,  ///< Steady intensity.
  thermal,   ///< Each segment has its own exponential intensity, the same in both channels.
  shot,      ///< Pulses whose heights vary independently in the two channels.
  twin,      ///< Pulses whose difference is squeezed, and whose sum is as much noisier.
  dark,      ///< No pulses: the noise of the electronics alone.
};

/// Two channels of a digitizer. Coherent and thermal light are white Gaussian noise; the other
/// kinds are Gaussian pulses over the white noise of the electronics.
struct RecordModel {
  Index samples = Index{1} << 22;
  std::uint64_t seed = 0;
  Index period = 8;
  Light light = Light::coherent;
  double correlation = 0.5;  ///< Of A[t] with B[t + delay].
  Index delay = 0;
  double amplitude =
      1000;  ///< Root mean square, in counts, of the noise or of the pulses' heights.

  double period_fraction = 0;  ///< What the period has beyond `period`.
  double first_pulse = 0;      ///< Where the window of pulse 0 starts. The pulse is in its middle.
  std::optional<double> pulse_height;  ///< The mean. By default 8000 for shot and twin, and else 0.
  double squeezing_db = -4.34;         ///< Of twin beams.
  double electronic_noise = 200;       ///< Root mean square, beside pulses.
  double drift = 0;  ///< The fraction by which the gain of the light's noise grows over the record.

  /// Each capture starts the pulses anew, has a baseline of its own, and a transient in its skip.
  Captures captures;
  bool planar = false;  ///< Whether each capture has all of A and then all of B.

  std::array<Index, 2> clip_levels{-32768, 32767};
  Index bursts = 0;  ///< Of 100 samples that saturate both channels, spread evenly.
  Index files = 1;   ///< That `run_simulate_record` cuts the record into.
};

/// Throws an `InputError` if a parameter is out of range.
void validate(const RecordModel& model);

/// Fills `out` with the samples from `first` on, as they are stored, on a CPU stream.
void simulate_record(const Stream& stream, const RecordModel& model, Index first,
                     std::span<SamplePair> out);

}  // namespace halocorr
