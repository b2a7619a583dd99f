#pragma once

#include "io/hdf5/contents.hpp"
#include "io/result/row_writer.hpp"
#include "src/run/cell_grid.hpp"
#include "src/sar/stack_pairs.hpp"

namespace halocorr {

/// One plane of a result's layer.
std::unique_ptr<RasterReader> open_layer(const std::string& result, const std::string& layer,
                                         Index plane = 0);

/// A result of one command, as the input of another.
class EarlierResult {
 public:
  /// Absent unless `source` is the whole of a result that one of the `commands` wrote, or any
  /// command if there are none.
  static std::optional<EarlierResult> open(const RasterSource& source,
                                           const std::vector<std::string>& commands);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// For a mosaic, the command that made its parts.
  [[nodiscard]] std::string command() const;

  [[nodiscard]] const Hdf5Contents& contents() const { return contents_; }
  [[nodiscard]] const Attributes& attributes() const { return contents_.attributes; }
  [[nodiscard]] bool has(const std::string& layer) const {
    return contents_.find(layer) != nullptr;
  }

  /// All planes of a layer, as `open_planes` gives them.
  [[nodiscard]] std::unique_ptr<RasterReader> planes(const std::string& layer) const;

  /// A root attribute of so many whole numbers. Throws an `InputError` if it is not there.
  [[nodiscard]] std::vector<Index> counts(const std::string& name, std::size_t size,
                                          Index least = 1) const;

  /// Empty if it has none.
  [[nodiscard]] const std::vector<Date>& dates() const { return dates_; }
  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }

  /// Where its cells lie among the samples of the first images.
  [[nodiscard]] CellGrid cell_grid() const;

  /// Makes a layout of the same cells say the same.
  void pass_on_grid(ResultLayout& layout) const;

  void pass_on(const std::string& attribute, ResultLayout& layout) const;

  [[noreturn]] void refuse_damaged(const std::string& part) const;

 private:
  EarlierResult(std::string path, Hdf5Contents contents);

  std::string path_;
  Hdf5Contents contents_;
  std::vector<Date> dates_;
  std::vector<Pair> pairs_;
};

/// Writes all of a float32 raster into a layer, on the calling thread.
void copy_layer(RasterReader& from, const RowWriter& to);

}  // namespace halocorr
