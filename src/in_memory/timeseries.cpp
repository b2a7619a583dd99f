#include "kernels/common/samples.hpp"
#include "kernels/timeseries/reference.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"
#include "src/in_memory/sar.hpp"

namespace halocorr::in_memory {
namespace {

using CellPosition = std::array<Index, 2>;

std::vector<double> values_in_row(Call& call, const Array& array, Index row) {
  const std::vector<std::byte> stored = call.download(array.rows({row, row + 1}));
  const RasterView raster{stored.data(), {1, array.shape.cols}, array.encoding};
  std::vector<double> values(array.shape.cols);
  for (Index col = 0; col < array.shape.cols; ++col) values[col] = load_real(raster, col);
  return values;
}

double value_at(Call& call, const Array& array, CellPosition cell) {
  return values_in_row(call, array.transposed().rows({cell[1], cell[1] + 1}).transposed(),
                       cell[0])[0];
}

std::string name_of_pair(const UnwrappedStack& stack, const UnwrappedPlane& pair) {
  return stack.names.at(pair.dates[0]) + "_" + stack.names.at(pair.dates[1]);
}

std::vector<DatePair> ends_of(const UnwrappedStack& stack) {
  std::vector<DatePair> ends;
  for (const UnwrappedPlane& pair : stack.pairs) {
    const auto [earlier, later] = std::ranges::minmax(pair.dates);
    ends.push_back({static_cast<std::int32_t>(earlier), static_cast<std::int32_t>(later)});
  }
  return ends;
}

std::optional<std::string> describe_gap(const UnwrappedStack& stack) {
  const std::optional<DatePair> gap = find_first_gap(ends_of(stack), std::ssize(stack.days));
  if (!gap) return std::nullopt;
  return fmt::format("no chain of pairs leads from {} to {}", stack.names.at(gap->earlier),
                     stack.names.at(gap->later));
}

/// Refuses a disconnected network, and leaves out the pairs that have no valid cell.
void settle_pairs(Call& call, UnwrappedStack& stack) {
  if (const auto gap = describe_gap(stack))
    throw InputError(compose("`pairs` is disconnected: {}. Add a pair across that gap.", *gap));
  std::vector<std::string> dropped;
  std::erase_if(stack.pairs, [&](const UnwrappedPlane& pair) {
    const bool is_void = is_all_void(
        pair.phase.shape.rows, [&](Index row) { return values_in_row(call, pair.phase, row); });
    if (is_void) dropped.push_back(name_of_pair(stack, pair));
    return is_void;
  });
  if (stack.pairs.empty())
    throw InputError(
        compose("every pair of `unwrapped` is all void, so there is nothing to solve."));
  if (!dropped.empty()) {
    call.warn(compose(
        "the pair {}{} all void, and left out. A date that has no other pair is NaN.", dropped[0],
        dropped.size() == 1 ? " is" : fmt::format(" and {} more are", dropped.size() - 1)));
  }
  if (const auto gap = describe_gap(stack))
    call.warn(compose("without the void pairs, {}, so the dates beyond that gap are NaN.", *gap));
  if (stack.days.size() < 3) call.warn(compose("with only two dates, the velocity is NaN."));
}

/// The survey numbers the arrays by their places in `rasters`, which must outlive it.
PairSurvey survey_of(Call& call, const UnwrappedStack& stack, std::vector<Array>& rasters) {
  const auto number = [&](const Array& array) -> std::optional<Index> {
    if (!array) return std::nullopt;
    rasters.push_back(array);
    return std::ssize(rasters) - 1;
  };
  PairSurvey survey{.shape = stack.pairs[0].phase.shape,
                    .common_coherence = number(stack.coherence),
                    .read_row = [&](Index raster, Index row) {
                      return values_in_row(call, rasters[raster], row);
                    }};
  for (const UnwrappedPlane& pair : stack.pairs) {
    survey.pairs.push_back({number(pair.phase).value_or(0), number(pair.component),
                            number(pair.coherence), pair.dates[0] > pair.dates[1]});
  }
  return survey;
}

/// Each pair's values at the reference, without its rasters.
std::vector<UnwrappedPair> pairs_against(Call& call, const UnwrappedStack& stack,
                                         CellPosition reference) {
  const auto [row, col] = reference;
  const Shape shape = stack.pairs[0].phase.shape;
  if (!whole(shape).rows.contains(row) || !whole(shape).cols.contains(col)) {
    throw InputError(
        compose("`reference` {},{} is outside the {} cells. Give a row and a column, from 0.", row,
                col, to_string(shape)));
  }
  std::vector<UnwrappedPair> pairs;
  Index unlabelled = 0;
  for (const UnwrappedPlane& pair : stack.pairs) {
    const UnwrappedPair& own = pairs.emplace_back(UnwrappedPair{
        .at_reference = value_at(call, pair.phase, reference),
        .is_reversed = pair.dates[0] > pair.dates[1],
        .reference_label = pair.component ? value_at(call, pair.component, reference) : 0});
    if (pair.component && own.reference_label == 0) ++unlabelled;
    if (std::isfinite(own.at_reference)) continue;
    throw InputError(
        compose("the cell {},{} of `reference` is void in the pair {}. Name one that is valid in "
                "every pair.",
                row, col, name_of_pair(stack, pair)));
  }
  if (unlabelled > 0) {
    call.warn(
        compose("the reference is in no component in {} of the {} pairs, so its errors may be "
                "in every cell, and fewer cells count as reliable.",
                unlabelled, pairs.size()));
  }
  return pairs;
}

void solve_in_bands(Call& call, const UnwrappedStack& stack,
                    const std::vector<UnwrappedPair>& at_reference,
                    const TimeSeriesParameters& parameters) {
  std::vector<double> years;
  years.reserve(stack.days.size());
  for (const Index day : stack.days)
    years.push_back(static_cast<double>(day - stack.days[0]) / 365.25);
  const PairNetwork network(ends_of(stack), years);
  const Call::Block tables = call.upload(network.tables());

  const Stream& stream = call.stream();
  const Shape shape = stack.pairs[0].phase.shape;
  const auto add = [&](const char* name, SampleType type = SampleType::float32) {
    return call.add_result(name, type, {shape.rows, shape.cols});
  };
  const Planes displacement = call.add_result("displacement", SampleType::float32,
                                              {network.dates(), shape.rows, shape.cols});
  const Planes velocity = add("velocity");
  const Planes velocity_stderr = add("velocity_stderr");
  const Planes network_coherence = add("network_coherence");
  const Planes repaired = add("repaired", SampleType::uint16);
  const Planes reliable = add("reliable", SampleType::uint8);
  const Planes coherence =
      stack.coherence || stack.pairs[0].coherence ? add("coherence") : Planes();

  // A thread's share of a band cannot be interrupted, and repairs make a cell's time uneven.
  const Index most_rows = ceil_div(Index{1} << 28, network.pairs() * shape.cols);
  call.for_each_band({.rows = shape.rows, .most = most_rows}, [&](Range rows, Band& band) {
    std::vector<UnwrappedPair> pairs = at_reference;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      pairs[i].phase = band.read(stack.pairs[i].phase.rows(rows));
      pairs[i].component = band.read(stack.pairs[i].component.rows(rows));
      if (!stack.coherence) pairs[i].coherence = band.read(stack.pairs[i].coherence.rows(rows));
    }
    if (stack.coherence) pairs[0].coherence = band.read(stack.coherence.rows(rows));
    const TimeSeriesLayers out{
        band.write<float>(displacement, rows),     band.write<float>(velocity, rows),
        band.write<float>(velocity_stderr, rows),  band.write<float>(network_coherence, rows),
        band.write<std::uint16_t>(repaired, rows), band.write<std::uint8_t>(reliable, rows),
        band.write<float>(coherence, rows)};
    const Bytes scratch = band.arena().take_bytes(
        time_series_scratch_bytes(stream.device(), network, {rows.size(), shape.cols}));
    return [&, pairs, out, scratch] {
      solve_time_series(stream, network, {tables.get(), network.tables().size()}, pairs, parameters,
                        out, scratch);
    };
  });
}

}  // namespace

std::array<Index, 2> timeseries(Call& call, UnwrappedStack stack,
                                const TimeSeriesParameters& parameters,
                                std::optional<std::array<Index, 2>> reference) {
  check_range("wavelength", parameters.wavelength, 1e-3, 10);
  check_range("min-coherence", parameters.least_coherence, 0, 1);
  check_range("min-network-coherence", parameters.least_network_coherence, 0, 1);
  check_range("label-share", parameters.label_share, 0, 0.999);
  const auto is_odd = [&](const UnwrappedPlane& pair) {
    const auto differs = [&](const Array& array) {
      return array && array.shape != stack.pairs[0].phase.shape;
    };
    return !pair.phase ||
           std::ranges::any_of(
               std::array{pair.phase, pair.component, pair.coherence, stack.coherence}, differs);
  };
  if (stack.pairs.empty() || std::ranges::any_of(stack.pairs, is_odd))
    throw std::invalid_argument("timeseries needs arrays of one shape for each pair");

  settle_pairs(call, stack);
  std::vector<Array> rasters;
  const PairSurvey survey = survey_of(call, stack, rasters);
  const CellPosition cell = reference ? *reference : choose_reference(survey);
  const std::vector<UnwrappedPair> at_reference = pairs_against(call, stack, cell);
  check_coherences(survey, cell[0]);
  solve_in_bands(call, stack, at_reference, parameters);
  return cell;
}

}  // namespace halocorr::in_memory
