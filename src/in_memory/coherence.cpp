#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/in_memory/sar.hpp"

namespace halocorr::in_memory {
namespace {

Shape cells_of(const SlcPair& pair, const CoherenceParameters& parameters) {
  validate(parameters);
  const Shape samples = pair.reference.shape;
  const Shape cells{samples.rows / parameters.looks.rows, samples.cols / parameters.looks.cols};
  if (cells.count() > 0) return cells;
  throw InputError(compose("`looks` {} is larger than the scene, which is {}. Give fewer.",
                           to_string(parameters.looks), to_string(samples)));
}

/// One of the two layers is null.
void estimate_layer(Call& call, const SlcPair& pair, const CoherenceParameters& parameters,
                    const Planes& coherence, const Planes& interferogram) {
  const Stream& stream = call.stream();
  const Range all{0, cells_of(pair, parameters).rows};
  const Halo halo = coherence.data != nullptr ? coherence_halo(parameters) : Halo{};
  call.for_each_band({all.size(), halo.size()}, [&](Range rows, Band& band) {
    const Range held = halo.around(rows).within(all);
    const auto read = [&](const Array& array) {
      return band.read(array.rows(held.scaled(parameters.looks.rows)));
    };
    const SlcTile tile{read(pair.reference), read(pair.secondary), read(pair.mask),
                       read(pair.phase), held.begin};
    const CoherenceLayers layers{rows, band.write_rows<float>(coherence, rows),
                                 band.write_rows<Complex>(interferogram, rows)};
    const Bytes scratch = band.arena().take_bytes(
        coherence_scratch_bytes(stream.device(), parameters, tile.reference.shape));
    return [=, &stream] { estimate_coherence(stream, tile, parameters, layers, scratch); };
  });
}

}  // namespace

void coherence(Call& call, const SlcPair& pair, const CoherenceParameters& parameters) {
  const Shape cells = cells_of(pair, parameters);
  if (const Index looks = parameters.looks.count() * parameters.window.count(); looks < 9) {
    call.warn(compose(
        "`window` and `looks` span only {} of the 9 or more samples that coherence needs, so it "
        "is biased high.",
        looks));
  }
  estimate_layer(call, pair, parameters,
                 call.add_result("coherence", SampleType::float32, {cells.rows, cells.cols}), {});
}

void interferogram(Call& call, const SlcPair& pair, const CoherenceParameters& parameters) {
  const Shape cells = cells_of(pair, parameters);
  estimate_layer(call, pair, parameters, {},
                 call.add_result("interferogram", SampleType::complex64, {cells.rows, cells.cols}));
}

}  // namespace halocorr::in_memory
