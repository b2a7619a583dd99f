#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/result/attributes.hpp"
#include "runtime/sample_type.hpp"

namespace halocorr {

struct DatasetEntry {
  std::string path;
  std::vector<Index> shape;
  std::optional<SampleType> type;  ///< Absent where the dataset does not hold numbers.
  bool is_axis = false;
  std::optional<Index> offset;  ///< In the file, if its values are stored in one piece.
  std::string columns;          ///< Of a table of numbers, such as `row:int64,score:float64`.
};

struct Hdf5Contents {
  Attributes attributes;  ///< Of the root.
  std::vector<DatasetEntry> datasets;

  /// By its path without the first slash. Null if there is none.
  [[nodiscard]] const DatasetEntry* find(const std::string& name) const;
};

bool is_hdf5_file(const std::string& path);

Hdf5Contents list_hdf5_contents(const std::string& path);

Attributes read_hdf5_attributes(const std::string& path, const std::string& dataset);

/// The axis of `dataset`, from the slowest, to which the dimension scale `scale` is attached.
std::optional<Index> find_hdf5_axis(const std::string& path, const std::string& dataset,
                                    const std::string& scale);

/// The values of a small dataset of strings or of whole numbers, as text. Empty if it is missing.
std::vector<std::string> read_hdf5_labels(const std::string& path, const std::string& dataset);

}  // namespace halocorr
