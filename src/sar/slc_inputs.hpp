#pragma once

#include "src/coherence.hpp"
#include "src/run/cell_grid.hpp"
#include "src/sar/common_area.hpp"

namespace halocorr {

/// The rasters that a tile reads, and where each input is among them. The images come first.
struct SlcRasters {
  struct Places {
    std::optional<Index> image;  ///< Absent if it is not read.
    std::optional<Index> phase;
  };

  RasterSet rasters;
  Index images = 0;  ///< How many are read.
  std::vector<Places> places;
  std::optional<Index> mask;
};

/// The images of a pair or a stack with their phases and masks, open and on one grid.
class SlcInputs {
 public:
  /// `earlier` is the area of the absent images, if that is known.
  SlcInputs(const std::vector<SlcSource>& sources, const CoherenceOptions& options,
            Observer& observer, const std::optional<NamedArea>& earlier = {});

  [[nodiscard]] Index size() const { return std::ssize(order_); }
  [[nodiscard]] const RasterInfo& image(Index index) const { return all_.info(order_.at(index)); }
  [[nodiscard]] RasterSet images() const { return all_.subset(order_); }

  /// Null where there is none.
  [[nodiscard]] const RasterInfo* phase(Index index) const;

  /// The names of the masks, and how they were read.
  [[nodiscard]] const Attributes& mask_attributes() const { return mask_attributes_; }

  /// Of the images, their phases and the masks.
  [[nodiscard]] std::vector<std::string> files() const;

  /// For each image, its place among the sources.
  [[nodiscard]] const std::vector<Index>& order() const { return order_; }

  /// Image `order[i]` becomes image i.
  void reorder(const std::vector<Index>& order);

  /// Leaves out the images that are not `used`, and their phases.
  [[nodiscard]] SlcRasters rasters(const std::vector<bool>& used) const;

 private:
  RasterSet all_;                             ///< It starts with the images, in the order given.
  std::vector<Index> order_;                  ///< The images.
  std::vector<std::optional<Index>> phases_;  ///< For the images in the order given.
  std::optional<Index> mask_;
  Attributes mask_attributes_;
};

/// For a result that is all void. If there is a mask, says that it may be of the other sense.
void warn_of_mask_sense(const SlcInputs& inputs, Observer& observer);

}  // namespace halocorr
