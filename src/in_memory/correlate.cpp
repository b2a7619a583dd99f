#include "src/in_memory/correlate.hpp"

#include <cmath>
#include <numeric>

#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/transfer.hpp"
#include "src/correlate/remarks.hpp"
#include "src/in_memory/record_sums.hpp"

namespace halocorr::in_memory {
namespace {

Warn warnings_of(Call& call) { return std::bind_front(&Call::warn, &call); }

void check_ranges(const CorrelationParameters& parameters, Index length) {
  parameters.check_ranges();
  const Captures captures = parameters.captures;
  if (captures.samples < 0 || (captures.any() && length % captures.samples != 0)) {
    throw InputError(compose("`capture-samples` {} does not divide the {} samples of the record.",
                             captures.samples, length));
  }
  if (!captures.any() && captures.skip != 0)
    throw InputError(compose("`capture-skip` is for captures. Give `capture-samples` too."));
  if (captures.any()) check_count("capture-skip", captures.skip, 0, captures.samples - 1);
  const Index unbroken = captures.any() ? captures.usable() : length;
  check_count("lags", parameters.lags, 0, std::min(max_lag, unbroken - 1));
  check_count("spectrum", parameters.spectrum, 2, std::min(max_spectrum_length, unbroken));
}

void check_pulses(const CorrelationParameters& parameters, Index length) {
  parameters.check_g2_period();
  if (parameters.pulses().segments_in(length) > 0) return;
  throw InputError(compose(
      "`record`{} is shorter than one segment. Give more samples, or check `period` and "
      "`first-pulse`.",
      parameters.captures.any() ? compose(", in each of its `capture-samples`,").marked() : ""));
}

/// Fits what is asked for, or else warns of a period that disagrees with the record's line.
void follow_line(Call& call, const RecordChannels& record, CorrelationParameters& parameters,
                 FittedPulses fitted) {
  const bool fits = fitted.period || fitted.first_pulse;
  const std::optional<RepetitionLine> line = find_repetition_line(
      {fits ? record.length() : std::min(record.length(), ProbedRecord::head_samples),
       parameters.captures, [&](Range samples) { return record.download(call, samples); }});
  if (fits && !line) {
    throw InputError(
        compose("`{}` auto finds no clear repetition line with a period of 2 to {} samples. Give "
                "the number.",
                fitted.period ? "period" : "first-pulse", max_period + 1));
  }
  if (!line) return;
  if (fitted.period) parameters.set_period(usable_period(*line, parameters));
  if (fitted.first_pulse) parameters.centre_pulses_on(line->crest);
  if (fits) warn_of_straying(*line, warnings_of(call));
  if (!fitted.period) warn_of_other_period(parameters, *line, warnings_of(call));
}

ReferenceRun reference_of(const std::string& parameter, const EarlierRun& earlier) {
  const Arrays& datasets = earlier.datasets;
  const Index side = earlier.parameters.cuts.period;
  ReferenceRun run{.name = Message::parameter(parameter),
                   .period = earlier.parameters.period(),
                   .scale = {earlier.parameters.scale_a(), earlier.parameters.scale_b()},
                   .blocks = StoredBlocks::in(datasets, side)};
  const auto size_of = [&](const std::string& name) {
    return datasets.contains(name) ? std::ssize(datasets.at(name)) : 0;
  };
  const auto checked = [&](const std::string& name, Index size) -> const std::vector<double>& {
    if (size == 0 || size_of(name) != size)
      run.refuse(fmt::format("is not a whole result of correlate: {} has the wrong size", name));
    return datasets.at(name);
  };
  const Index blocks = size_of("blocks/segments");
  const std::vector<double>& segments = checked("blocks/segments", blocks);
  run.segments = std::llround(std::reduce(segments.begin(), segments.end()));
  run.full_blocks = segments.back() == segments.front() ? blocks : blocks - 1;
  if (run.blocks.has_used) checked("blocks/used", blocks);
  for (const std::string name : ReferenceRun::matrix_names) {
    run.totals[name] = checked(name, side * side);
    checked("blocks/" + name, blocks * side * side);
  }
  return run;
}

std::unique_ptr<Calibration> calibrate(Call& call, const CorrelationParameters& parameters,
                                       const NoiseLevels& levels) {
  if (levels.dark && !levels.shot) throw InputError(compose("`dark` needs `shot` too."));
  if (!levels.shot) return nullptr;
  std::optional<ReferenceRun> dark;
  if (levels.dark) dark = reference_of("dark", *levels.dark);
  return std::make_unique<Calibration>(reference_of("shot", *levels.shot), dark, parameters,
                                       warnings_of(call));
}

void sum_tiles(Call& call, const RecordChannels& record, const CorrelationParameters& parameters,
               RecordSums& sums) {
  const Stream& stream = call.stream();
  const Index length = record.length();
  const RecordTiling tiling(parameters, false);
  TileSummer summer(parameters, tiling, length, record.are_pairs());
  if (const std::optional<Index> cap = call.memory()) summer.keep_within(*cap);
  summer.prepare(stream.device());
  const Call::Block constants = call.upload(summer.constants());

  const Index unit_samples = tiling.most_samples(1, length);
  if (unit_samples > Index{1} << 29) {
    throw InputError(
        compose("a tile would hold {} samples. Lower `block-segments`.", unit_samples));
  }
  const Index tile_samples = Index{1} << (stream.device() == Device::gpu ? 28 : 24);
  const Bands bands{.rows = tiling.units_in(length),
                    .halo = tiling.halo_units(),
                    .most = ceil_div(tile_samples, unit_samples)};
  call.for_each_band(bands, [&](Range units, Band& band) {
    const RecordTile tile = tiling.tile(units, length);
    const Channels channels = record.read(band, tile.held);
    std::vector<Bytes> outputs;
    for (const Index bytes : summer.output_bytes(units.size()))
      outputs.push_back(band.arena().take_bytes(bytes));
    const Bytes scratch =
        band.arena().take_bytes(summer.scratch_bytes(stream.device(), units.size()));
    return [&, tile, channels, outputs, scratch] {
      summer.sum(stream, tile, channels, outputs, scratch,
                 {constants.get(), summer.constants().size()});
      std::vector<std::vector<std::byte>> copies(outputs.size());
      for (std::size_t i = 0; i < outputs.size(); ++i)
        copies[i] = download(stream, outputs[i].data(), std::ssize(outputs[i]));
      sums.add(tile, {copies.begin(), copies.end()});
    };
  });
}

/// Gives a dataset its type and its shape, which follow from its name.
void add_dataset(Call& call, const std::string& name, const std::vector<double>& values,
                 Index period, bool is_calibrated) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (is_one_of({"blocks/segments", "blocks/clipped", "blocks/used", "allan/blocks"})) {
    const std::vector<Index> counts(values.begin(), values.end());
    return call.add_result(name, SampleType::int64, {std::ssize(counts)},
                           std::as_bytes(std::span(counts)));
  }
  const ConstBytes bytes = std::as_bytes(std::span(values));
  if (name == "spectrum/csd")
    return call.add_result(name, SampleType::complex128, {std::ssize(values) / 2}, bytes);
  const bool is_grouped = name.find('/') != std::string::npos;
  std::vector<Index> shape;
  if (!is_grouped || (name.starts_with("blocks/") && name != "blocks/start_time"))
    shape.assign(name.ends_with("fourth_moment") || name == "g2_full" ? 4 : 2, period);
  if (is_calibrated && is_one_of({"squeezing/block_db", "allan/deviation"})) shape = {2};
  Index entries = std::ssize(values);
  for (const Index side : shape) entries /= side;
  if (is_grouped) shape.insert(shape.begin(), entries);
  call.add_result(name, SampleType::float64, shape, bytes);
}

}  // namespace

CorrelationParameters correlate(Call& call, const Array& a, const Array& b,
                                CorrelationParameters parameters, FittedPulses fitted,
                                const NoiseLevels& levels) {
  const RecordChannels record(a, b);
  check_ranges(parameters, record.length());
  for (const Array& channel : {a, b}) parameters.check_clip_levels(channel.encoding.type);
  follow_line(call, record, parameters, fitted);
  check_pulses(parameters, record.length());

  const std::unique_ptr<Calibration> calibration = calibrate(call, parameters, levels);
  RecordSums sums(parameters, calibration.get(), record.length());
  sum_tiles(call, record, parameters, sums);
  const Arrays datasets =
      sums.finish([&](Range samples) { return record.download(call, samples); });
  for (const auto& [name, values] : datasets)
    add_dataset(call, name, values, parameters.cuts.period, calibration != nullptr);
  warn_of_result(parameters, {sums.all(), sums.kept()}, datasets, calibration.get(),
                 warnings_of(call));
  return parameters;
}

}  // namespace halocorr::in_memory
