#include "src/cli/stack_options.hpp"

#include "io/files/paths.hpp"
#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/cli/coherence_options.hpp"

namespace halocorr::cli {
namespace {

std::vector<Date> read_dates(const std::string& text, std::vector<std::string>& files) {
  if (lower_case(trim(text)) == "none") return {};
  std::vector<std::string> words = dates_or_indices_in(text);
  std::string place = Message::parameter("dates");
  if (text.starts_with('@') || is_present(text)) {
    place = files.emplace_back(text.substr(text.starts_with('@') ? 1 : 0));
    words.clear();
    const DateTable table = read_date_table(place);
    for (const auto& [number, line] : table.rows)
      words.insert(words.end(), line.begin(), line.end());
  }
  if (words.empty()) words = {""};
  std::vector<Date> dates;
  for (const std::string& word : words) {
    const auto date = parse_date(word);
    if (!date) {
      throw InputError(
          compose("{} '{}' is not understood. Give dates such as 20180813 or 2018-08-13.", place,
                  printable(word.substr(0, 100))));
    }
    dates.push_back(*date);
  }
  return dates;
}

}  // namespace

Option stack_operand() {
  return {"inputs", "SLC", "The images; @FILE stands for those that it lists", true, true};
}

Option dates_option() {
  return {"dates", "LIST", "A date for each input, with commas or as @FILE; or none"};
}

Option flatten_option() {
  return {"flatten", "RASTER", "A phase for each input, or none: repeated, or as @FILE", false,
          true};
}

Option wavelength_option() {
  return {"wavelength", "METRES", "The radar's, to be recorded if the inputs state none"};
}

Option extend_option(const std::string& what) {
  return {"extend", "EARLIER", "Add the new dates to " + what + ", which is left as it is"};
}

std::optional<std::string> read_pair_rule(const Arguments& arguments) {
  const auto rule = arguments.text("pairs");
  return rule && rule->starts_with('@') ? rule->substr(1) : rule;
}

GivenStack read_stack(const Arguments& arguments, std::vector<std::string>& lists) {
  const bool may_be_gone = arguments.has("extend");
  const auto listed = expand_image_lists(arguments.all("inputs"), lists, may_be_gone);
  std::vector<std::string> names(listed.size());
  std::ranges::transform(listed, names.begin(), &ListedImage::name);
  std::vector<RasterSource> images = read_sources(arguments, names);
  for (std::size_t i = 0; i < images.size(); ++i) images[i].header = listed[i].header;
  const auto phases = expand_lists(arguments.all("flatten"), lists, may_be_gone);
  // A file of several images may have a phase for each.
  for (const RasterSource& file : std::exchange(images, {})) {
    std::ranges::move(
        phases.size() > listed.size() && !may_be_gone ? images_in(file) : std::vector{file},
        std::back_inserter(images));
  }
  if (!phases.empty() && phases.size() != images.size()) {
    throw InputError(
        compose("`flatten` gives {} phases for {} inputs. Give one for each, in their order, "
                "with none for zero.",
                phases.size(), images.size()));
  }
  GivenStack stack;
  for (std::size_t i = 0; i < images.size(); ++i) {
    SlcSource& source = stack.images.emplace_back(images[i]);
    if (!phases.empty() && lower_case(phases[i]) != "none")
      source.phase = companion_of(images[i], phases[i]);
  }
  if (const auto dates = arguments.text("dates")) stack.dates = read_dates(*dates, lists);
  return stack;
}

}  // namespace halocorr::cli
