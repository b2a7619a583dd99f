#include "src/simulate_record.hpp"

#include <fmt/format.h>

#include <array>

#include "io/files/paths.hpp"
#include "io/formats/npy.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/simulate/simulation.hpp"

namespace halocorr {
namespace {

std::string preamble_of(const RecordModel& model, Index samples, const std::string& path) {
  if (extension_of(path) != ".npy") return "";
  const Index length = model.captures.samples;
  if (length == 0) return npy_preamble({samples, 2}, SampleType::int16);
  return npy_preamble(model.planar ? Shape{2, length} : Shape{length, 2}, SampleType::int16,
                      samples / length);
}

/// Writes some of the record's samples to the options' output, and adds to the count of clipped.
RunSummary write_part(Communicator& ranks, const RecordModel& model, Range part,
                      const RunOptions& options, Observer& observer, Index& clipped) {
  const ResultLayout layout{.axes = {{"sample", part.size()}, {"channel", 2}},
                            .layers = {{"record", SampleType::int16, {0, 1}}}};
  const auto draw = [&](const Stream& stream, const RasterOutputs& out) {
    const View2D<std::int16_t> samples = out.plane<std::int16_t>("record");
    simulate_record(stream, model, part.begin + out.rows().begin,
                    std::span(reinterpret_cast<SamplePair*>(samples.data), out.rows().size()));
    *out.sums() =
        std::count_if(samples.data, samples.data + samples.shape.count(), [&](std::int16_t sample) {
          return sample == model.clip_levels[0] || sample == model.clip_levels[1];
        });
  };
  Simulation work(layout, draw, 1);
  CommandJob job =
      work.job("simulate record", layout,
               plain_output(options.output, preamble_of(model, part.size(), options.output),
                            part.size(), sizeof(SamplePair)));
  job.before_publishing = [&](JobContext& context) {
    clipped += static_cast<Index>(work.total_sums(*context.reduction)[0]);
  };
  return run_simulation(ranks, options, observer, std::move(job));
}

}  // namespace

RunSummary run_simulate_record(Communicator& ranks, const RecordModel& model, RunOptions options,
                               Observer& observer) {
  validate(model);

  const std::string name = options.output;
  const std::string extension = extension_of(name);
  constexpr std::array others{".h5",    ".hdf5",       ".nc",        ".wav",
                              ".sigmf", ".sigmf-data", ".sigmf-meta"};
  if (std::ranges::count(others, extension) > 0 || name == "-") {
    throw InputError(compose(
        "`output` {}: a simulated record is a .npy or a headerless file. Name it .npy or .bin.",
        name));
  }

  const Index grain = std::max<Index>(1, model.captures.samples);
  const auto start_of = [&](Index file) {
    return model.samples / grain * file / model.files * grain;
  };
  RunSummary summary;
  Index clipped = 0;
  for (Index file = 0; file < model.files; ++file) {
    if (model.files > 1)
      options.output = fmt::format("{}_{}{}", without_extension(name), file + 1, extension);
    const RunSummary earlier = std::exchange(
        summary,
        write_part(ranks, model, {start_of(file), start_of(file + 1)}, options, observer, clipped));
    summary.work_total += earlier.work_total;
    summary.work_computed += earlier.work_computed;
    summary.bytes_written += earlier.bytes_written;
  }
  if (clipped > 0) {
    observer.warn(
        compose("{} of the {} samples are clipped at full scale, so the record's moments are {}",
                clipped, 2 * model.samples,
                model.bursts > 0 ? "not the stated ones."
                                 : compose("below the stated ones. Lower `amplitude`.").marked()));
  }
  return summary;
}

}  // namespace halocorr
