#pragma once

#include <cstdint>

#include "kernels/correlation/correlation.hpp"

namespace halocorr {

enum class Light : std::uint8_t {
  coherent,  ///< Steady intensity.
  thermal,   ///< Each segment has its own exponential intensity, the same in both channels.
};

/// Two channels of white Gaussian noise.
struct RecordModel {
  Index samples = Index{1} << 22;
  std::uint64_t seed = 0;
  Index period = 8;
  Light light = Light::coherent;
  double correlation = 0.5;  ///< Of A[t] with B[t + delay].
  Index delay = 0;
  double amplitude = 1000;  ///< Root mean square, in counts.
};

/// Throws an `InputError` if a parameter is out of range.
void validate(const RecordModel& model);

/// Fills `out` with the samples from `first` on, on a CPU stream.
void simulate_record(const Stream& stream, const RecordModel& model, Index first,
                     std::span<SamplePair> out);

}  // namespace halocorr
