#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <cstring>

#include "src/in_memory/correlate.hpp"
#include "src/python/arrays.hpp"
#include "src/python/module.hpp"
#include "src/python/python_call.hpp"

namespace halocorr::python {
namespace {

/// The period, the scales, and the bytes of each dataset as float64.
using EarlierRun = std::tuple<double, std::array<double, 2>, std::map<std::string, nb::bytes>>;

std::optional<in_memory::EarlierRun> unpacked(const std::optional<EarlierRun>& given) {
  if (!given) return std::nullopt;
  const auto& [period, scales, datasets] = *given;
  in_memory::EarlierRun run{.parameters = {.volts_per_count = scales}};
  run.parameters.set_period(period);
  for (const auto& [name, bytes] : datasets) {
    std::vector<double>& values = run.datasets[name];
    values.resize(bytes.size() / sizeof(double));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(double));
  }
  return run;
}

/// Returns the period and the first pulse. Where either is None, it is fitted.
std::pair<double, double> call_correlate(
    nb::handle host, const Borrowed& a, const Borrowed& b, std::optional<double> period,
    std::optional<double> first_pulse, Index block_segments, bool g2, std::optional<Index> lags,
    std::optional<Index> spectrum, std::optional<std::array<double, 2>> volts_per_count,
    double sample_rate, Index capture_samples, Index capture_skip,
    std::optional<std::array<Index, 2>> clip_levels, std::optional<Index> reject_clipped,
    const std::optional<EarlierRun>& shot, const std::optional<EarlierRun>& dark) {
  CorrelationParameters parameters{.cuts = {.block_segments = block_segments},
                                   .g2 = g2,
                                   .lags = lags,
                                   .spectrum = spectrum,
                                   .volts_per_count = volts_per_count,
                                   .sample_rate = sample_rate,
                                   .first_pulse = first_pulse.value_or(0),
                                   .captures = {capture_samples, capture_skip},
                                   .clip_levels = clip_levels,
                                   .reject_clipped = reject_clipped};
  if (period) parameters.set_period(*period);
  const in_memory::NoiseLevels levels{unpacked(shot), unpacked(dark)};
  run_call(host, [&](in_memory::Call& call) {
    parameters = in_memory::correlate(call, a.plane(), b.plane(), parameters,
                                      {!period, !first_pulse}, levels);
  });
  return {parameters.period(), parameters.first_pulse};
}

}  // namespace

void bind_records(nb::module_& module) { module.def("correlate", call_correlate); }

}  // namespace halocorr::python
