#include "src/correlate/stored_blocks.hpp"

namespace halocorr {

StoredBlocks StoredBlocks::in(const Arrays& arrays, Index period) {
  return {period, arrays.contains("blocks/used"),
          [&arrays, period](const std::string& dataset, Range blocks) {
            const Range part = blocks.scaled(dataset == "blocks/used" ? 1 : period * period);
            const std::vector<double>& all = arrays.at(dataset);
            return std::vector(all.begin() + part.begin, all.begin() + part.end);
          }};
}

void StoredBlocks::for_each(Range blocks, std::vector<std::string> names,
                            const Visitor& visit) const {
  const Index size = period * period;
  const Index step = ceil_div(values_at_once, size);
  if (has_used) names.emplace_back("used");
  for (Index piece = 0; piece < ceil_div(blocks.size(), step); ++piece) {
    const Range some = blocks.piece(piece, step);
    Arrays stored;
    for (const std::string& name : names) stored[name] = read("blocks/" + name, some);
    for (Index i = 0; i < some.size(); ++i)
      visit(stored, i * size, !has_used || stored["used"][i] != 0);
  }
}

}  // namespace halocorr
