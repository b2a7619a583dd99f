#include <fmt/format.h>

#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "src/correlate/record_input.hpp"

namespace halocorr {
namespace {

/// The files of each of one or two records.
std::vector<std::vector<std::string>> parts_of(const RecordChoice& choice,
                                               std::vector<std::string>& lists) {
  std::vector<std::string> names = choice.names;
  if (choice.join) {
    std::ranges::sort(names, precedes_naturally);
    return {expand_lists(names, lists)};
  }
  if (names.size() > 2) {
    throw InputError(
        compose("{} files are named, but the channels come from one or two. If they follow one "
                "another in time, add `join`.",
                names.size()));
  }
  std::vector<std::vector<std::string>> records(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) records[i] = expand_lists({names[i]}, lists);
  return records;
}

StoredForm form_of(const RecordFile& file) {
  return {file.info().encoding, file.channels(), file.planar,
          file.has_planar_captures ? file.capture_samples : 0};
}

/// Parts of at most `most` samples that follow one another as the samples of the box do.
std::vector<Box> cut_in_order(Box box, Index most) {
  std::vector<Box> parts;
  const Index rows = std::max<Index>(1, most / std::max<Index>(1, box.cols.size()));
  for (Index i = 0; i < ceil_div(box.rows.size(), rows); ++i) {
    for (Index j = 0; j < ceil_div(box.cols.size(), most); ++j)
      parts.push_back({box.rows.piece(i, rows), box.cols.piece(j, most)});
  }
  return parts;
}

class FileInput final : public RecordInput {
 public:
  FileInput(const RecordChoice& choice, Observer& observer) : start_(choice.start) {
    parts_ = parts_of(choice, lists_);
    for (const std::vector<std::string>& names : parts_) {
      files_.push_back(open_joined_record(names, choice.options, observer));
    }
    check_descriptions(choice.options);
    check_whole_captures(choice, files_[0].capture_samples);
    const Index first = files_.front().channels();
    pick_ = files_.size() == 1
                ? picked_channels(choice, {0, 1}, first)
                : picked_channels(choice, {0, first}, first + files_.back().channels());
    choose_length(choice);
    if (const Index capture = files_[0].capture_samples; capture > 0 && length_ % capture != 0) {
      if (length_ < capture) {
        throw InputError(
            compose("`capture-samples` {} is more than the {} samples of {}. Give the samples of "
                    "one channel in a capture.",
                    capture, length_, files_[0].info().name));
      }
      warn_of_partial_capture(observer, files_[0].info().name, length_ % capture);
      length_ = round_down(length_, capture);
    }
    if (files_.size() == 2 && first > 1 && !choice.pick) {
      observer.note(
          compose("A is the first channel of {}, and B the first of {}. If the two files follow "
                  "one another in time, add `join`.",
                  files_[0].info().name, files_[1].info().name));
    }
  }

  [[nodiscard]] Facts facts() const override {
    Facts facts{.name = files_[0].info().name,
                .attributes = {{"pick", std::vector{pick_[0], pick_[1]}}, {"start", start_}},
                .capture_samples = files_[0].capture_samples,
                .lists = lists_};
    for (const RecordFile& file : files_) {
      const RasterInfo& info = file.info();
      const std::string role = &file == files_.data() ? "record" : "record_b";
      append(facts.attributes, {{role, info.name},
                                {role + "_dtype", std::string(name_of(info.encoding.type))},
                                {role + "_channels", file.channels()},
                                {role + "_offset", info.header_bytes}});
      if (const auto& parts = parts_[&file - files_.data()]; parts.size() > 1)
        facts.attributes.emplace_back(role + "_parts", parts);
      if (file.has_planar_captures) facts.attributes.emplace_back(role + "_layout", "planar");
      std::ranges::copy(info.files, std::back_inserter(facts.files));
      if (file.sample_rate) facts.sample_rate = file.sample_rate;
    }
    return facts;
  }

  [[nodiscard]] Index length() const override { return length_; }

  [[nodiscard]] Index bytes_read() const override {
    return sum_over_files([](const RecordFile& file) { return file.reader->bytes_read(); });
  }

  [[nodiscard]] std::array<SampleType, 2> types() const override {
    return {files_[file_of(pick_[0])].info().encoding.type,
            files_[file_of(pick_[1])].info().encoding.type};
  }

  [[nodiscard]] Index samples_read_together() const override {
    return std::max(form_of(files_.front()).planar_capture, form_of(files_.back()).planar_capture);
  }

  [[nodiscard]] std::vector<Index> buffer_bytes(Index samples) const override {
    std::vector<Index> sizes(files_.size());
    std::ranges::transform(files_, sizes.begin(), [&](const RecordFile& file) {
      return form_of(file).buffer_bytes(samples);
    });
    return sizes;
  }

  [[nodiscard]] Index working_bytes(Index samples, int threads) const override {
    return sum_over_files([&](const RecordFile& file) {
      return file.reader->working_bytes(box_of(file, {0, samples}).shape(), threads);
    });
  }

  void drop_caches() override {
    for (const RecordFile& file : files_) file.reader->drop_cache();
  }

  Jobs read(Range samples, const std::vector<Bytes>& buffers) override {
    Jobs jobs;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      std::ranges::move(files_[i].reader->read(box_of(files_[i], samples), buffers.at(i)),
                        std::back_inserter(jobs));
    }
    return jobs;
  }

  /// Not with planar captures, of which a few samples cost a whole one.
  [[nodiscard]] bool reads_in_pieces() const override {
    return samples_read_together() == 0 && std::ranges::all_of(files_, [](const RecordFile& file) {
             return file.reader->reads_in_pieces();
           });
  }

  [[nodiscard]] std::vector<InputPiece> pieces(Range samples, Index most_bytes) const override {
    std::vector<InputPiece> all;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      RasterReader& reader = *files_[i].reader;
      const Index size = size_of(reader.info().encoding.type);
      Index next = 0;
      for (const Box part : cut_in_order(box_of(files_[i], samples), most_bytes / size)) {
        const Range bytes = Range{0, part.shape().count() * size}.shifted(next);
        all.push_back({i, bytes, [&reader, part](Bytes to) {
                         for (const Job& job : reader.read(part, to)) job();
                       }});
        next = bytes.end;
      }
    }
    return all;
  }

  [[nodiscard]] Channels view(Range samples, const std::vector<Bytes>& buffers) const override {
    const auto channel = [&](Index number) {
      const std::size_t which = file_of(number);
      return form_of(files_[which])
          .view(number - (which == 0 ? 0 : files_[0].channels()), samples, buffers.at(which));
    };
    return {channel(pick_[0]), channel(pick_[1])};
  }

  [[nodiscard]] bool is_stored_as_pairs() const override {
    return form_of(files_[0]).holds_pairs(pick_);
  }

 private:
  template <typename Measure>
  [[nodiscard]] Index sum_over_files(const Measure& measure) const {
    return measure(files_.front()) + (files_.size() > 1 ? measure(files_.back()) : 0);
  }

  [[nodiscard]] std::size_t file_of(Index channel) const {
    return channel < files_[0].channels() ? 0 : 1;
  }

  [[nodiscard]] Box box_of(const RecordFile& file, Range wanted) const {
    const Range samples = form_of(file).around(wanted);
    const Range channels{0, file.channels()};
    return file.planar ? Box{channels, samples.shifted(start_)}
                       : Box{samples.shifted(start_), channels};
  }

  void check_descriptions(const RecordOptions& options) const {
    const RecordFile& a = files_.front();
    const RecordFile& b = files_.back();
    const bool any_headerless = a.info().format == "headerless" || b.info().format == "headerless";
    const SampleType type = a.info().encoding.type;
    if (!any_headerless && (options.type.value_or(type) != type ||
                            options.channels.value_or(a.channels()) != a.channels())) {
      throw InputError(
          compose("{} says that it has {} channel{} of {}. Leave out `dtype` and `channels`.",
                  a.info().name, a.channels(), a.channels() == 1 ? "" : "s", name_of(type)));
    }
    if (files_.size() == 1) return;
    if (!options.channels && any_headerless) {
      throw InputError(compose(
          "two headerless files can be read in two ways. If they follow one another in time, "
          "add `join`. If they were recorded side by side, give `channels` with the count in "
          "each: 1, or 2 where each board wrote two."));
    }
    if (a.capture_samples != b.capture_samples) {
      throw InputError(compose(
          "{} has captures of {} samples, but {} of {}. Give records of one `capture-samples`.",
          a.info().name, a.capture_samples, b.info().name, b.capture_samples));
    }
    if (a.sample_rate && b.sample_rate && a.sample_rate != b.sample_rate) {
      throw InputError(
          fmt::format("{} is sampled at {} Hz, but {} at {} Hz. Give records of one rate.",
                      a.info().name, *a.sample_rate, b.info().name, *b.sample_rate));
    }
  }

  void choose_length(const RecordChoice& choice) {
    const RecordFile& first = files_[0];
    length_ = choice.samples.value_or(std::max<Index>(1, first.samples() - start_));
    for (const RecordFile& file : files_) {
      if (!choice.samples && file.samples() != first.samples()) {
        throw InputError(compose(
            "{} has {} samples a channel, but {} has {}. To use unequal lengths, give `samples`.",
            first.info().name, first.samples(), file.info().name, file.samples()));
      }
      if (length_ > file.samples() - start_) {
        throw InputError(
            compose("{} has {} samples a channel, too few for `start` {}{}. Ask for less.",
                    file.info().name, file.samples(), start_,
                    choice.samples ? compose(" `samples` {}", length_).marked() : ""));
      }
    }
  }

  std::vector<std::string> lists_;
  std::vector<std::vector<std::string>>
      parts_;  ///< The names that each of the files is joined from.
  std::vector<RecordFile> files_;
  std::array<Index, 2> pick_{};
  Index start_;
  Index length_ = 0;
};

}  // namespace

std::unique_ptr<RecordInput> open_record_files(const RecordChoice& choice, Observer& observer) {
  return std::make_unique<FileInput>(choice, observer);
}

}  // namespace halocorr
