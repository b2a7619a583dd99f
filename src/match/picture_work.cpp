#include "src/match/picture_work.hpp"

namespace halocorr {

constexpr Index score_bytes = sizeof(float);

PictureWork::PictureWork(const RasterSet& picture, const ObjectSet& objects, Matcher& matcher,
                         HitStore& hits, bool with_maps)
    : SearchWork(picture, with_maps ? matcher.unit_rows() : 1, objects),
      picture_(picture.info(0)),
      matcher_(matcher),
      hits_(hits),
      with_maps_(with_maps),
      unit_rows_(with_maps ? matcher.unit_rows() : 1) {}

Stage PictureWork::stage() {
  Stage search{this, Schedule::all(ceil_div(matcher_.rows(), unit_rows_))};
  search.before = [this](JobContext& context) {
    matcher_.prepare(context.placement.device);
    hits_.keep_in(context.progress_folder);
    writers_ = context.layers;
    return true;
  };
  search.after = [this](JobContext& context) {
    if (matcher_.rows() > 0) voids_.warn(picture_.name, *context.reduction, context.observer);
  };
  return search;
}

Range PictureWork::rows_of(Range units) const {
  return units.scaled(unit_rows_).within({0, matcher_.rows()});
}

Box PictureWork::band_of(Range units) const {
  return {matcher_.with_halo(rows_of(units)), {0, picture_.shape.cols}};
}

Shape PictureWork::band_shape(Index units) const {
  return {matcher_.most_with_halo(amount({0, units})), picture_.shape.cols};
}

TileTraits PictureWork::own_traits() const {
  return {.halo_units = matcher_.halo_rows() / unit_rows_,
          .tile_multiple = matcher_.unit_rows() / unit_rows_};
}

Footprint PictureWork::footprint(Device /*device*/, Index units) const {
  const Index rows = amount({0, units});
  const Index samples = band_shape(units).count();
  Footprint sizes{{samples * size_of(picture_.encoding.type)}, {}, matcher_.scratch_bytes(rows)};
  for (Index i = 0; with_maps_ && i < objects().size(); ++i) {
    const Shape map = matcher_.positions(i);
    sizes.outputs.push_back(std::min(rows, map.rows) * map.cols * score_bytes);
  }
  return sizes;
}

Index PictureWork::other_bytes(Device /*device*/, Index units, int /*threads*/) const {
  return search_bytes(amount({0, units}) * picture_.shape.cols) +
         hits_.working_bytes(matcher_.rows() * picture_.shape.cols);
}

Jobs PictureWork::read(const Tile& tile) {
  return rasters().reader(0).read(band_of(tile.units), tile.inputs.at(0));
}

void PictureWork::compute(const Stream& stream, const Tile& tile) const {
  MatchTile band{
      .rows = rows_of(tile.units),
      .picture = {tile.inputs.at(0).data(), band_of(tile.units).shape(), picture_.encoding},
      .objects = objects_of(tile),
      .scratch = tile.scratch};
  for (const Bytes map : tile.outputs) band.maps.push_back(reinterpret_cast<float*>(map.data()));
  matcher_.search(stream, band, hits_);
}

void PictureWork::write(const Tile& tile) const {
  std::size_t layer = 0;
  for (Index i = 0; i < std::ssize(tile.outputs); ++i) {
    const Shape map = matcher_.positions(i);
    if (map.count() == 0) continue;
    const RowWriter& writer = writers_.at(layer++);
    const Range rows = rows_of(tile.units).within({0, map.rows});
    if (!rows.empty()) writer.write(rows, tile.outputs[i]);
  }
}

void PictureWork::retire(const Tile& tile) {
  extend(retired_rows_, rows_of(tile.units));
  voids_.look({0, 1}, tile.inputs.at(0), picture_.encoding);
}

std::vector<Int128> PictureWork::checkpoint() {
  std::vector<Int128> sums = voids_.checkpoint();
  hits_.checkpoint(retired_rows_, sums);
  return sums;
}

}  // namespace halocorr
