#pragma once

#include <array>
#include <memory>

#include "src/coherence.hpp"

namespace halocorr {

/// The rasters of a pair, open and on one grid, as if cropped to the region.
class SlcInputs {
 public:
  explicit SlcInputs(const CoherenceRequest& request);

  /// In the samples of the files.
  [[nodiscard]] Box region() const { return region_; }

  /// The names of the inputs, and whatever else decides how they were read.
  [[nodiscard]] Attributes attributes() const;

  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] Index bytes_read() const;

  /// The size of each raster's buffer for so many rows.
  [[nodiscard]] std::vector<Index> buffer_bytes(Index rows) const;

  [[nodiscard]] Index working_bytes(Index rows, int threads) const;
  void drop_caches(Observer& observer);

  /// `rows` count from the top of the region.
  Jobs read(Range rows, const std::vector<Bytes>& buffers);

  /// What `read` put into the buffers, or a copy of it.
  [[nodiscard]] SlcTile view(Index rows, const std::vector<Bytes>& buffers) const;

 private:
  struct Input {
    std::string role;
    RasterView SlcTile::* view;
    std::unique_ptr<RasterReader> reader;
  };

  void add(std::string role, RasterView SlcTile::* view, const RasterSource& source,
           SampleKind kind);

  std::vector<Input> inputs_;
  Box region_;
};

}  // namespace halocorr
