#include "src/sar/unwrap/known_planes.hpp"

#include <cmath>

#include "runtime/text.hpp"
#include "src/sar/unwrap/work.hpp"

namespace halocorr {

KnownPlanes::KnownPlanes(const ExtendedResult& earlier, const std::vector<Pair>& pairs,
                         const std::vector<Date>& dates, std::span<const Layer> layers,
                         Shape shape) {
  const std::vector<std::string> checksums =
      read_hdf5_labels(earlier.path(), unwrap_layers::checksum);
  if (checksums.size() != earlier.result().pairs().size())
    earlier.result().refuse_damaged(std::string("/") + unwrap_layers::checksum);
  const std::vector<std::optional<Index>> found = earlier.find_pairs(pairs, dates);
  for (Index plane = 0; plane < std::ssize(found); ++plane) {
    const std::optional<Index> old = found[plane];
    if (!old) continue;
    Known& known = planes_[plane];
    known.checksum = static_cast<std::uint32_t>(parse_number(checksums[*old]).value_or(0));
    for (const Layer& layer : layers) {
      known.layers.push_back(
          earlier.plane(layer.name, *old, shape.rows, shape.cols * size_of(layer.type)));
    }
  }
}

UnwrapFigures KnownPlanes::read(Index plane, const std::vector<Bytes>& layers) const {
  const std::vector<ScratchPlane>& stored = planes_.at(plane).layers;
  for (std::size_t i = 0; i < stored.size(); ++i) stored[i].read({0, stored[i].rows()}, layers[i]);
  const std::size_t cells = layers[0].size() / sizeof(float);
  const std::span phases(reinterpret_cast<const float*>(layers[0].data()), cells);
  const std::span labels(reinterpret_cast<const std::uint16_t*>(layers[1].data()), cells);
  return {
      .valid_cells = std::ranges::count_if(phases, [](float each) { return !std::isnan(each); }),
      .labelled_cells = std::ssize(labels) - std::ranges::count(labels, 0),
      .components = std::ranges::max(labels)};
}

}  // namespace halocorr
