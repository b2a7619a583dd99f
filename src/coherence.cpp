#include "src/coherence.hpp"

#include <fmt/core.h>

#include "io/picture/canvas.hpp"
#include "runtime/text.hpp"
#include "src/coherence_layout.hpp"
#include "src/coherence_quicklook.hpp"
#include "src/layer_work.hpp"
#include "src/slc_inputs.hpp"

namespace halocorr {
namespace {

/// A unit is one row of cells.
class CoherenceWork final : public LayerWork {
 public:
  CoherenceWork(const CoherenceRequest& request, SlcInputs& inputs, const ResultLayout& layout)
      : LayerWork(layout),
        parameters_(request.parameters),
        layers_(request.layers),
        inputs_(inputs),
        halo_(layers_.coherence ? window_halo(parameters_.window.rows) : Halo{}) {}

  [[nodiscard]] Index halo_units() const override { return halo_.size(); }

  [[nodiscard]] Footprint footprint(Device device, Index units) const override {
    const Index rows = most_sample_rows(units);
    return {inputs_.buffer_bytes(rows), output_bytes(units),
            coherence_scratch_bytes(device, parameters_, {rows, sample_cols()})};
  }

  [[nodiscard]] Index own_bytes(Device device, Index units, int threads) const override {
    const Index per_thread =
        device == Device::cpu ? coherence_thread_bytes(parameters_, sample_cols()) : 0;
    return inputs_.working_bytes(most_sample_rows(units), threads) + threads * per_thread;
  }

  void economise(Observer& observer) override { inputs_.drop_caches(observer); }

  Jobs read(const Tile& tile) override {
    return inputs_.read(with_halo(tile).scaled(parameters_.looks.rows), tile.inputs);
  }

  void compute(const Stream& stream, const Tile& tile) const override {
    const Range held = with_halo(tile);
    SlcTile samples = inputs_.view(held.size() * parameters_.looks.rows, tile.inputs);
    samples.first_row = held.begin;

    CoherenceLayers out{.rows = tile.units};
    std::size_t next = 0;
    if (layers_.coherence) out.coherence = output<float>(tile, next++);
    if (layers_.interferogram) out.interferogram = output<Complex>(tile, next++);
    if (layers_.amplitude) out.amplitude_reference = output<float>(tile, next++);
    if (layers_.amplitude) out.amplitude_secondary = output<float>(tile, next);
    estimate_coherence(stream, samples, parameters_, out, tile.scratch);
  }

 private:
  [[nodiscard]] Index sample_cols() const { return inputs_.region().cols.size(); }

  [[nodiscard]] Index most_sample_rows(Index units) const {
    return std::min(units + halo_.size(), shape().rows) * parameters_.looks.rows;
  }

  [[nodiscard]] Range with_halo(const Tile& tile) const {
    return halo_.around(tile.units).within({0, shape().rows});
  }

  CoherenceParameters parameters_;
  LayerChoice layers_;
  SlcInputs& inputs_;
  Halo halo_;
};

void check_request(const CoherenceRequest& request) {
  validate(request.parameters);
  const LayerChoice layers = request.layers;
  if (!layers.coherence && !layers.interferogram && !layers.amplitude) {
    throw InputError("--layers is empty. Choose from coherence, interferogram and amplitude.");
  }
  if (!request.quicklook.empty() && !layers.coherence && !layers.interferogram) {
    throw InputError(
        "--quicklook shows the coherence and the phase. Add one of coherence and "
        "interferogram to --layers.");
  }
}

void check_looks(const CoherenceRequest& request, Shape samples, Observer& observer) {
  const Shape looks = request.parameters.looks;
  if (looks.rows > samples.rows || looks.cols > samples.cols) {
    throw InputError(fmt::format("--looks {} is larger than the {}, which is {}. Take fewer looks.",
                                 to_string(looks), request.region ? "region" : "scene",
                                 to_string(samples)));
  }
  const Index nominal_looks = looks.count() * request.parameters.window.count();
  if (request.layers.coherence && nominal_looks < 9) {
    observer.warn(fmt::format(
        "window and looks span only {} of the 9 or more samples that coherence needs, so it is "
        "biased high. Use a larger --window or more --looks.",
        nominal_looks));
  }
}

}  // namespace

RunSummary run_coherence(Communicator& ranks, const CoherenceRequest& request,
                         const RunOptions& options, Observer& observer) {
  check_request(request);
  check_result_name(options.output);
  SlcInputs inputs(request);
  check_looks(request, inputs.region().shape(), observer);

  Run run(ranks, options, observer, "coherence");
  run.check_outputs({options.output}, {{"--quicklook", request.quicklook, png_signature}},
                    inputs.files());
  ResultLayout layout = coherence_layout(request.parameters, request.layers, inputs.region());
  CoherenceWork work(request, inputs, layout);
  run.prepare(work, Schedule::all(work.shape().rows));

  append(layout.attributes, inputs.attributes());
  append(layout.attributes, run.provenance());
  ResultFile result(ranks, options.output, options.overwrite, layout);
  work.write_to(result.layers());
  run.stream();
  result.publish();

  run.after_result([&] {
    if (!request.quicklook.empty())
      draw_coherence_quicklook(options.output, request.layers, request.quicklook);
  });
  return run.finish(inputs.bytes_read(), work.bytes_per_row());
}

}  // namespace halocorr
