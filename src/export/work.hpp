#pragma once

#include <map>
#include <mutex>

#include "io/export/exported_file.hpp"
#include "src/export/geocoding.hpp"
#include "src/export/plan.hpp"
#include "src/run/job.hpp"

namespace halocorr {

/// Writes and publishes the planes' files, one after another, on one rank. A unit is a row, and the
/// planes follow one another.
class ExportWork final : public TileWork {
 public:
  /// `first` is the source, open at its first plane, and on the map if there is a `geocoder`.
  ExportWork(std::shared_ptr<RasterReader> first, const std::vector<ExportedPlane>& planes,
             const Geocoder* geocoder, const RunOptions& options);

  [[nodiscard]] Stage stage();
  [[nodiscard]] Index bytes_read() const { return bytes_read_ + (cube_ ? cube_->bytes_read() : 0); }

  [[nodiscard]] Footprint footprint(Device device, Index units) const override;
  [[nodiscard]] Index own_bytes(Device device, Index units, int threads) const override;
  void economise(Observer& observer) override;
  Jobs read(const Tile& tile) override;
  void compute(const Stream& stream, const Tile& tile) const override;
  void retire(const Tile& tile) override;

 private:
  /// Of one plane, while it is in flight.
  struct Source {
    std::shared_ptr<RasterReader> reader;
    Index first_row;
  };

  [[nodiscard]] Source open(Index plane) const;
  [[nodiscard]] Index row_bytes() const { return shape_.cols * size_of(encoding_.type); }
  [[nodiscard]] Index stored_row_bytes() const {
    return shape_.cols * size_of(first_->info().encoding.type);
  }
  [[nodiscard]] Encoding encoding_of(Index plane) const;

  /// Visits each plane of the tile with its own rows there, and the tile's row at which they start.
  void for_each_plane(const Tile& tile,
                      const std::function<void(Index, Range, Index)>& visit) const;

  std::shared_ptr<RasterReader> first_;
  std::shared_ptr<RasterReader> cube_;  ///< All planes of an array, which may share chunks.
  const std::vector<ExportedPlane>& planes_;
  const Geocoder* geocoder_;
  IfExists if_exists_;
  Shape shape_;
  Encoding encoding_;
  JobContext* context_ = nullptr;
  bool caching_ = true;
  mutable std::mutex mutex_;
  std::map<Index, Source> sources_;
  std::unique_ptr<ExportedFile> file_;
  bool has_value_ = false;  ///< In the plane that is being written.
  std::vector<std::string> voids_;
  Index bytes_read_ = 0;
};

}  // namespace halocorr
