#include "src/cli/coherence_options.hpp"

#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr::cli {
namespace {

CoherenceParameters read_parameters(const Arguments& arguments) {
  CoherenceParameters parameters;
  parameters.looks = arguments.shape("looks").value_or(parameters.looks);
  if (parameters.looks != Shape{1, 1}) parameters.window = {1, 1};
  parameters.window = arguments.shape("window").value_or(parameters.window);
  parameters.min_valid = arguments.number("min-valid").value_or(parameters.min_valid);
  parameters.remove_fringes = arguments.flag("remove-fringes");
  return parameters;
}

LayerChoice read_layers(const Arguments& arguments) {
  if (!arguments.has("layers")) return {};
  LayerChoice layers{.coherence = false};
  for (const std::string& name : arguments.list("layers")) {
    if (name == "coherence") {
      layers.coherence = true;
    } else if (name == "interferogram") {
      layers.interferogram = true;
    } else if (name == "amplitude") {
      layers.amplitude = true;
    } else if (name == "dispersion") {
      layers.dispersion = true;
    } else {
      refuse_value(
          "layers", name,
          "any of coherence, interferogram, amplitude and a stack's dispersion, with commas");
    }
  }
  return layers;
}

}  // namespace

Options with_map_options(Options own) {
  own.insert(
      own.end(),
      {{"extent", "intersection|union", "Of inputs on a map: what all cover (default), or any"},
       {"bounds", "W,S,E,N", "Crop inputs on a map to these coordinates"},
       {"bounds-lonlat", "W,S,E,N", "The same in degrees of longitude and latitude"}});
  return own;
}

AreaChoice read_area_choice(Arguments arguments) {
  arguments.give_way("bounds", {"bounds-lonlat"});
  arguments.give_way("bounds-lonlat", {"bounds"});
  const std::string extent = lower_case(trim(arguments.text("extent").value_or("intersection")));
  if (extent != "union" && extent != "intersection")
    refuse_value("extent", extent, "intersection or union");
  AreaChoice choice{.is_union = extent == "union", .in_degrees = arguments.has("bounds-lonlat")};
  if (choice.in_degrees && arguments.has("bounds"))
    throw InputError(compose("`bounds` and `bounds-lonlat` both crop the inputs. Give one."));
  const std::vector<double> sides =
      arguments.numbers(choice.in_degrees ? "bounds-lonlat" : "bounds", "W,S,E,N");
  if (!sides.empty()) choice.bounds = {sides[0], sides[1], sides[2], sides[3]};
  return choice;
}

Options with_area_options(Options own) {
  own.insert(
      own.end(),
      {{"mask", "RASTER", "Zero or NaN excludes a sample (repeatable)", false, true},
       {"exclude", "RASTER", "Any value but zero excludes a sample (repeatable)", false, true},
       {"region", "R0:R1,C0:C1", "Crop the inputs to this half-open box"}});
  return with_map_options(own);
}

Area read_area(const Arguments& arguments, const RasterSource& first) {
  Area area{.choice = read_area_choice(arguments)};
  for (const std::string& name : arguments.all("mask"))
    area.masks.push_back(companion_of(first, name));
  for (const std::string& name : arguments.all("exclude"))
    area.exclusions.push_back(companion_of(first, name));
  if (const auto region = arguments.text("region")) area.region = parse_box("region", *region);
  return area;
}

Options with_coherence_options(Options own) {
  own.insert(
      own.end(),
      {{"looks", "RxC", "Samples in each cell of the output (default 1x1)"},
       {"window", "RxC", "Sliding window of cells, 1 to 255 (default 5x5, or 1x1 with looks)"},
       {"min-valid", "F", "A cell with a smaller fraction of samples is void (default 0.5)"},
       {"remove-fringes", "", "Estimate the local fringes, and take them out of the coherence"}});
  own = with_area_options(own);
  own.push_back({"quicklook", "FILE.png", "Draw a reduced picture of the coherence and the phase"});
  return with_run_options({"output", "FILE", "The HDF5 result (required)", true},
                          with_stop_options(with_raster_options(own)));
}

CoherenceOptions read_coherence_options(const Arguments& arguments, const RasterSource& first) {
  const Area area = read_area(arguments, first);
  return {.region = area.region,
          .parameters = read_parameters(arguments),
          .layers = read_layers(arguments),
          .quicklook = arguments.output("quicklook"),
          .more_masks = area.masks,
          .exclusions = area.exclusions,
          .area = area.choice};
}

RasterSource companion_of(const RasterSource& image, const std::string& name) {
  return {name,
          {.big_endian = image.headerless.big_endian, .offset = image.headerless.offset},
          image.band};
}

}  // namespace halocorr::cli
