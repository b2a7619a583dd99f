#include "kernels/common/for_each_cell.hpp"
#include "kernels/common/kaiser.hpp"
#include "kernels/correlation/cutting_steps.hpp"

namespace halocorr {
namespace {

template <typename Step>
void run_cutting(const Stream& stream, const Step& step) {
  if (stream.device() == Device::gpu) return correlation::apply_on_gpu(stream, step);
  for_each_cell_on_cpu(stream, step.grid(), step);
}

correlation::SegmentRows checked_rows(const PulseTrain& pulses, HeldSamples held, Range segments) {
  if (!segments.empty() && (pulses.samples_read(segments.begin).begin < held.first ||
                            pulses.samples_read(segments.end - 1).end > held.end()))
    throw std::invalid_argument("segments reach beyond the samples that are held");
  return {pulses, held, segments};
}

template <typename T>
T* checked_room(std::span<T> out, Index needed) {
  if (std::ssize(out) < needed) throw std::invalid_argument("segments do not fit their buffer");
  return out.data();
}

}  // namespace

void gather_segments(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                     Range segments, std::span<SamplePair> out) {
  run_cutting(stream,
              correlation::GatherSegments{checked_rows(pulses, held, segments),
                                          checked_room(out, segments.size() * 2 * pulses.width())});
}

std::span<const double> pulse_filter() {
  static const auto table = kaiser_sinc_table<double>(pulse_taps, 1 << correlation::phase_bits);
  return table;
}

void resample_segments(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                       Range segments, const double* filter, std::span<Difference> out) {
  if (!pulses.resamples()) throw std::invalid_argument("these pulses start on samples");
  run_cutting(stream,
              correlation::ResampleSegments{checked_rows(pulses, held, segments), filter,
                                            checked_room(out, segments.size() * pulses.width())});
}

void count_clipped_samples(const Stream& stream, const PulseTrain& pulses, HeldSamples held,
                           Range segments, const SegmentTile& tile, std::int64_t* counts,
                           Index stride) {
  run_cutting(stream, correlation::CountClipped{checked_rows(pulses, held, segments), tile, counts,
                                                stride});
}

void spread_samples(const Stream& stream, SpreadRecord record, HeldSamples held, SpreadPair pair,
                    std::span<SamplePair> out) {
  run_cutting(stream, correlation::SpreadSamples{record, held, pair, out});
}

}  // namespace halocorr
