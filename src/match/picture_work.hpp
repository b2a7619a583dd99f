#pragma once

#include "src/match/hit_store.hpp"
#include "src/match/search_work.hpp"
#include "src/run/job.hpp"
#include "src/run/void_planes.hpp"

namespace halocorr {

/// The search of one picture. A band serves all the objects.
///
/// A unit is a row of positions, so that an attempt with another --memory can go on from any. Maps
/// depend on where the matcher's own units start, so with maps a unit is one of those.
class PictureWork final : public SearchWork {
 public:
  PictureWork(const RasterSet& picture, const ObjectSet& objects, Matcher& matcher, HitStore& hits,
              bool with_maps);

  [[nodiscard]] Stage stage();

  [[nodiscard]] Index amount(Range units) const override { return rows_of(units).size(); }
  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  Jobs read(const Tile& tile) override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void write(const Tile& tile) const override;
  void retire(const Tile& tile) override;
  std::vector<Int128> checkpoint() override;
  void restore(std::span<const Int128> sums) override { hits_.restore(voids_.restore(sums)); }

 private:
  [[nodiscard]] Shape band_shape(Index units) const override;
  [[nodiscard]] TileTraits own_traits() const override;
  [[nodiscard]] Index other_bytes(Device device, Index units, int threads) const override;
  [[nodiscard]] Range rows_of(Range units) const;
  [[nodiscard]] Box band_of(Range units) const;

  const RasterInfo& picture_;
  Matcher& matcher_;
  HitStore& hits_;
  bool with_maps_;
  Index unit_rows_;
  std::vector<RowWriter> writers_;  ///< One for each object that has positions.
  Ranges retired_rows_;
  VoidPlanes voids_{1, 1};
};

}  // namespace halocorr
