#include "src/in_memory/correlate.hpp"

#include "kernels/correlation/repetition.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/transfer.hpp"
#include "src/in_memory/record_sums.hpp"

namespace halocorr::in_memory {
namespace {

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
  if (fitted.period) parameters.set_period(line->period());
  if (fitted.first_pulse) parameters.centre_pulses_on(line->crest);
  if (fits && line->wander > 2 * line->tolerated_slip) {
    call.warn(
        compose("the pulses stray by {:.2f} periods from a steady train, so no one period "
                "fits the whole record.",
                line->wander));
  }
  if (fitted.period || line->agrees_with(parameters.period())) return;
  call.warn(
      compose("`period` {} disagrees with a clear line at a period of {:.12g} samples. If that is "
              "the laser, its pulses do not cancel, and will pass for correlation.",
              parameters.period(), line->period()));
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
                 Index period) {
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
  Index entries = std::ssize(values);
  for (const Index side : shape) entries /= side;
  if (is_grouped) shape.insert(shape.begin(), entries);
  call.add_result(name, SampleType::float64, shape, bytes);
}

void warn_of_sums(Call& call, const RecordSums& sums) {
  for (const int channel : {0, 1}) {
    if (!sums.all().is_dead(channel)) continue;
    call.warn(compose(
        "channel {} is dead: it never changes from one period to the next, so its moments are 0 "
        "and what is divided by them is NaN. Check `pick` and the cable.",
        channel == 0 ? 'A' : 'B'));
  }
  if (sums.kept().segments() > 0) return;
  call.warn(compose(
      "every block has more clipped samples than `reject-clipped` allows, so the totals are NaN."));
}

}  // namespace

CorrelationParameters correlate(Call& call, const Array& a, const Array& b,
                                CorrelationParameters parameters, FittedPulses fitted) {
  const RecordChannels record(a, b);
  check_ranges(parameters, record.length());
  for (const Array& channel : {a, b}) parameters.check_clip_levels(channel.encoding.type);
  follow_line(call, record, parameters, fitted);
  check_pulses(parameters, record.length());

  RecordSums sums(parameters, record.length());
  sum_tiles(call, record, parameters, sums);
  const Arrays datasets =
      sums.finish([&](Range samples) { return record.download(call, samples); });
  for (const auto& [name, values] : datasets)
    add_dataset(call, name, values, parameters.cuts.period);
  warn_of_sums(call, sums);
  return parameters;
}

}  // namespace halocorr::in_memory
