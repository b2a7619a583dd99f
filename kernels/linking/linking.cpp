#include "kernels/linking/linking.hpp"

#include <array>

#include "kernels/linking/pass.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using linking::Pass;

/// The scratch memory of a whole stack: the states between its passes, and room for one band of
/// rows.
class StackScratch {
 public:
  StackScratch(Arena& arena, Device device, const std::vector<Pass>& passes) {
    const linking::Geometry& geometry = passes[0].geometry();
    const Shape cells = geometry.cells();
    const Shape samples = geometry.samples;
    // A pass writes one state while it reads the one before.
    for (std::size_t i = 0; i < std::min<std::size_t>(2, passes.size() - 1); ++i) {
      histories_.at(i) = {{arena.take<linking::SampleHistory>(samples.count()), 0, samples.cols},
                          {arena.take<linking::CellHistory>(cells.count()), 0, cells.cols}};
    }
    Index images = 0;
    Index band_bytes = 0;
    // Tall bands waste little on their halos.
    band_rows_ = std::max(24 * passes[0].halo().size(),
                          ceil_div(Index{1} << 20, geometry.stride.rows * samples.cols));
    band_rows_ = ceil_div(cells.rows, ceil_div(cells.rows, band_rows_));
    for (const Pass& pass : passes) {
      if (!pass.is_last())
        images = std::max(images, pass.ministacks().end - pass.compressed_read().begin);
      Arena counter;
      pass.reserve(counter, device, band_rows_);
      band_bytes = std::max(band_bytes, counter.used());
    }
    for (Index i = 0; i < images; ++i)
      ring_.push_back({arena.take<Complex>(samples.count()), 0, samples.cols});
    band_ = arena.take_bytes(band_bytes);
  }

  /// What pass number `index` leaves, with the compressed images of those ministacks.
  [[nodiscard]] linking::State state(std::size_t index, Range compressed) const {
    linking::State state = histories_.at(index % 2);
    for (Index i = compressed.begin; i < compressed.end; ++i)
      state.compressed.push_back(ring_[i % std::ssize(ring_)]);
    return state;
  }

  [[nodiscard]] Index band_rows() const { return band_rows_; }
  [[nodiscard]] Bytes band() const { return band_; }

 private:
  std::array<linking::State, 2> histories_;
  std::vector<linking::Rows<Complex>> ring_;
  Index band_rows_ = 0;
  Bytes band_;
};

void check_rasters(const LinkInputs& stack) {
  const auto fits = [&](const RasterView& raster, bool complex) {
    return raster.shape == stack.images[0].shape && is_complex(raster.encoding.type) == complex;
  };
  const auto is_image = [&](const RasterView& raster) { return raster && fits(raster, true); };
  const auto is_companion = [&](const RasterView& raster) {
    return !raster || fits(raster, false);
  };
  if (std::ranges::all_of(stack.images, is_image) && is_companion(stack.mask) &&
      std::ranges::all_of(stack.phases, is_companion) &&
      (stack.phases.empty() || stack.phases.size() == stack.images.size()))
    return;
  throw std::invalid_argument(
      "link_phases needs complex images, a real mask, and no phases or a real one for each image, "
      "all of one shape");
}

std::vector<RasterView> of_dates(const std::vector<RasterView>& rasters, Range dates) {
  if (rasters.empty()) return {};
  return {rasters.begin() + dates.begin, rasters.begin() + dates.end};
}

}  // namespace

void validate(const LinkParameters& parameters, Index dates, Shape samples) {
  const Shape window = parameters.window;
  for (const Index side : {window.rows, window.cols}) {
    if (side < 1 || side > max_link_window || side % 2 == 0)
      refuse_value("window", to_string(window), "odd sizes from 1 to 63, such as 15x29");
  }
  const Shape stride = parameters.stride;
  if (stride.rows < 1 || stride.cols < 1)
    refuse_value("stride", to_string(stride), "1 or more each way");
  if (!(parameters.alpha > 0 && parameters.alpha < 1)) {
    throw InputError(
        compose("`alpha` {} is out of range. Give a value between 0 and 1.", parameters.alpha));
  }
  check_count("ministack", parameters.ministack, 3, max_linked_images - 1);
  check_count("compressed", parameters.compressed, 1, max_linked_images - 3);
  if (parameters.ministack + parameters.compressed > max_linked_images) {
    throw InputError(
        compose("`ministack` {} and `compressed` {} add up to more than {}. Lower one.",
                parameters.ministack, parameters.compressed, max_linked_images));
  }
  check_range("ps-threshold", parameters.ps_threshold, 0, 1);
  if (dates < 3) {
    throw InputError(compose(
        "phase linking needs at least 3 dates, not {}. For one pair, use coherence.", dates));
  }
  if (stride.rows > samples.rows || stride.cols > samples.cols) {
    throw InputError(
        compose("`stride` {} is larger than the scene, which is {}. Give a smaller one.",
                to_string(stride), to_string(samples)));
  }
}

Index link_scratch_bytes(Device device, const LinkParameters& parameters, Index dates,
                         Shape samples) {
  validate(parameters, dates, samples);
  Arena arena;
  const StackScratch counted(arena, device, Pass::plan(parameters, dates, samples));
  return arena.used();
}

void link_phases(const Stream& stream, const LinkInputs& stack, const LinkParameters& parameters,
                 const LinkLayers& out, Bytes scratch) {
  const Shape samples = stack.images.empty() ? Shape{} : stack.images[0].shape;
  validate(parameters, std::ssize(stack.images), samples);
  check_rasters(stack);
  const std::vector<Pass> passes = Pass::plan(parameters, std::ssize(stack.images), samples);
  Arena arena(scratch);
  const StackScratch memory(arena, stream.device(), passes);
  if (out.unconverged) stream.clear(std::as_writable_bytes(std::span(out.unconverged, 1)));

  const Shape cells = passes[0].geometry().cells();
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const Pass& pass = passes[i];
    linking::PassRows tile{
        .inputs = {of_dates(stack.images, pass.dates()), of_dates(stack.phases, pass.dates()),
                   stack.mask},
        .earlier = pass.is_first() ? linking::State{} : memory.state(i - 1, pass.compressed_read()),
        .later = memory.state(i, pass.compressed_kept()),
        .layers = out,
        .layer_rows = {0, cells.rows}};
    if (out.phase) tile.layers.phase += pass.dates().begin * cells.count();
    if (out.ministack_coherence)
      tile.layers.ministack_coherence += pass.ministacks().begin * cells.count();
    for (Index band = 0; band < ceil_div(cells.rows, memory.band_rows()); ++band) {
      tile.rows = tile.layer_rows.piece(band, memory.band_rows());
      Arena own(memory.band());
      pass.run(stream, tile, own);
    }
  }
}

}  // namespace halocorr
