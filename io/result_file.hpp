#pragma once

#include <string>
#include <vector>

#include "io/attributes.hpp"
#include "io/row_writer.hpp"
#include "io/staged_file.hpp"
#include "runtime/sample_type.hpp"

namespace halocorr {

/// The root attribute `format_version` of the results that this release writes.
inline constexpr Index result_format_version = 1;

/// A named dimension with evenly spaced coordinates.
struct Axis {
  std::string name;
  Index length = 0;
  double first = 0;
  double step = 1;
  Attributes attributes;
};

struct Layer {
  std::string name;
  SampleType type = SampleType::float32;
  std::vector<std::size_t> axes;  ///< Indices into the result's axes, slowest first.
  Attributes attributes;
};

/// A small dataset whose values are known from the start. Without axes it has one value.
struct Constant {
  std::string name;
  std::vector<std::size_t> axes;
  std::variant<std::vector<Index>, std::vector<std::string>> values;  ///< Texts of one length.
  Attributes attributes;
};

struct ResultLayout {
  Attributes attributes;
  std::vector<Axis> axes;
  std::vector<Layer> layers;
  std::vector<Constant> constants;
};

/// One HDF5 file that all ranks write.
///
/// The ranks create every object together through parallel HDF5, and close the file. From then on
/// each writes rows at the offsets that HDF5 gave, with no call that is collective or hides errors.
class ResultFile {
 public:
  /// Collective. Refuses ranks whose layouts differ.
  ResultFile(Communicator& ranks, const std::string& path, bool overwrite,
             const ResultLayout& layout);

  /// A writer for each layer. A row is a run along the layer's last axis.
  [[nodiscard]] const std::vector<RowWriter>& layers() const { return layers_; }

  [[nodiscard]] StagedFile& staged() { return staged_; }

  /// Collective. Gives the file its name.
  void publish() { staged_.publish(); }

 private:
  StagedFile staged_;
  std::vector<RowWriter> layers_;
};

}  // namespace halocorr
