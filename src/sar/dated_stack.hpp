#pragma once

#include <map>

#include "src/sar/extended_result.hpp"
#include "src/sar/slc_inputs.hpp"

namespace halocorr {

/// The name that results record for a date without an image.
inline constexpr const char* no_image = "none";

/// How the commands on stacks are given their images.
struct StackImages {
  std::vector<SlcSource> images;
  std::optional<std::vector<Date>> dates;  ///< As in `StackRequest`.
};

/// Puts the images of each file that holds several in its place. A file that is gone, or that is an
/// image of `earlier`, is not opened.
std::vector<SlcSource> single_images(const std::vector<SlcSource>& sources,
                                     const ExtendedResult* earlier);

/// Finds the date of each of the single images. Those of `earlier` are known by their names, and
/// are not opened.
std::map<Date, SlcSource> images_by_date(const StackImages& stack, const ExtendedResult* earlier,
                                         Observer& observer);

/// The images of a stack in the order of their dates, with those of a result that it extends.
class DatedStack {
 public:
  /// `extend` is empty, or names a result of `command`.
  DatedStack(const std::string& command, StackImages stack, const std::string& extend,
             const CoherenceOptions& options, Observer& observer);

  [[nodiscard]] Index size() const { return std::ssize(sources_); }
  [[nodiscard]] const std::vector<Date>& dates() const { return dates_; }  ///< Empty if unknown.
  [[nodiscard]] const std::optional<ExtendedResult>& earlier() const { return earlier_; }
  [[nodiscard]] bool is_absent(Index index) const { return sources_.at(index).is_absent; }

  /// What `choose_pairs` gives for these images.
  [[nodiscard]] std::vector<Pair> pairs(const std::string& rule, std::optional<double> max_days,
                                        Observer& observer) const;

  /// Of the earlier result's images it opens only those that are `needed`, and refuses to do
  /// without one.
  const SlcInputs& open(const std::vector<bool>& needed, Observer& observer);

  /// The images and their phases, and how they were read. `inputs` is what `open` has returned.
  [[nodiscard]] Attributes attributes(const SlcInputs& inputs) const;

 private:
  void join_earlier(const ExtendedResult& earlier, const StackImages& stack, Observer& observer);
  void check_new_images(const ExtendedResult& earlier, const SlcInputs& inputs) const;

  CoherenceOptions options_;
  std::optional<ExtendedResult> earlier_;
  std::vector<SlcSource> sources_;  ///< In the order of the dates.
  std::vector<Date> dates_;
  std::vector<Index> listed_;  ///< The index of each image as it was listed, if all were.
  std::optional<SlcInputs> inputs_;
};

}  // namespace halocorr
