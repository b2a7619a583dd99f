#include "src/in_memory/channels.hpp"

#include "runtime/compose.hpp"

namespace halocorr::in_memory {
namespace {

/// The rows that hold some samples. A column becomes a row, which is quicker to gather.
Array rows_around(const Array& channel, Range samples) {
  const Index cols = channel.shape.cols;
  const Array rows = channel.rows({samples.begin / cols, ceil_div(samples.end, cols)});
  return cols == 1 ? rows.transposed() : rows;
}

/// `copy` has the `rows_around` the samples, without padding.
ChannelView view_in(const std::byte* copy, const Array& channel, Range samples) {
  const Index skipped = samples.begin % channel.shape.cols * size_of(channel.encoding.type);
  return {copy == nullptr ? nullptr : copy + skipped, 1, channel.encoding.type,
          channel.encoding.big_endian};
}

Channels channels_of(const SamplePair* pairs) {
  const auto* const bytes = reinterpret_cast<const std::byte*>(pairs);
  return {{{bytes, 2}, {bytes == nullptr ? nullptr : bytes + sizeof(std::int16_t), 2}}};
}

}  // namespace

RecordChannels::RecordChannels(const Array& a, const Array& b) : arrays_{a, b} {
  for (const Array& channel : arrays_) {
    const SampleType type = channel.encoding.type;
    if (channel && channel.shape == a.shape && size_of(type) <= 2 && type != SampleType::float16)
      continue;
    throw InputError(compose("`record` needs two channels of one shape, of 8 or 16-bit integers."));
  }
  const auto is_plain = [](const Array& channel) {
    return channel.encoding.type == SampleType::int16 && !channel.encoding.big_endian &&
           channel.shape.cols == 1;
  };
  if (is_plain(a) && is_plain(b) && a.device == b.device && a.row_step == b.row_step &&
      b.data == a.data + sizeof(std::int16_t)) {
    pairs_ = a;
    pairs_.encoding.type = SampleType::cint16;
  }
}

Channels RecordChannels::read(Band& band, Range samples) const {
  if (pairs_) {
    return channels_of(
        reinterpret_cast<const SamplePair*>(band.read_dense(rows_around(pairs_, samples)).data));
  }
  const auto read_one = [&](const Array& channel) {
    return view_in(band.read_dense(rows_around(channel, samples)).data, channel, samples);
  };
  return {read_one(arrays_[0]), read_one(arrays_[1])};
}

std::vector<SamplePair> RecordChannels::download(Call& call, Range samples) const {
  if (samples.empty()) return {};
  const std::vector<std::byte> a = call.download(rows_around(arrays_[0], samples));
  const std::vector<std::byte> b = call.download(rows_around(arrays_[1], samples));
  return pairs_in({view_in(a.data(), arrays_[0], samples), view_in(b.data(), arrays_[1], samples)},
                  {0, samples.size()});
}

}  // namespace halocorr::in_memory
