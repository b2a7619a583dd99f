#include "src/timeseries.hpp"

#include "kernels/timeseries/timeseries.hpp"
#include "runtime/error.hpp"
#include "src/run/raster_work.hpp"
#include "src/sar/stack_layout.hpp"
#include "src/sar/timeseries/layout.hpp"

namespace halocorr {
namespace {

using Entry = UnwrappedPairs::Entry;

std::vector<Pair> pairs_in(const UnwrappedPairs& input) {
  std::vector<Pair> pairs;
  for (const Entry& entry : input.entries()) pairs.push_back(entry.pair);
  return pairs;
}

PairNetwork network_of(const UnwrappedPairs& input) {
  std::vector<DatePair> pairs;
  for (const Entry& entry : input.entries()) {
    const auto [earlier, later] = std::minmax(entry.pair.reference, entry.pair.secondary);
    pairs.push_back({static_cast<std::int32_t>(earlier), static_cast<std::int32_t>(later)});
  }
  std::vector<double> years;
  for (const Date date : input.dates())
    years.push_back(static_cast<double>((date - input.dates()[0]).count()) / 365.25);
  return {pairs, years};
}

class TimeSeriesWork final : public RasterWork {
 public:
  TimeSeriesWork(const UnwrappedPairs& input, const ResultLayout& layout, Cell reference,
                 const TimeSeriesParameters& parameters)
      : RasterWork(input.rasters(), {whole(input.shape())}, layout,
                   {.operations_per_cell = 200.0 * static_cast<double>(input.entries().size()),
                    .is_uneven = true}),
        input_(input),
        network_(network_of(input)),
        parameters_(parameters) {
    const auto value_in = [&](Index raster) {
      return read_values(rasters().reader(raster), reference.box())[0];
    };
    for (const Entry& entry : input.entries()) {
      pairs_.push_back({.at_reference = value_in(entry.phase),
                        .is_reversed = entry.pair.reference > entry.pair.secondary,
                        .reference_label = entry.component ? value_in(*entry.component) : 0});
    }
    rasters().release_caches();
  }

  [[nodiscard]] ConstBytes constants() const override { return network_.tables(); }

 private:
  void reserve(Arena& arena, Device device, Shape /*samples*/, Shape cells) const override {
    arena.take_bytes(time_series_scratch_bytes(device, network_, cells));
  }

  [[nodiscard]] Index other_bytes(Device device, Index /*units*/, int threads) const override {
    return device == Device::cpu ? threads * time_series_thread_bytes(network_) : 0;
  }

  void compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                    Arena& arena) const override {
    namespace names = timeseries_layers;
    std::vector<UnwrappedPair> pairs = pairs_;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Entry& entry = input_.entries()[i];
      pairs[i].phase = in.raster(entry.phase);
      pairs[i].component = in.raster(entry.component);
      if (!input_.common_coherence()) pairs[i].coherence = in.raster(entry.coherence);
    }
    if (input_.common_coherence()) pairs[0].coherence = in.raster(input_.common_coherence());
    solve_time_series(
        stream, network_, in.constants, pairs, parameters_,
        {out.plane<float>(names::displacement).data, out.plane<float>(names::velocity).data,
         out.plane<float>(names::velocity_stderr).data,
         out.plane<float>(names::network_coherence).data,
         out.plane<std::uint16_t>(names::repaired).data,
         out.plane<std::uint8_t>(names::reliable).data,
         out.plane<float>(coherence_layer_of(input_)).data},
        arena.take_bytes(time_series_scratch_bytes(stream.device(), network_, out.shape())));
  }

  const UnwrappedPairs& input_;
  PairNetwork network_;
  TimeSeriesParameters parameters_;
  std::vector<UnwrappedPair> pairs_;  ///< Without their rasters.
};

}  // namespace

RunSummary run_timeseries(Communicator& ranks, const TimeSeriesRequest& request,
                          const RunOptions& options, Observer& observer) {
  UnwrappedPairs input(request.inputs, request.coherences, request.area, observer);
  const TimeSeriesOptions choices = completed(request.options, input.has_temporal_coherence());
  const double wavelength = require_wavelength(input.rasters(), request.wavelength);
  if (const auto gap = find_gap(pairs_in(input), input.dates()))
    throw InputError("the network is disconnected: " + *gap + ". Add a pair across that gap.");
  input.drop_void_pairs(observer);
  if (const auto gap = find_gap(pairs_in(input), input.dates()))
    observer.warn("without the void pairs, " + *gap + ", so the dates beyond that gap are NaN.");
  if (input.dates().size() < 3)
    observer.warn("with only two dates, the velocity is NaN everywhere.");
  const Cell reference = find_reference(input, choices, observer);
  ResultLayout layout = timeseries_layout(input, choices, reference);
  append(layout.attributes, area_attributes(request.area));
  supply_wavelength(layout, request.wavelength, observer);

  TimeSeriesWork work(input, layout, reference,
                      {wavelength, choices.repair, choices.least_network_coherence,
                       choices.least_coherence.value_or(0), choices.label_share});
  CommandJob job = work.job("timeseries", layout, hdf5_output(options.output));
  job.inputs = input.files();
  job.quicklook = {request.quicklook, [&] { draw_velocity(options.output, request.quicklook); }};
  return run_job(ranks, options, observer, std::move(job));
}

}  // namespace halocorr
