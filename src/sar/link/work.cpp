#include "src/sar/link/work.hpp"

#include "kernels/stack/stack.hpp"
#include "src/sar/link/layout.hpp"

namespace halocorr {
namespace {

RasterWork::Needs needs_of(const linking::Pass& pass, LinkState& state) {
  RasterWork::Needs needs{.halo = pass.halo(),
                          .sums = 2 * pass.dates().size() + 1,
                          .operations_per_cell = pass.operations_per_cell(),
                          .is_uneven = true,
                          .leftover_rows = true,
                          .planes = {{link_layers::phase, pass.dates()},
                                     {link_layers::ministack_coherence, pass.ministacks()}}};
  if (!pass.is_first()) needs.reads = state.planes(pass.ministacks().begin, pass.compressed_read());
  if (pass.passes_on()) needs.writes = state.planes(pass.ministacks().end, pass.compressed_kept());
  if (pass.is_last()) return needs;
  for (const char* layer : {link_layers::temporal_coherence, link_layers::amplitude,
                            link_layers::neighbours, link_layers::ps})
    needs.planes[layer] = {};
  return needs;
}

}  // namespace

LinkWork::LinkWork(const linking::Pass& pass, const SlcRasters& inputs, const CellGrid& grid,
                   const ResultLayout& layout, LinkState& state)
    : RasterWork(inputs.rasters, grid, layout, needs_of(pass, state)),
      pass_(pass),
      places_(inputs.places.begin() + pass.dates().begin, inputs.places.begin() + pass.dates().end),
      mask_(inputs.mask) {}

void LinkWork::reserve(Arena& arena, Device device, Shape /*samples*/, Shape cells) const {
  pass_.reserve(arena, device, cells.rows);
}

Index LinkWork::other_bytes(Device device, Index /*units*/, int threads) const {
  return device == Device::cpu ? threads * pass_.thread_bytes() : 0;
}

linking::State LinkWork::state_in(std::span<const Bytes> buffers, Index first_row) const {
  if (buffers.empty()) return {};
  const linking::Geometry& geometry = pass_.geometry();
  const Index first = first_row * geometry.stride.rows;
  const Index cols = geometry.samples.cols;
  linking::State state{{reinterpret_cast<linking::SampleHistory*>(buffers[0].data()), first, cols},
                       {reinterpret_cast<linking::CellHistory*>(buffers[1].data()), first_row,
                        geometry.cells().cols}};
  for (const Bytes image : buffers.subspan(2))
    state.compressed.push_back({reinterpret_cast<Complex*>(image.data()), first, cols});
  return state;
}

void LinkWork::compute_rows(const Stream& stream, const RasterInputs& in, const RasterOutputs& out,
                            Arena& arena) const {
  const Index dates = pass_.dates().size();
  linking::PassRows tile{
      .rows = out.rows(),
      .inputs = {.mask = in.raster(mask_)},
      .first_input_row = in.rows.begin * grid().stride.rows,
      .earlier = state_in(in.carried, in.rows.begin),
      .later = state_in(out.carried(), out.rows().begin),
      .layers = {out.plane<float>(link_layers::phase).data,
                 out.plane<float>(link_layers::ministack_coherence).data,
                 out.plane<float>(link_layers::temporal_coherence).data,
                 out.plane<float>(link_layers::amplitude).data,
                 out.plane<std::uint16_t>(link_layers::neighbours).data,
                 out.plane<std::uint8_t>(link_layers::ps).data, out.sums() + 2 * dates},
      .layer_rows = out.rows()};
  for (const auto& [image, phase] : places_) {
    tile.inputs.images.push_back(in.raster(image));
    tile.inputs.phases.push_back(in.raster(phase));
  }
  stream.clear(std::as_writable_bytes(std::span(tile.layers.unconverged, 1)));
  pass_.run(stream, tile, arena);
  tally_planes(stream, {tile.layers.phase, dates, out.shape().count()},
               reinterpret_cast<PlaneTally*>(out.sums()));
}

}  // namespace halocorr
