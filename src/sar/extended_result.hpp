#pragma once

#include "src/run/job.hpp"
#include "src/sar/common_area.hpp"
#include "src/sar/earlier_result.hpp"

namespace halocorr {

/// The result that `extend` names. A run takes planes from it, once it has checked that it would
/// compute the same.
class ExtendedResult {
 public:
  /// Refuses anything but a result of that command, with dates.
  ExtendedResult(const std::string& path, const std::string& command);

  [[nodiscard]] const EarlierResult& result() const { return result_; }
  [[nodiscard]] const std::string& path() const { return result_.path(); }
  [[nodiscard]] const std::vector<Date>& dates() const { return result_.dates(); }

  /// That of the samples from which it was made, if they lie on a map.
  [[nodiscard]] std::optional<NamedArea> sample_area() const;

  /// For each of `pairs`, its plane in this result, if it has one.
  [[nodiscard]] std::vector<std::optional<Index>> find_pairs(const std::vector<Pair>& pairs,
                                                             const std::vector<Date>& dates) const;

  /// A plane of a dataset, whose planes must have so many rows of such a length.
  [[nodiscard]] ScratchPlane plane(const std::string& dataset, Index index, Index rows,
                                   Index row_bytes) const;

  /// Refuses a parameter that has changed. Null stands for one that is not given.
  void check_parameter(const std::string& name, const AttributeValue* value) const;

  /// Refuses a raster that is no longer the one that this result has read as `name_then`.
  void check_raster(const std::string& name_then, const std::string& name_now,
                    Observer& observer) const;

  /// Refuses a layout of other parameters, masks or grid, and makes it that of an extension.
  void adopt(ResultLayout& layout, const RasterSet& rasters, Observer& observer) const;

  /// Makes this result one of the job's inputs, and has the job refuse another kind of device. The
  /// job's stages must be set.
  void attach(CommandJob& job) const;

 private:
  void check_grid(const ResultLayout& layout, const RasterSet& rasters) const;

  EarlierResult result_;
  std::shared_ptr<const File> file_;
  RasterInfo cells_;  ///< One of its layers.
};

}  // namespace halocorr
