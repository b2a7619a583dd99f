#include "src/match/layout.hpp"

#include <fmt/format.h>

#include "io/result/map_layout.hpp"
#include "io/result/result_identity.hpp"

namespace halocorr {
namespace {

/// Maps differ in size, so each has axes of its own.
void add_map(ResultLayout& layout, Index object, Shape positions, Metric metric,
             const std::optional<Georeferencing>& grid) {
  ResultLayout own{
      .axes = {{"row", positions.rows}, {"col", positions.cols}},
      .layers = {{fmt::format("score/{}", object),
                  SampleType::float32,
                  {layout.axes.size(), layout.axes.size() + 1},
                  {{"long_name",
                    fmt::format("{} with the object's top-left corner here", name_of(metric))}}}}};
  if (grid) put_on_map(own, *grid);
  for (Axis& axis : own.axes) {
    axis.name += fmt::format("_{}", object);
    layout.axes.push_back(axis);
  }
  layout.layers.push_back(own.layers[0]);
  layout.constants = own.constants;
}

}  // namespace

ResultLayout match_layout(const MatchRequest& request, const MatchInputs& inputs) {
  const RasterInfo& picture = inputs.picture.info(0);
  const Matcher matcher(inputs.objects, picture.shape);
  ResultLayout layout{
      .attributes = {{"metric", std::string(name_of(request.metric))},
                     {"input_shape", std::vector{picture.shape.rows, picture.shape.cols}}}};
  const Selection& selection = request.selection;
  if (selection.threshold) {
    append(layout.attributes,
           {{"threshold", *selection.threshold}, {"first", Index{selection.first}}});
  } else {
    layout.attributes.emplace_back("best", selection.best);
  }
  if (selection.min_distance > 0)
    layout.attributes.emplace_back("min_distance", selection.min_distance);
  append(layout.attributes, input_attributes("picture", &picture));
  for (Index i = 0; i < inputs.objects.size(); ++i) {
    append(layout.attributes,
           input_attributes(fmt::format("object_{}", i), &inputs.object_infos[i]));
    if (const RasterInfo& object = inputs.object_infos[i]; object.format == "headerless")
      layout.attributes.emplace_back(fmt::format("object_{}_shape", i),
                                     std::vector{object.shape.rows, object.shape.cols});
    if (request.maps && matcher.positions(i).count() > 0)
      add_map(layout, i, matcher.positions(i), request.metric, picture.georeferencing);
  }
  return layout;
}

Table hit_table(Index rows) {
  return {"hits",
          "hit",
          {{"object", SampleType::int64},
           {"row", SampleType::int64},
           {"col", SampleType::int64},
           {"score", SampleType::float64}},
          rows};
}

}  // namespace halocorr
