#include "src/correlate/record_input.hpp"

#include "runtime/compose.hpp"

namespace halocorr {

Range StoredForm::around(Range samples) const {
  if (planar_capture == 0) return samples;
  return {round_down(samples.begin, planar_capture), round_up(samples.end, planar_capture)};
}

Index StoredForm::buffer_bytes(Index samples) const {
  return (around({0, samples}).end + planar_capture) * frame_bytes();
}

ChannelView StoredForm::view(Index channel, Range samples, Bytes buffer) const {
  const auto from = [&](Index value) { return buffer.data() + value * size_of(encoding.type); };
  if (planar_capture > 0) {
    return {from(channel * planar_capture),
            1,
            encoding.type,
            encoding.big_endian,
            planar_capture,
            channels * planar_capture,
            samples.begin % planar_capture};
  }
  return {from(planar ? channel * samples.size() : channel), planar ? 1 : channels, encoding.type,
          encoding.big_endian};
}

bool StoredForm::holds_pairs(std::array<Index, 2> pick) const {
  return !planar && planar_capture == 0 && encoding.type == SampleType::int16 &&
         !encoding.big_endian && channels == 2 && pick == std::array<Index, 2>{0, 1};
}

std::vector<SamplePair> read_pairs(RecordInput& input, Range samples) {
  if (samples.empty()) return {};
  std::vector<Buffer> memory;
  std::vector<Bytes> buffers;
  for (const Index size : input.buffer_bytes(samples.size()))
    buffers.push_back(memory.emplace_back(Memory::host, size).bytes());
  for (const Job& job : input.read(samples, buffers)) job();
  return pairs_in(input.view(samples, buffers), {0, samples.size()});
}

std::array<Index, 2> picked_channels(const RecordChoice& choice, std::array<Index, 2> usual,
                                     Index channels) {
  const std::array<Index, 2> pick = choice.pick.value_or(usual);
  if (std::max(pick[0], pick[1]) < channels) return pick;
  if (!choice.pick)
    throw InputError(
        compose("{} has one channel. Name a second file, or give `pick` 0,0.", choice.names[0]));
  throw InputError(
      compose("`pick` {},{} is out of range: there are {} channels. Count them from 0.", pick[0],
              pick[1], channels));
}

void check_whole_captures(const RecordChoice& choice, Index capture_samples) {
  if (capture_samples == 0) return;
  for (const auto& [option, value] :
       {std::pair("start", choice.start), {"samples", choice.samples.value_or(0)}}) {
    if (value % capture_samples == 0) continue;
    throw InputError(compose("`{}` {} is not a whole number of captures. Give a multiple of {}.",
                             option, value, capture_samples));
  }
}

void warn_of_partial_capture(Observer& observer, const std::string& name, Index samples) {
  observer.warn(
      compose("{} ends with {} samples that make no whole capture, and are dropped. Check "
              "`capture-samples`, `channels` and `offset`.",
              name, samples));
}

}  // namespace halocorr
