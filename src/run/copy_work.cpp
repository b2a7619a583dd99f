#include "src/run/copy_work.hpp"

namespace halocorr {

void CopyWork::add(ScratchPlane& from, std::size_t layer, Index plane) {
  const Range all{0, from.rows()};
  const Index step = std::min(all.size(), ceil_div(Index{256} << 10, from.row_bytes()));
  for (Index i = 0; i < ceil_div(all.size(), step); ++i)
    pieces_.push_back({&from, all.piece(i, step), layer, plane});
  piece_bytes_ = std::max(piece_bytes_, step * from.row_bytes());
  sources_.push_back(&from);
}

Stage CopyWork::stage() {
  return {.work = this,
          .schedule = Schedule::all(std::ssize(pieces_)),
          .before =
              [this](JobContext& context) {
                writers_ = context.layers;
                return true;
              },
          .reads = sources_};
}

Jobs CopyWork::read(const Tile& tile) {
  Jobs jobs;
  for (Index unit = tile.units.begin; unit < tile.units.end; ++unit) {
    jobs.emplace_back(
        [piece = pieces_[unit], to = bytes_of(tile, unit)] { piece.from->read(piece.rows, to); });
  }
  return jobs;
}

void CopyWork::write(const Tile& tile) const {
  for (Index unit = tile.units.begin; unit < tile.units.end; ++unit) {
    const auto& [from, rows, layer, plane] = pieces_[unit];
    const RowWriter& to = writers_.at(layer);
    // A layer's rows are those of its last axis, and several may make one row of the plane.
    to.write(rows.shifted(plane * from->rows()).scaled(from->row_bytes() / to.row_bytes()),
             bytes_of(tile, unit));
  }
}

}  // namespace halocorr
