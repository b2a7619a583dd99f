#include "src/sar/coherence/pair_work.hpp"

#include "kernels/stack/stack.hpp"
#include "src/sar/coherence/layout.hpp"

namespace halocorr {
namespace {

RasterWork::Needs needs_of(const CoherenceOptions& options, const SlcRasters& inputs,
                           const PairPlan& plan, const std::vector<ScratchPlane*>& reused) {
  const auto [looks, window, min_valid, remove_fringes] = options.parameters;
  const Index planes = std::ssize(plan.pairs) + (options.layers.dispersion ? inputs.images : 0);
  return {
      .halo = options.layers.coherence ? coherence_halo(options.parameters) : Halo{},
      .sums = 2 * planes,
      .operations_per_cell = static_cast<double>(
          planes * ((remove_fringes ? 400 : 10) * looks.count() + 4 * (window.rows + window.cols))),
      .deciding_rasters = reused.empty() ? inputs.images : 0,
      .reads = reused};
}

PlaneTally* tallies_of(const RasterOutputs& out) {
  return reinterpret_cast<PlaneTally*>(out.sums());
}

}  // namespace

PairWork::PairWork(const CoherenceOptions& options, const SlcRasters& inputs, const PairPlan& plan,
                   const std::vector<ScratchPlane*>& reused, const CellGrid& grid,
                   const ResultLayout& layout)
    : RasterWork(inputs.rasters, grid, layout, needs_of(options, inputs, plan, reused)),
      options_(options),
      inputs_(inputs),
      plan_(plan) {
  for (Index date = 0; date < plan.after_event; ++date)
    consecutive_.push_back(plan.consecutive(date));
}

PairWork::Scratch PairWork::take_scratch(Arena& arena, Device device, Shape samples,
                                         Shape cells) const {
  const auto has_phase = [&](Index image) { return inputs_.places[image].phase.has_value(); };
  bool subtracts_phases = std::ranges::any_of(plan_.pairs, has_phase, &Pair::secondary);
  for (Index date = 1; date <= plan_.after_event; ++date) subtracts_phases |= has_phase(date);
  return {arena.take_bytes(coherence_scratch_bytes(device, options_.parameters, samples)),
          arena.take<double>(subtracts_phases ? samples : Shape{}),
          arena.take<float>(options_.layers.dispersion ? inputs_.images * cells.count() : 0),
          arena.take<float>(plan_.after_event * cells.count())};
}

void PairWork::reserve(Arena& arena, Device device, Shape samples, Shape cells) const {
  take_scratch(arena, device, samples, cells);
}

Index PairWork::other_bytes(Device device, Index /*units*/, int threads) const {
  return device == Device::cpu
             ? threads * coherence_thread_bytes(options_.parameters, grid().region.cols.size())
             : 0;
}

SlcTile PairWork::samples_of(const RasterInputs& in, Pair pair) const {
  const SlcRasters::Places reference = inputs_.places[pair.reference];
  return {in.raster(reference.image), in.raster(inputs_.places[pair.secondary].image),
          in.raster(inputs_.mask), in.raster(reference.phase), in.rows.begin};
}

void PairWork::compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                            Arena& arena) const {
  const Scratch scratch = take_scratch(arena, stream.device(), in.rasters[0].shape, out.shape());
  if (!plan_.pairs.empty()) compute_pairs(stream, in, out, scratch);
  if (plan_.after_event > 0) compute_change(stream, in, out, scratch);
  if (options_.layers.dispersion) compute_dispersion(stream, in, out, scratch);
}

void PairWork::compute_pair(const Stream& stream, const RasterInputs& in, Pair pair,
                            const CoherenceLayers& layers, const Scratch& scratch) const {
  SlcTile samples = samples_of(in, pair);
  if (const RasterView secondary_phase = in.raster(inputs_.places[pair.secondary].phase)) {
    subtract_phases(stream, samples.phase, secondary_phase, scratch.phase);
    samples.phase = {reinterpret_cast<std::byte*>(scratch.phase.data),
                     scratch.phase.shape,
                     {SampleType::float64}};
  }
  estimate_coherence(stream, samples, options_.parameters, layers, scratch.kernel);
}

void PairWork::compute_pairs(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                             const Scratch& scratch) const {
  const Index count = std::ssize(plan_.pairs);
  auto carried = in.carried.begin();
  const auto copy = [&]<typename T>(View2D<T> to) {
    if (!to) return;
    const Index halo = (out.rows().begin - in.rows.begin) * to.shape.cols * Index{sizeof(T)};
    const Bytes bytes = std::as_writable_bytes(std::span(to.data, to.shape.count()));
    stream.copy(bytes, (carried++)->subspan(halo, bytes.size()));
  };
  for (Index i = 0; i < count; ++i) {
    const CoherenceLayers layers{out.rows(), out.plane<float>(layer_names::coherence, i),
                                 out.plane<Complex>(layer_names::interferogram, i),
                                 out.plane<float>(layer_names::amplitude_reference, i),
                                 out.plane<float>(layer_names::amplitude_secondary, i)};
    if (!plan_.is_reused(i)) {
      compute_pair(stream, in, plan_.pairs[i], layers, scratch);
      continue;
    }
    copy(layers.coherence);
    copy(layers.interferogram);
    copy(layers.amplitude_reference);
    copy(layers.amplitude_secondary);
  }
  const auto* const first_layer = reinterpret_cast<const float*>(out.bytes(0).data());
  if (const auto mean = out.plane<float>(layer_names::mean_coherence))
    average_planes(stream, first_layer, count, mean);
  const Index stride = !options_.layers.coherence && options_.layers.interferogram ? 2 : 1;
  tally_planes(stream, {first_layer, count, out.shape().count(), stride}, tallies_of(out));
}

void PairWork::compute_change(const Stream& stream, const RasterInputs& in,
                              const RasterOutputs& out, const Scratch& scratch) const {
  const Shape shape = out.shape();
  for (Index date = 0; date < plan_.after_event; ++date) {
    const std::span own(scratch.consecutive + date * shape.count(), shape.count());
    if (const std::optional<Index> pair = consecutive_[date]) {
      const float* const known = out.plane<float>(layer_names::coherence, *pair).data;
      stream.copy(std::as_writable_bytes(own), std::as_bytes(std::span(known, own.size())));
    } else {
      compute_pair(stream, in, {date, date + 1}, {out.rows(), {own.data(), shape}}, scratch);
    }
  }
  measure_change(
      stream, scratch.consecutive, plan_.after_event,
      {out.plane<float>(layer_names::coherence_before),
       out.plane<float>(layer_names::coherence_across),
       out.plane<float>(layer_names::coherence_drop), out.plane<float>(layer_names::drop_score)});
}

void PairWork::compute_dispersion(const Stream& stream, const RasterInputs& in,
                                  const RasterOutputs& out, const Scratch& scratch) const {
  const Shape shape = out.shape();
  for (Index i = 0; i < inputs_.images; ++i) {
    // An image that is paired with itself is void only where it alone is.
    const CoherenceLayers own{
        .rows = out.rows(), .amplitude_reference = {scratch.amplitudes + i * shape.count(), shape}};
    estimate_coherence(stream, samples_of(in, {i, i}), options_.parameters, own, {});
  }
  disperse_planes(stream, scratch.amplitudes, inputs_.images,
                  out.plane<float>(layer_names::dispersion));
  tally_planes(stream, {scratch.amplitudes, inputs_.images, shape.count()},
               tallies_of(out) + plan_.pairs.size());
}

}  // namespace halocorr
