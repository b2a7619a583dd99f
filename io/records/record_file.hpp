#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/raster/raster_reader.hpp"
#include "runtime/observer.hpp"

namespace halocorr {

inline constexpr Index max_channels = 64;

/// How the channels lie within a triggered capture.
enum class CaptureLayout : std::uint8_t {
  interleaved,  ///< A,B,A,B
  planar,       ///< All of A, and then all of B
};

constexpr std::string_view name_of(CaptureLayout layout) {
  return layout == CaptureLayout::planar ? "planar" : "interleaved";
}

/// What the user says of a record that does not describe itself.
struct RecordOptions {
  std::optional<SampleType> type;
  std::optional<Index> offset;  ///< If given, any file is read as headerless from there on.
  std::optional<Index> channels;
  std::optional<Index> capture_samples;  ///< In each channel, if the record is of captures.
  std::optional<CaptureLayout> layout;
};

/// A digitizer's file, as a raster with time along one axis and its channels along the other.
struct RecordFile {
  std::unique_ptr<RasterReader> reader;
  bool planar = false;  ///< Whether each channel is a row, and not a column.
  std::optional<double> sample_rate;
  Index capture_samples = 0;  ///< As the shape of its array gives them, if it does.

  /// Whether the rows of each capture hold one channel after another, and not a sample of each.
  bool has_planar_captures = false;

  /// Of a headerless file, all its bytes after the offset, whether they make whole samples or not.
  std::shared_ptr<RasterReader> bytes;

  [[nodiscard]] const RasterInfo& info() const { return reader->info(); }
  [[nodiscard]] Index channels() const { return planar ? info().shape.rows : info().shape.cols; }
  [[nodiscard]] Index samples() const { return planar ? info().shape.cols : info().shape.rows; }
};

/// Opens a record in whichever format it has.
RecordFile open_record_file(const std::string& name, const RecordOptions& options,
                            Observer& observer);

/// Opens files that follow one another in time as one record. Headerless ones may be cut anywhere.
RecordFile open_joined_record(const std::vector<std::string>& names, const RecordOptions& options,
                              Observer& observer);

/// Whether one name comes before another if runs of digits count as numbers: run_2 before run_10.
bool precedes_naturally(std::string_view one, std::string_view other);

/// Refuses a type that is not int16, uint16, int8 or uint8.
void check_record_type(const std::string& name, SampleType type);

/// Refuses what is about to be read as headerless, if its first bytes are those of a known header.
void check_has_no_header(const std::string& name, std::string_view head);

/// Says that the last bytes of a record make up no whole sample of every channel.
void warn_of_stray_bytes(Observer& observer, const std::string& name, Index bytes);

}  // namespace halocorr
