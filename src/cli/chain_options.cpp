#include "src/cli/chain_options.hpp"

#include <fmt/ranges.h>

#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/cli/coherence_options.hpp"
#include "src/cli/stack_options.hpp"

namespace halocorr::cli {
namespace {

template <typename Enum>
Enum read_choice(const Arguments& arguments, const std::string& option,
                 std::span<const std::string_view> names, Enum otherwise) {
  const auto text = arguments.text(option);
  if (!text) return otherwise;
  const auto found = std::ranges::find(names, lower_case(trim(*text)));
  if (found == names.end())
    refuse_value(option, *text, fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<Enum>(found - names.begin());
}

LinkParameters read_link_parameters(const Arguments& arguments, const LinkParameters& usual) {
  return {arguments.shape("window").value_or(usual.window),
          arguments.shape("stride").value_or(usual.stride),
          read_choice(arguments, "neighbours", neighbours_names, usual.neighbours),
          arguments.number("alpha").value_or(usual.alpha),
          read_choice(arguments, "estimator", estimator_names, usual.estimator),
          arguments.count("ministack").value_or(usual.ministack),
          arguments.count("compressed").value_or(usual.compressed),
          arguments.number("ps-threshold").value_or(usual.ps_threshold)};
}

}  // namespace

Options link_options(const std::string& stride, const std::string& extended) {
  return with_area_options(
      {{"window", "RxC", "Samples among which neighbours are sought, odd, to 63 (default 15x29)"},
       {"stride", "RxC", "Samples in each cell of the output (default " + stride + ")"},
       {"neighbours", "RULE", "similar (default) in mean power, or all"},
       {"alpha", "A", "Chance that a similar sample is rejected (default 0.001)"},
       {"estimator", "NAME", "weighted (default), emi or evd"},
       {"ministack", "M", "Dates that are linked together (default 15)"},
       {"compressed", "K", "Earlier ministacks that join each one (default 5)"},
       {"ps-threshold", "D",
        "Amplitude dispersion of persistent scatterers (default 0.2; 0: none)"},
       wavelength_option(),
       dates_option(),
       flatten_option(),
       {"keep-state", "", "Store what a later run needs to add dates with --extend"},
       extend_option(extended)});
}

LinkRequest read_link_request(const Arguments& arguments, const LinkParameters& usual,
                              std::vector<std::string>& lists) {
  const auto [images, dates] = read_stack(arguments, lists);
  const Area area = read_area(arguments, images.empty() ? RasterSource{} : images[0].image);
  return {images,
          dates,
          area.masks,
          area.exclusions,
          area.region,
          read_link_parameters(arguments, usual),
          arguments.number("wavelength"),
          arguments.output("quicklook"),
          area.choice,
          arguments.flag("keep-state"),
          arguments.text("extend").value_or("")};
}

Options with_pair_options(Options own) {
  own.insert(
      own.end(),
      {{"pairs", "RULE", "Of linked dates: sequential:N (default 3), reference:K, all, or a file"},
       {"max-days", "D", "Drop those pairs that span more days"},
       {"nlooks", "L", "Looks in a cell (default: the input's, or 1 after linking)"}});
  return own;
}

Options with_series_options(Options own) {
  own.insert(
      own.end(),
      {{"reference", "ROW,COL", "The cell that stands still (default: one is chosen)"},
       {"reference-xy", "X,Y", "The same, in the map's coordinates"},
       {"no-repair", "", "Leave errors of whole cycles in the pairs"},
       {"min-coherence", "G", "Of a reliable cell (default 0.6 if temporal, else 0.3)"},
       {"min-network-coherence", "G", "Likewise (default 0.7)"},
       {"label-share", "F", "It has the reference's label in more of the pairs (default 0.5)"}});
  return own;
}

TimeSeriesOptions read_series_options(Arguments arguments) {
  arguments.give_way("reference", {"reference-xy"});
  arguments.give_way("reference-xy", {"reference"});
  TimeSeriesOptions options{.repair = !arguments.flag("no-repair"),
                            .least_coherence = arguments.number("min-coherence")};
  if (const auto cell = arguments.text("reference"))
    options.reference = parse_cell("reference", *cell);
  if (const auto xy = arguments.numbers("reference-xy", "X,Y"); !xy.empty())
    options.reference_xy = {xy[0], xy[1]};
  options.least_network_coherence =
      arguments.number("min-network-coherence").value_or(options.least_network_coherence);
  options.label_share = arguments.number("label-share").value_or(options.label_share);
  return options;
}

}  // namespace halocorr::cli
