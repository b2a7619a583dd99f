#include "src/match/picture_work.hpp"

namespace halocorr {

constexpr Index score_bytes = sizeof(float);

PictureWork::PictureWork(RasterReader& picture, const ObjectSet& objects, const Matcher& matcher,
                         HitStore& hits, bool with_maps)
    : SearchWork(objects),
      picture_(picture),
      matcher_(matcher),
      hits_(hits),
      with_maps_(with_maps) {}

Range PictureWork::rows_of(Range units) const {
  return units.scaled(matcher_.unit_rows()).within({0, matcher_.rows()});
}

Box PictureWork::band_of(Range units) const {
  return {matcher_.with_halo(rows_of(units)), {0, picture_.info().shape.cols}};
}

Index PictureWork::halo_units() const {
  return (matcher_.halo_rows() + picture_.rows_wasted()) / matcher_.unit_rows();
}

Index PictureWork::units_decoded_together() const {
  return std::max<Index>(1, picture_.rows_kept() / matcher_.unit_rows());
}

Footprint PictureWork::footprint(Device /*device*/, Index units) const {
  const Index rows = amount({0, units});
  const Index samples = band_of({0, units}).shape().count();
  Footprint sizes{{samples * size_of(picture_.info().encoding.type), object_bytes()},
                  {},
                  matcher_.scratch_bytes(rows)};
  for (Index i = 0; with_maps_ && i < objects().size(); ++i) {
    const Shape map = matcher_.positions(i);
    sizes.outputs.push_back(std::min(rows, map.rows) * map.cols * score_bytes);
  }
  return sizes;
}

Index PictureWork::own_bytes(Device /*device*/, Index units, int threads) const {
  const Shape band = band_of({0, units}).shape();
  return picture_.working_bytes(band, threads) + search_bytes(amount({0, units}) * band.cols) +
         hits_.working_bytes(matcher_.rows() * band.cols);
}

void PictureWork::economise(Observer& observer) {
  if (!picture_.drop_cache()) return;
  observer.note("the chunks of " + picture_.info().name +
                " are decoded more than once, to save memory. More --memory is faster.");
}

Jobs PictureWork::read(const Tile& tile) {
  Jobs jobs = picture_.read(band_of(tile.units), tile.inputs.at(0));
  jobs.push_back(copy_objects(tile));
  return jobs;
}

void PictureWork::compute(const Stream& stream, const Tile& tile) const {
  MatchTile band{
      .rows = rows_of(tile.units),
      .picture = {tile.inputs.at(0).data(), band_of(tile.units).shape(), picture_.info().encoding},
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
    bytes_written_ += rows.size() * map.cols * score_bytes;
  }
}

}  // namespace halocorr
