#pragma once

#include <memory>

#include "decomposition/tile_work.hpp"
#include "src/correlate/correlate.hpp"
#include "src/correlate/tile_summer.hpp"

namespace halocorr {

/// How the channels of one file or stream lie in the buffer that some of its samples are read into.
struct StoredForm {
  Encoding encoding;
  Index channels = 2;
  bool planar = false;       ///< Whether the buffer has all of one channel, and then the next.
  Index planar_capture = 0;  ///< If not 0, each capture of so many samples is like that.

  /// What must be read for `samples`: whole captures, if they are planar.
  [[nodiscard]] Range around(Range samples) const;

  /// Enough for so many samples, wherever they start.
  [[nodiscard]] Index buffer_bytes(Index samples) const;

  [[nodiscard]] Index frame_bytes() const { return channels * size_of(encoding.type); }
  [[nodiscard]] ChannelView view(Index channel, Range samples, Bytes buffer) const;

  /// Whether those channels are an array of `SamplePair` as they are.
  [[nodiscard]] bool holds_pairs(std::array<Index, 2> pick) const;
};

/// The two chosen channels, from files or from a live stream. Samples count from `--start`.
class RecordInput {
 public:
  /// The length of a stream that has not ended.
  static constexpr Index endless = Index{1} << 62;

  struct Facts {
    std::string name;  ///< For messages.
    std::vector<std::string> files;
    Attributes attributes;
    std::optional<double> sample_rate;
    bool live = false;
    Index capture_samples = 0;
    std::vector<std::string> lists;  ///< The text files that named the files.
  };

  virtual ~RecordInput() = default;

  [[nodiscard]] virtual Facts facts() const = 0;
  [[nodiscard]] virtual Index length() const = 0;
  [[nodiscard]] virtual Index bytes_read() const = 0;

  [[nodiscard]] virtual std::array<SampleType, 2> types() const = 0;

  /// The samples that are read only together with one another.
  [[nodiscard]] virtual Index samples_read_together() const = 0;

  /// The size of each file's buffer for so many samples.
  [[nodiscard]] virtual std::vector<Index> buffer_bytes(Index samples) const = 0;
  [[nodiscard]] virtual Index working_bytes(Index /*samples*/, int /*threads*/) const { return 0; }
  virtual void drop_caches() {}

  virtual Jobs read(Range samples, const std::vector<Bytes>& buffers) = 0;

  /// Whether `pieces` can serve instead of `read`, and a few samples cost no more than their share.
  [[nodiscard]] virtual bool reads_in_pieces() const { return false; }

  /// What `read` would put into the buffers, in pieces of at most `most_bytes`.
  [[nodiscard]] virtual std::vector<InputPiece> pieces(Range /*samples*/,
                                                       Index /*most_bytes*/) const {
    return {};
  }

  /// What `read` put into the buffers, or a copy of it.
  [[nodiscard]] virtual Channels view(Range samples, const std::vector<Bytes>& buffers) const = 0;

  /// Whether `view` will give an array of `SamplePair`.
  [[nodiscard]] virtual bool is_stored_as_pairs() const = 0;

  // For a live stream, after the jobs of `read`.

  /// Takes stock of what was read, and returns how far its samples reach.
  virtual Index finish_read() { return length(); }

  /// Keeps what `read` will need of those from `sample` on.
  virtual void keep_from(Index /*sample*/) {}

  /// When a sample arrived, in Unix time. Ask for later and later ones.
  virtual std::optional<double> arrival_time(Index /*sample*/) { return std::nullopt; }

  /// After the last read, for what could not be said before.
  virtual void remark(Observer& /*observer*/) const {}
};

std::unique_ptr<RecordInput> open_record_files(const RecordChoice& choice, Observer& observer);

/// The stream ends early when the options want a stop.
std::unique_ptr<RecordInput> open_live_record(const RecordChoice& choice,
                                              const RunOptions& options);

/// Reads a short run of samples from files, on the calling thread.
std::vector<SamplePair> read_pairs(RecordInput& input, Range samples);

/// `--pick`, or `usual`, checked against the count of channels.
std::array<Index, 2> picked_channels(const RecordChoice& choice, std::array<Index, 2> usual,
                                     Index channels);

/// Refuses a `--start` that is in the middle of a capture, and `--samples` that end in one.
void check_whole_captures(const RecordChoice& choice, Index capture_samples);

void warn_of_partial_capture(Observer& observer, const std::string& name, Index samples);

}  // namespace halocorr
