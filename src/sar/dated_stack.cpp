#include "src/sar/dated_stack.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "io/files/paths.hpp"
#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "src/sar/stack_dates.hpp"

namespace halocorr {
namespace {

/// The images of an earlier result, which are told by their names alone.
class KnownImages {
 public:
  explicit KnownImages(const ExtendedResult* earlier) {
    if (earlier == nullptr) return;
    const Attributes& attributes = earlier->result().attributes();
    const std::vector<std::string> names = find_texts(attributes, "inputs");
    const std::vector<std::string> bands = find_texts(attributes, "inputs_band");
    if (names.size() != earlier->dates().size())
      earlier->result().refuse_damaged("the attribute inputs");
    for (std::size_t i = 0; i < names.size(); ++i) {
      // A file of several dates may have gained more.
      const bool is_alone = i >= bands.size() || bands[i] == "none";
      names_[earlier->dates()[i]] = is_alone ? names[i] : "";
    }
  }

  /// Absent unless the image is one of them. It may have been moved, or be gone.
  [[nodiscard]] std::optional<Date> date_of(const std::string& image) const {
    if (names_.empty()) return std::nullopt;
    for (const auto& [date, name] : names_) {
      if (name == image || name.starts_with(image + ":")) return date;
    }
    const std::optional<Date> date = date_in_path(image, true);
    const auto known = date ? names_.find(*date) : names_.end();
    if (known == names_.end()) return std::nullopt;
    const std::filesystem::path file = split_raster_name(image).file;
    const std::filesystem::path then = split_raster_name(known->second).file;
    const bool is_gone = !is_present(file) && !find_beside(file, ".vrt") && !is_gdal_name(image);
    return is_gone || file.filename() == then.filename() ? date : std::nullopt;
  }

  [[nodiscard]] bool has(Date date) const { return names_.contains(date); }

 private:
  std::map<Date, std::string> names_;
};

/// The date of an image that is opened alone, and so cannot be told from others by its header.
Date own_date(const RasterInfo& image, const KnownImages& known) {
  const std::optional<Date> named = date_in_path(image.name, true);
  std::optional<Date> date = image.radar.date ? image.radar.date : named;
  // Some processors copy the reference's header for every image that they have coregistered.
  if (date && named && image.bands == 1 && known.has(*date)) date = named;
  if (!date) throw InputError(compose("{} has no date. Give `dates`.", image.name));
  return *date;
}

Attributes image_attributes(const SlcInputs& inputs) {
  Attributes attributes = listed_attributes("inputs", inputs.images());
  std::vector<const RasterInfo*> phases(inputs.size());
  for (Index i = 0; i < inputs.size(); ++i) phases[i] = inputs.phase(i);
  append(attributes, listed_attributes("flatten", phases));
  return attributes;
}

}  // namespace

std::vector<SlcSource> single_images(const std::vector<SlcSource>& sources,
                                     const ExtendedResult* earlier) {
  const KnownImages known(earlier);
  std::vector<SlcSource> singles;
  for (const SlcSource& source : sources) {
    const bool stays_shut = source.is_absent || known.date_of(source.image.name);
    const std::vector images = stays_shut ? std::vector{source.image} : images_in(source.image);
    std::vector phases(images.size(), source.phase);
    if (images.size() > 1 && source.phase) {
      RasterSource phase = *source.phase;
      const Index bands = open_raster(phase, SampleKind::any)->info().bands;
      if (bands != std::ssize(images)) {
        throw InputError(compose("`flatten` {} has {} planes, and {} has {} images.", phase.name,
                                 bands, source.image.name, images.size()));
      }
      for (Index i = 0; i < bands; ++i) phases[i].emplace(phase).band = i + 1;
    }
    for (std::size_t i = 0; i < images.size(); ++i)
      singles.push_back({images[i], phases[i], source.is_absent});
  }
  return singles;
}

std::map<Date, SlcSource> images_by_date(const StackImages& stack, const ExtendedResult* earlier,
                                         Observer& observer) {
  const auto& [images, given] = stack;
  check_date_count(std::ssize(images), given);
  const KnownImages known(earlier);
  std::map<Date, SlcSource> dated;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const RasterSource& image = images[i].image;
    if (given && given->empty())
      throw InputError(compose("`dates` none leaves no way to match the images by their dates."));
    std::optional<Date> date = given ? std::optional(given->at(i)) : known.date_of(image.name);
    if (!date) {
      const ReaderPointer opened = open_raster(image, SampleKind::complex);
      date = own_date(opened->info(), known);
      if (date == opened->info().radar.date) warn_of_other_date_in_name(opened->info(), observer);
    }
    if (const auto [first, is_new] = dated.emplace(*date, images[i]); !is_new) {
      throw InputError(
          compose("the date {} occurs twice, for {} and {}. Leave one out, or give `dates`.",
                  to_string(*date), first->second.image.name, image.name));
    }
  }
  return dated;
}

DatedStack::DatedStack(const std::string& command, StackImages stack, const std::string& extend,
                       const CoherenceOptions& options, Observer& observer)
    : options_(options) {
  if (!extend.empty()) earlier_.emplace(extend, command);
  if (std::ssize(stack.images) <= max_dates)
    stack.images = single_images(stack.images, earlier_ ? &*earlier_ : nullptr);
  if (earlier_) {
    join_earlier(*earlier_, stack, observer);
    return;
  }
  check_stack_size(std::ssize(stack.images));
  check_date_count(std::ssize(stack.images), stack.dates);
  SlcInputs& inputs = inputs_.emplace(stack.images, options, observer);
  dates_ = sort_by_date(inputs, stack.dates, observer);
  listed_.resize(inputs.size());
  for (const Index place : inputs.order()) {
    listed_[place] = size();
    sources_.push_back(stack.images[place]);
  }
}

void DatedStack::join_earlier(const ExtendedResult& earlier, const StackImages& stack,
                              Observer& observer) {
  std::map<Date, SlcSource> dated = images_by_date(stack, &earlier, observer);
  const Date last = earlier.dates().back();
  for (const auto& [date, source] : dated) {
    if (date > last || std::ranges::binary_search(earlier.dates(), date)) continue;
    throw InputError(
        compose("{} is of {}, which is earlier than {}, the last date of {}. `extend` adds only "
                "later dates.",
                source.image.name, to_string(date), to_string(last), earlier.path()));
  }
  if (dated.empty() || dated.rbegin()->first <= last) {
    throw InputError(
        compose("no image is later than {}, the last date of {}, so `extend` has "
                "nothing to add.",
                to_string(last), earlier.path()));
  }
  const std::size_t listed = dated.size();
  const std::vector<std::string> names = find_texts(earlier.result().attributes(), "inputs");
  for (std::size_t i = 0; i < names.size(); ++i)
    dated.try_emplace(earlier.dates()[i], SlcSource{.image = {names[i]}, .is_absent = true});
  for (const auto& [date, source] : dated) {
    dates_.push_back(date);
    sources_.push_back(source);
  }
  check_stack_size(size());
  for (std::size_t i = 0; listed == dated.size() && i < listed; ++i) {
    const auto is_same = [&](const SlcSource& each) {
      const RasterSource& image = stack.images[i].image;
      return each.image.name == image.name && each.image.band == image.band;
    };
    listed_.push_back(std::ranges::find_if(sources_, is_same) - sources_.begin());
  }
}

std::vector<Pair> DatedStack::pairs(const std::string& rule, std::optional<double> max_days,
                                    Observer& observer) const {
  return choose_pairs(rule, size(), dates_, max_days, observer, listed_);
}

const SlcInputs& DatedStack::open(const std::vector<bool>& needed, Observer& observer) {
  if (inputs_) return *inputs_;
  if (!earlier_) throw std::logic_error("a stack that extends nothing is opened as it is made");
  const std::vector<std::string> names = find_texts(earlier_->result().attributes(), "inputs");
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < names.size(); ++i) {
    SlcSource& source = sources_[i];
    if (needed[i] && source.is_absent && names[i] != no_image)
      missing.push_back(fmt::format("{} ({})", to_string(dates_[i]), names[i]));
    if (needed[i]) continue;
    if (!source.is_absent && names[i] == no_image) {
      observer.warn(compose("{} is not used, because {} has completed its date without it.",
                            source.image.name, earlier_->path()));
    }
    source = {.image = {names[i]}, .is_absent = true};
  }
  if (!missing.empty()) {
    throw InputError(compose("to extend {}, the inputs must also have the image{} of {}.",
                             earlier_->path(), missing.size() == 1 ? "" : "s",
                             fmt::format("{}", fmt::join(missing, ", "))));
  }
  const SlcInputs& inputs = inputs_.emplace(sources_, options_, observer, earlier_->sample_area());
  check_new_images(*earlier_, inputs);
  return inputs;
}

void DatedStack::check_new_images(const ExtendedResult& earlier, const SlcInputs& inputs) const {
  const Attributes& then = earlier.result().attributes();
  const std::vector<std::string> phases = find_texts(then, "flatten");
  const auto is_given = [](const std::string& name) { return name != no_image; };
  const std::vector<std::string> names = find_texts(then, "inputs");
  const auto last = std::ranges::find_if(names.rbegin(), names.rend(), is_given);
  const std::filesystem::path channel =
      last == names.rend() ? "" : last->substr(last->rfind(':') + 1);
  bool has_phase = false;
  for (Index i = 0; i < size(); ++i) {
    if (is_absent(i)) continue;
    const RasterInfo& image = inputs.image(i);
    has_phase = has_phase || inputs.phase(i) != nullptr;
    const bool had_phase = i < std::ssize(phases) && is_given(phases[i]);
    const bool is_old = i < std::ssize(names) && is_given(names[i]);
    if (is_old ? had_phase != (inputs.phase(i) != nullptr)
               : i + 1 == size() && !phases.empty() && !has_phase) {
      throw InputError(compose("`flatten` is not given for {} as it was for the images of {}.",
                               image.name, earlier.path()));
    }
    const std::filesystem::path own = image.name.substr(image.name.rfind(':') + 1);
    if ((image.format == "opera" || image.format == "nisar") && own != channel &&
        own.parent_path().parent_path() == channel.parent_path().parent_path()) {
      throw InputError(
          compose("{} was made from {}, and not {}. Give `polarization` and "
                  "`frequency` as before.",
                  earlier.path(), channel.string(), own.string()));
    }
  }
}

Attributes DatedStack::attributes(const SlcInputs& inputs) const {
  Attributes attributes = image_attributes(inputs);
  for (const auto& [name, value] : earlier_ ? earlier_->result().attributes() : Attributes()) {
    const auto* const old = std::get_if<std::vector<std::string>>(&value);
    if (old == nullptr || (!name.starts_with("inputs") && !name.starts_with("flatten"))) continue;
    std::vector<std::string> merged = find_texts(attributes, name);
    merged.resize(size(), no_image);
    for (Index i = 0; i < std::min(std::ssize(*old), size()); ++i) {
      if (is_absent(i)) merged[i] = (*old)[i];
    }
    std::erase_if(attributes, [&](const auto& each) { return each.first == name; });
    attributes.emplace_back(name, merged);
  }
  return attributes;
}

}  // namespace halocorr
