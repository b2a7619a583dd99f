#include "src/sar/timeseries/reference.hpp"

#include <cmath>

#include "kernels/timeseries/reference.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

PairSurvey survey_of(const UnwrappedPairs& pairs) {
  PairSurvey survey{.shape = pairs.shape(),
                    .common_coherence = pairs.common_coherence(),
                    .read_row =
                        [&pairs](Index raster, Index row) {
                          return read_values(pairs.rasters().reader(raster),
                                             {{row, row + 1}, {0, pairs.shape().cols}});
                        },
                    .after_sweep = [&pairs] { pairs.rasters().release_caches(); }};
  for (const UnwrappedPairs::Entry& entry : pairs.entries()) {
    survey.pairs.push_back({entry.phase, entry.component, entry.coherence,
                            entry.pair.reference > entry.pair.secondary});
  }
  return survey;
}

}  // namespace

std::array<double, 2> position_of(Cell cell, const Georeferencing& map) {
  const GeoTransform& t = map.transform;
  const double row = static_cast<double>(cell.row) + 0.5;
  const double col = static_cast<double>(cell.col) + 0.5;
  return {t[0] + col * t[1] + row * t[2], t[3] + col * t[4] + row * t[5]};
}

std::optional<Cell> named_reference(const TimeSeriesOptions& options, Shape cells,
                                    const std::optional<Georeferencing>& map) {
  if (options.reference && options.reference_xy)
    throw InputError(compose("`reference` and `reference-xy` both name the reference. Give one."));
  if (options.reference) {
    const auto [row, col] = *options.reference;
    if (whole(cells).rows.contains(row) && whole(cells).cols.contains(col)) return Cell{row, col};
    throw InputError(
        compose("`reference` {},{} is outside the {} cells. Give a row and a column, from 0.", row,
                col, to_string(cells)));
  }
  if (!options.reference_xy) return std::nullopt;
  if (!map)
    throw InputError(
        compose("`reference-xy` needs inputs that are on a map. Give `reference` ROW,COL."));
  const GeoTransform& t = map->transform;
  const auto [x, y] = *options.reference_xy;
  const double area = t[1] * t[5] - t[2] * t[4];
  const double col = ((x - t[0]) * t[5] - (y - t[3]) * t[2]) / area;
  const double row = ((y - t[3]) * t[1] - (x - t[0]) * t[4]) / area;
  if (row >= 0 && row < static_cast<double>(cells.rows) && col >= 0 &&
      col < static_cast<double>(cells.cols))
    return Cell{static_cast<Index>(row), static_cast<Index>(col)};
  const auto first = position_of({0, 0}, *map);
  const auto last = position_of({cells.rows - 1, cells.cols - 1}, *map);
  throw InputError(
      compose("`reference-xy` {},{} is outside the cells, which run from {:.9g},{:.9g} to "
              "{:.9g},{:.9g}. Give x and y in the map's own coordinates.",
              x, y, first[0], first[1], last[0], last[1]));
}

Cell find_reference(const UnwrappedPairs& pairs, const TimeSeriesOptions& options,
                    Observer& observer) {
  const std::optional<Cell> named =
      named_reference(options, pairs.shape(), pairs.rasters().georeferencing());
  const PairSurvey survey = survey_of(pairs);
  if (!named) {
    const auto [row, col] = choose_reference(survey);
    check_coherences(survey, row);
    const Cell chosen{row, col};
    observer.note(compose("using the cell {},{} as the reference. Name another with `reference`.",
                          chosen.row, chosen.col));
    return chosen;
  }
  std::size_t unlabelled = 0;
  for (const UnwrappedPairs::Entry& entry : pairs.entries()) {
    const auto value_in = [&](Index raster) {
      return read_values(pairs.rasters().reader(raster), named->box())[0];
    };
    if (!std::isfinite(value_in(entry.phase))) {
      throw InputError(compose(
          "the cell {},{} of `{}` is void in the pair {}. Name one that is valid in every pair.",
          named->row, named->col, options.reference ? "reference" : "reference-xy",
          pairs.name_of(entry)));
    }
    if (entry.component && value_in(*entry.component) == 0) ++unlabelled;
  }
  check_coherences(survey, named->row);
  if (unlabelled > 0) {
    observer.warn(
        compose("the reference is in no component in {} of the {} pairs, so its errors may be in "
                "every cell, and fewer cells count as reliable.",
                unlabelled, pairs.entries().size()));
  }
  return *named;
}

}  // namespace halocorr
