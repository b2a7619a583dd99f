#include "src/sar/frame.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <numeric>
#include <set>

#include "runtime/compose.hpp"
#include "src/sar/burst_names.hpp"
#include "src/sar/dated_stack.hpp"
#include "src/sar/stack_dates.hpp"

namespace halocorr {
namespace {

struct Burst {
  StackImages given;
  std::optional<ExtendedResult> earlier;
  std::map<Date, SlcSource> images;
};

using Bursts = std::map<std::string, Burst>;

/// Empty unless the images, or the earlier run, are of several bursts.
Bursts group_by_burst(const LinkRequest& request) {
  Bursts bursts;
  const std::string linked = request.extend + "/linked.nc";
  const auto frame =
      request.extend.empty() ? std::nullopt : EarlierResult::open({linked}, {"link"});
  if (frame && find_text(frame->attributes(), "command") == "mosaic") {
    for (const std::string& part : find_texts(frame->attributes(), "inputs")) {
      const std::string name = burst_in_name(part);
      bursts[name].earlier.emplace(request.extend + "/" + LinkStep{name}.file(), "link");
    }
  }
  const bool extends_frame = !bursts.empty();
  for (const SlcSource& source : request.images)
    bursts[burst_in_name(source.image.name)].given.images.push_back(source);
  if (!extends_frame && bursts.size() - bursts.count("") < 2) return {};
  if (bursts.contains("")) {
    const std::vector<SlcSource>& images = bursts[""].given.images;
    throw InputError(
        compose("{} has no burst in its name, such as T087-185683-IW2, which every "
                "image of a frame needs.",
                images.at(0).image.name));
  }
  check_date_count(std::ssize(request.images), request.dates);
  for (std::size_t i = 0; request.dates && i < request.dates->size(); ++i) {
    auto& dates = bursts[burst_in_name(request.images[i].image.name)].given.dates;
    (dates ? *dates : dates.emplace()).push_back((*request.dates)[i]);
  }
  return bursts;
}

/// What the images of a burst have in common, before any bounds.
MapArea area_of_burst(const std::string& name, const Burst& burst, bool is_union) {
  std::optional<MapArea> area;
  if (burst.earlier) {
    if (const auto own = burst.earlier->sample_area()) area = own->area;
  } else {
    Observer silent;
    std::vector<SlcSource> images;
    images.reserve(burst.images.size());
    for (const auto& [date, source] : burst.images) images.push_back({source.image});
    area = area_of(SlcInputs(images, {.area = {is_union}}, silent).image(0));
  }
  if (!area) throw InputError(compose("the images of the burst {} do not lie on a map.", name));
  return *area;
}

/// For each burst, the samples that fill whole cells of the frame. Empty for one outside the
/// bounds.
std::vector<Box> regions_of(const Bursts& bursts, const LinkRequest& request) {
  std::vector<NamedArea> areas;
  for (const auto& [name, burst] : bursts)
    areas.push_back({"the burst " + name, area_of_burst(name, burst, request.area.is_union)});
  std::vector<Box> places = places_on_one_lattice(areas, "A frame needs bursts on one grid.");
  const Box frame = crop_to_bounds(
      areas[0].area.grid, std::accumulate(places.begin(), places.end(), places[0], box_around),
      request.area);
  const Shape stride = request.parameters.stride;
  for (Box& place : places) {
    const auto [rows, cols] = seen_from(frame, common_part(place, frame));
    const Box aligned{{round_up(rows.begin, stride.rows), rows.end},
                      {round_up(cols.begin, stride.cols), cols.end}};
    const bool has_cell = aligned.rows.size() >= stride.rows && aligned.cols.size() >= stride.cols;
    place = has_cell ? seen_from(seen_from(frame, place), aligned) : Box{};
  }
  return places;
}

void check_suits_frame(const LinkRequest& request) {
  validate(request.parameters, request.parameters.ministack, request.parameters.stride);
  if (request.region) {
    throw InputError(
        compose("`region` counts the samples of one burst, and these are several. Give `bounds`."));
  }
  if (request.dates && request.dates->empty())
    throw InputError(compose("`dates` none leaves no way to match the images of the bursts."));
  for (const auto& masks : {request.masks, request.exclusions}) {
    for (const RasterSource& mask : masks) {
      if (open_raster(mask, SampleKind::real)->info().georeferencing) continue;
      throw InputError(mask.name + " does not lie on a map, which the mask of a frame must.");
    }
  }
}

/// The burst's images, and an absent one for each new date of the frame that it lacks.
LinkRequest request_for(const std::string& name, const Burst& burst, const std::set<Date>& dates,
                        LinkRequest request, Observer& observer) {
  request.images.clear();
  std::vector<Date>& own = request.dates.emplace();
  std::vector<std::string> lacking;
  for (const Date date : dates) {
    const auto image = burst.images.find(date);
    if (image != burst.images.end()) {
      request.images.push_back(image->second);
    } else if (burst.earlier && date <= burst.earlier->dates().back()) {
      continue;
    } else {
      request.images.push_back({.image = {no_image}, .is_absent = true});
      lacking.push_back(to_string(date));
    }
    own.push_back(date);
  }
  if (!lacking.empty()) {
    observer.warn(compose(
        "the burst {} has no image of {}. There its displacement is NaN on {}, and its velocity "
        "comes from the other dates. A strong atmosphere then leaves a step in the velocity at its "
        "edge, and beyond the gap the cycles are a guess. To be safe, leave {} out of all bursts.",
        name, fmt::format("{}", fmt::join(lacking, ", ")),
        lacking.size() == 1 ? "that date" : "those dates", lacking.size() == 1 ? "it" : "them"));
  }
  return request;
}

std::vector<LinkStep> steps_of_frame(Bursts& bursts, const LinkRequest& request,
                                     Observer& observer) {
  std::vector<LinkStep> steps;
  check_suits_frame(request);
  std::set<Date> dates;
  for (auto& [name, burst] : bursts) {
    burst.images = images_by_date(burst.given, burst.earlier ? &*burst.earlier : nullptr, observer);
    for (const auto& [date, source] : burst.images) dates.insert(date);
  }
  const std::vector<Box> regions = regions_of(bursts, request);
  for (auto region = regions.begin(); const auto& [name, burst] : bursts) {
    if (is_empty(*region++)) {
      observer.note(
          compose("using the other bursts, because {} has no cell within the bounds.", name));
      continue;
    }
    if (!request.extend.empty() && !burst.earlier) {
      throw InputError(
          compose("{} has no burst {}. `extend` adds dates, and no bursts.", request.extend, name));
    }
    LinkRequest& own =
        steps.emplace_back(LinkStep{name, request_for(name, burst, dates, request, observer)})
            .request;
    own.region = region[-1];
    own.area.bounds.reset();
  }
  if (steps.empty()) throw InputError("no burst has a whole cell within the bounds.");
  return steps;
}

}  // namespace

std::vector<LinkStep> plan_link_steps(const LinkRequest& request, Observer& observer) {
  if (!request.extend.empty() && !std::filesystem::is_directory(request.extend)) {
    throw InputError(
        compose("`extend` {} is no folder. Name that of an earlier run.", request.extend));
  }
  Bursts bursts = group_by_burst(request);
  std::vector<LinkStep> steps = bursts.empty() ? std::vector{LinkStep{"", request}}
                                               : steps_of_frame(bursts, request, observer);
  for (LinkStep& step : steps) {
    step.request.quicklook.clear();
    if (!request.extend.empty()) step.request.extend += "/" + step.file();
  }
  return steps;
}

}  // namespace halocorr
