#include "kernels/linking/pass.hpp"
#include "runtime/compose.hpp"
#include "runtime/text.hpp"
#include "src/in_memory/sar.hpp"

namespace halocorr::in_memory {
namespace {

using linking::CellHistory;
using linking::Pass;
using linking::SampleHistory;

/// What the passes so far have left for the next, over the whole scene.
class CarriedState {
 public:
  CarriedState() = default;

  /// Room for what `pass` leaves, beside the images of `earlier` that `next` still needs.
  CarriedState(Call& call, const Pass& pass, const Pass& next, const CarriedState& earlier) {
    const auto allocate = [&](Shape shape, Index value_bytes) {
      return call.allocate_plane(shape.rows, shape.cols * value_bytes);
    };
    const linking::Geometry& geometry = pass.geometry();
    samples_ = allocate(geometry.samples, sizeof(SampleHistory));
    cells_ = allocate(geometry.cells(), sizeof(CellHistory));
    for (Index i = next.compressed_read().begin; i < next.compressed_read().end; ++i) {
      compressed_[i] = pass.compressed_kept().contains(i)
                           ? allocate(geometry.samples, sizeof(Complex))
                           : earlier.compressed_.at(i);
    }
  }

  /// Some rows of cells, with the compressed images of those ministacks. `fetch` turns rows of a
  /// plane into memory on the stream's device.
  template <typename Fetch>
  linking::State part(const linking::Geometry& geometry, Range rows, Range ministacks,
                      const Fetch& fetch) const {
    const Range samples = geometry.sample_rows(rows);
    const Index cols = geometry.samples.cols;
    linking::State state{
        {reinterpret_cast<SampleHistory*>(fetch(samples_.second, samples)), samples.begin, cols},
        {reinterpret_cast<CellHistory*>(fetch(cells_.second, rows)), rows.begin,
         geometry.cells().cols}};
    for (Index i = ministacks.begin; i < ministacks.end; ++i) {
      state.compressed.push_back(
          {reinterpret_cast<Complex*>(fetch(compressed_.at(i).second, samples)), samples.begin,
           cols});
    }
    return state;
  }

 private:
  using Held = std::pair<Call::Block, Planes>;

  Held samples_;
  Held cells_;
  std::map<Index, Held> compressed_;  ///< By ministack.
};

struct LinkResults {
  LinkResults(Call& call, Index dates, Index ministacks, Shape cells) {
    const auto [rows, cols] = cells;
    phase = call.add_result("phase", SampleType::float32, {dates, rows, cols});
    ministack_coherence =
        call.add_result("ministack_coherence", SampleType::float32, {ministacks, rows, cols});
    temporal_coherence = call.add_result("temporal_coherence", SampleType::float32, {rows, cols});
    amplitude = call.add_result("amplitude", SampleType::float32, {rows, cols});
    neighbours = call.add_result("neighbours", SampleType::uint16, {rows, cols});
    ps = call.add_result("ps", SampleType::uint8, {rows, cols});
  }

  LinkLayers written_by(const Pass& pass, Range rows, Band& band) const {
    LinkLayers layers{band.write<float>(phase.some(pass.dates()), rows),
                      band.write<float>(ministack_coherence.some(pass.ministacks()), rows)};
    if (!pass.is_last()) return layers;
    layers.temporal_coherence = band.write<float>(temporal_coherence, rows);
    layers.amplitude = band.write<float>(amplitude, rows);
    layers.neighbours = band.write<std::uint16_t>(neighbours, rows);
    layers.ps = band.write<std::uint8_t>(ps, rows);
    return layers;
  }

  Planes phase;
  Planes ministack_coherence;
  Planes temporal_coherence;
  Planes amplitude;
  Planes neighbours;
  Planes ps;
};

LinkInputs read_dates(const SlcStack& stack, Range dates, Range samples, Band& band) {
  LinkInputs inputs{.mask = band.read(stack.mask.rows(samples))};
  for (Index date = dates.begin; date < dates.end; ++date) {
    inputs.images.push_back(band.read(stack.images[date].rows(samples)));
    if (!stack.phases.empty()) inputs.phases.push_back(band.read(stack.phases[date].rows(samples)));
  }
  return inputs;
}

void check_stack(const SlcStack& stack) {
  const auto fits = [&](const Array& array, bool complex) {
    return array.shape == stack.images[0].shape && is_complex(array.encoding.type) == complex;
  };
  const auto is_image = [&](const Array& array) { return array && fits(array, true); };
  const auto is_companion = [&](const Array& array) { return !array || fits(array, false); };
  if (std::ranges::all_of(stack.images, is_image) && is_companion(stack.mask) &&
      std::ranges::all_of(stack.phases, is_companion) &&
      (stack.phases.empty() || stack.phases.size() == stack.images.size()))
    return;
  throw std::invalid_argument(
      "link needs complex images, a real mask, and no phases or a real one for each image, all of "
      "one shape");
}

void run_pass(Call& call, const Pass& pass, const SlcStack& stack, const CarriedState& earlier,
              const CarriedState& later, const LinkResults& results) {
  const Stream& stream = call.stream();
  const linking::Geometry& geometry = pass.geometry();
  const Range all{0, geometry.cells().rows};
  Bands bands{all.size(), pass.halo().size()};
  if (stream.device() == Device::gpu) {
    // A GPU cannot be interrupted within a band, and takes a second or two for so many operations.
    constexpr double operations = 4e12;
    bands.most =
        1 + static_cast<Index>(operations / pass.operations_per_cell()) / geometry.cells().cols;
  }
  call.for_each_band(bands, [&](Range rows, Band& band) {
    const Range held = pass.halo().around(rows).within(all);
    const Range samples = geometry.sample_rows(held);
    linking::PassRows tile{.rows = rows,
                           .inputs = read_dates(stack, pass.dates(), samples, band),
                           .first_input_row = samples.begin,
                           .layers = results.written_by(pass, rows, band),
                           .layer_rows = rows};
    if (!pass.is_first()) {
      tile.earlier = earlier.part(
          geometry, held, pass.compressed_read(), [&](const Planes& plane, Range some) {
            // A pass never writes to its earlier state.
            return const_cast<std::byte*>(band.read_dense(plane.bytes().rows(some)).data);
          });
    }
    if (!pass.is_last()) {
      tile.later = later.part(
          geometry, rows, pass.compressed_kept(),
          [&](const Planes& plane, Range some) { return band.write<std::byte>(plane, some); });
    }
    Arena sizes;
    pass.reserve(sizes, stream.device(), rows.size());
    const Bytes scratch = band.arena().take_bytes(sizes.used());
    return [tile, scratch, &pass, &stream] {
      Arena arena(scratch);
      pass.run(stream, tile, arena);
    };
  });
}

}  // namespace

void link(Call& call, const SlcStack& stack, const LinkParameters& parameters) {
  const Index dates = std::ssize(stack.images);
  const Shape samples = stack.images.empty() ? Shape{} : stack.images[0].shape;
  validate(parameters, dates, samples);
  check_stack(stack);
  if (parameters.window.count() < linking::least_neighbours) {
    call.warn(compose(
        "`window` {} has fewer than {} samples, so the temporal coherence is NaN everywhere.",
        to_string(parameters.window), linking::least_neighbours));
  }
  const std::vector<Pass> passes = Pass::plan(parameters, dates, samples);
  const LinkResults results(call, dates, passes.back().ministacks().end,
                            passes[0].geometry().cells());
  const auto run_passes = [&] {
    CarriedState earlier;
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Pass& pass = passes[i];
      CarriedState later =
          pass.is_last() ? CarriedState() : CarriedState(call, pass, passes[i + 1], earlier);
      run_pass(call, pass, stack, earlier, later, results);
      if (passes.size() > 1) call.stream().synchronize();
      earlier = std::move(later);
    }
  };
  call.rehearse(run_passes);
  run_passes();
}

}  // namespace halocorr::in_memory
