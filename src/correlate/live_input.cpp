#include <fmt/format.h>

#include <atomic>

#include "io/records/live_stream.hpp"
#include "src/correlate/record_input.hpp"

namespace halocorr {
namespace {

/// A slow stream's tile goes ahead with what has come by then.
constexpr double patience_seconds = 0.1;

class LiveInput final : public RecordInput {
 public:
  LiveInput(const RecordChoice& choice, const RunOptions& options)
      : options_(options),
        choice_(choice),
        type_(choice.options.type.value_or(SampleType::int16)),
        channels_(choice.options.channels.value_or(2)),
        capture_(choice.options.capture_samples.value_or(1)),
        form_{{type_},
              channels_,
              false,
              choice.options.layout == CaptureLayout::planar
                  ? choice.options.capture_samples.value_or(0)
                  : 0},
        frame_bytes_(form_.frame_bytes()),
        pick_(picked_channels(choice, {0, 1}, channels_)),
        stream_(choice.names[0], choice.options.offset.value_or(0) + choice.start * frame_bytes_,
                choice.samples ? *choice.samples * frame_bytes_ : endless) {
    check_record_type(stream_.name(), type_);
    check_whole_captures(choice, capture_);
  }

  [[nodiscard]] Facts facts() const override {
    Facts facts{.name = stream_.name(),
                .files = {choice_.names[0] == "-" ? "/dev/stdin" : choice_.names[0]},
                .attributes = {{"pick", std::vector{pick_[0], pick_[1]}},
                               {"start", choice_.start},
                               {"record", choice_.names[0]},
                               {"record_dtype", std::string(name_of(type_))},
                               {"record_channels", channels_},
                               {"record_offset", choice_.options.offset.value_or(0)}},
                .live = true,
                .capture_samples = choice_.options.capture_samples.value_or(0)};
    if (form_.planar_capture > 0) facts.attributes.emplace_back("record_layout", "planar");
    return facts;
  }

  [[nodiscard]] Index length() const override { return length_; }
  [[nodiscard]] Index bytes_read() const override { return stream_.received(); }
  [[nodiscard]] std::array<SampleType, 2> types() const override { return {type_, type_}; }
  [[nodiscard]] Index samples_read_together() const override { return form_.planar_capture; }

  /// A tile waits for the end of its last capture, so that no part of a capture is ever used.
  [[nodiscard]] std::vector<Index> buffer_bytes(Index samples) const override {
    return {form_.buffer_bytes(samples + capture_ - 1)};
  }

  /// What is kept for the next tile.
  [[nodiscard]] Index working_bytes(Index samples, int /*threads*/) const override {
    return buffer_bytes(samples)[0];
  }

  Jobs read(Range samples, const std::vector<Bytes>& buffers) override {
    if (options_.wants_stop()) stream_.stop();
    first_held_ = form_.around(samples).begin;
    const Index wanted = std::max<Index>(0, round_up(samples.end, capture_) - first_held_);
    return stream_.peek(buffers.at(0).first(wanted * frame_bytes_), patience_seconds);
  }

  [[nodiscard]] Channels view(Range samples, const std::vector<Bytes>& buffers) const override {
    return {form_.view(pick_[0], samples, buffers.at(0)),
            form_.view(pick_[1], samples, buffers.at(0))};
  }

  [[nodiscard]] bool is_stored_as_pairs() const override { return form_.holds_pairs(pick_); }

  Index finish_read() override {
    if (!choice_.options.offset) check_has_no_header(stream_.name(), stream_.head());
    if (stream_.ended()) length_ = round_down(stream_.received() / frame_bytes_, capture_);
    return round_down(first_held_ + std::ssize(stream_.peeked()) / frame_bytes_, capture_);
  }

  void keep_from(Index sample) override {
    const ConstBytes held = stream_.peeked();
    const Index first = form_.around({sample, sample}).begin;
    stream_.put_back(
        held.subspan(std::min((first - first_held_) * frame_bytes_, std::ssize(held))));
  }

  std::optional<double> arrival_time(Index sample) override {
    return stream_.arrival_time(sample * frame_bytes_);
  }

  void remark(Observer& observer) const override {
    const Index stray = stream_.received() % frame_bytes_;
    if (stray != 0 && !options_.wants_stop()) warn_of_stray_bytes(observer, stream_.name(), stray);
    const Index partial = stream_.received() / frame_bytes_ % capture_;
    if (partial != 0 && !options_.wants_stop())
      warn_of_partial_capture(observer, stream_.name(), partial);
    if (choice_.samples && length_ < *choice_.samples) {
      observer.warn(fmt::format("{} ended after {} of the {} samples that were asked for.",
                                stream_.name(), length(), *choice_.samples));
    }
  }

 private:
  const RunOptions& options_;
  RecordChoice choice_;
  SampleType type_;
  Index channels_;
  Index capture_;  ///< Its samples, or 1 without captures.
  StoredForm form_;
  Index frame_bytes_;
  std::array<Index, 2> pick_;
  LiveStream stream_;
  std::atomic<Index> length_ = endless;
  Index first_held_ = 0;
};

}  // namespace

std::unique_ptr<RecordInput> open_live_record(const RecordChoice& choice,
                                              const RunOptions& options) {
  return std::make_unique<LiveInput>(choice, options);
}

}  // namespace halocorr
