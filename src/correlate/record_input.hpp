#pragma once

#include <memory>

#include "src/correlate/correlate.hpp"

namespace halocorr {

using Channels = std::array<ChannelView, 2>;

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
  };

  virtual ~RecordInput() = default;

  [[nodiscard]] virtual Facts facts() const = 0;
  [[nodiscard]] virtual Index length() const = 0;
  [[nodiscard]] virtual Index bytes_read() const = 0;

  /// The size of each file's buffer for so many samples.
  [[nodiscard]] virtual std::vector<Index> buffer_bytes(Index samples) const = 0;
  [[nodiscard]] virtual Index working_bytes(Index /*samples*/, int /*threads*/) const { return 0; }
  virtual void drop_caches() {}

  virtual Jobs read(Range samples, const std::vector<Bytes>& buffers) = 0;

  /// What `read` put into the buffers, or a copy of it.
  [[nodiscard]] virtual Channels view(Index samples, const std::vector<Bytes>& buffers) const = 0;

  /// Whether `view` will give an array of `SamplePair`.
  [[nodiscard]] virtual bool is_stored_as_pairs() const = 0;

  // For a live stream, after the jobs of `read`.

  /// Takes stock of what was read, and returns how far its samples reach.
  virtual Index finish_read() { return length(); }

  /// Keeps those from `sample` on for the next read.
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

/// `--pick`, or `usual`, checked against the count of channels.
std::array<Index, 2> picked_channels(const RecordChoice& choice, std::array<Index, 2> usual,
                                     Index channels);

/// Whether interleaved channels are an array of `SamplePair` as they are.
bool holds_pairs(const Encoding& encoding, Index channels, std::array<Index, 2> pick);

}  // namespace halocorr
