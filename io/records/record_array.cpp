// Which axis of an array is which.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/records/flat_reader.hpp"
#include "io/records/formats.hpp"
#include "runtime/compose.hpp"

namespace halocorr {
namespace {

/// An axis that is longer than this is taken for the channels only if no other can be.
constexpr Index usual_channels = 8;

/// The same values as one unbroken record.
RecordFile reshaped(std::unique_ptr<RasterReader> reader, Index channels, bool planar) {
  RasterInfo info = reader->info();
  const Index samples = info.shape.count() / channels;
  info.shape = planar ? Shape{channels, samples} : Shape{samples, channels};
  info.planes = 1;
  return {make_flat_reader(info, {FlatPart::all_of(std::move(reader))}), planar};
}

/// Captures come before samples, so the place of the channels settles the order.
std::size_t channel_axis_of(const std::vector<Index>& sides, std::optional<CaptureLayout> layout) {
  if (layout == CaptureLayout::interleaved) return 2;
  const bool is_last =
      sides[2] <= sides[1] && (sides[2] <= max_channels || sides[0] > usual_channels);
  if (!layout && is_last) return 2;
  return sides[1] > usual_channels && sides[0] <= usual_channels ? 0 : 1;
}

RecordFile captures_in(std::unique_ptr<RasterReader> reader, const std::vector<Index>& sides,
                       const RecordOptions& options, Observer& observer) {
  const std::size_t axis = channel_axis_of(sides, options.layout);
  const Index length = sides[axis == 2 ? 1 : 2];
  const std::string reading = fmt::format(
      "{} of shape ({}) is read as {} captures of {} samples in {} channels", reader->info().name,
      fmt::join(sides, ", "), sides[axis == 0 ? 1 : 0], length, sides[axis]);
  if (sides[axis] > std::min(length, max_channels)) {
    throw InputError(compose(
        "{}, which is too many channels. Save it as (captures, samples, channels) or (captures, "
        "channels, samples), and leave out `layout`.",
        reading));
  }
  observer.note(reading + ".");
  RecordFile record = reshaped(std::move(reader), sides[axis], axis == 0);
  record.capture_samples = length;
  record.has_planar_captures = axis == 1;
  return record;
}

}  // namespace

RecordFile record_in_array(std::unique_ptr<RasterReader> reader, const std::vector<Index>& sides,
                           const RecordOptions& options, Observer& observer) {
  if (sides.size() == 3) return captures_in(std::move(reader), sides, options, observer);
  const Shape shape = reader->info().shape;
  // Rows as long as a capture are the captures of one channel, unless they are very few.
  if (std::min(shape.rows, shape.cols) > usual_channels && options.capture_samples == shape.cols)
    return reshaped(std::move(reader), 1, false);
  return {std::move(reader), has_channels_in_rows(shape)};
}

}  // namespace halocorr
