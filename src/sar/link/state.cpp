#include "src/sar/link/state.hpp"

namespace halocorr {

std::vector<LinkState::Part> LinkState::parts(Index next_ministack, Range compressed) const {
  std::vector<Part> all;
  const auto add = [&](const char* kind, Index number, Index plane, Shape shape, Index bytes) {
    all.push_back({kind, number, plane, shape.rows, shape.cols * bytes});
  };
  add("samples", next_ministack, 0, geometry_.samples, sizeof(linking::SampleHistory));
  add("cells", next_ministack, 0, geometry_.cells(), sizeof(linking::CellHistory));
  for (Index ministack = compressed.begin; ministack < compressed.end; ++ministack)
    add("compressed", ministack, ministack - compressed.begin, geometry_.samples, sizeof(Complex));
  return all;
}

ScratchPlane& LinkState::plane_of(const Part& part) {
  return planes_.try_emplace(part.name(), part.name(), part.rows, part.row_bytes).first->second;
}

std::vector<ScratchPlane*> LinkState::planes(Index next_ministack, Range compressed) {
  std::vector<ScratchPlane*> chosen;
  for (const Part& part : parts(next_ministack, compressed)) chosen.push_back(&plane_of(part));
  return chosen;
}

void LinkState::take_from(const ExtendedResult& earlier, Index next_ministack) {
  if (next_ministack == 0) return;
  for (const Part& part : parts(next_ministack, joining(next_ministack))) {
    planes_.emplace(part.name(),
                    earlier.plane("state/" + part.kind, part.plane, part.rows, part.row_bytes));
  }
}

void LinkState::keep(Index next_ministack, ResultLayout& layout, CopyWork& copies) {
  if (next_ministack == 0) return;
  constexpr Index words = 4;
  static_assert(sizeof(linking::SampleHistory) == 4 * words &&
                sizeof(linking::CellHistory) == 4 * words);
  const auto add_axis = [&](const char* name, Index length) {
    layout.axes.push_back({std::string("state/") + name, length});
    return layout.axes.size() - 1;
  };
  const std::size_t row = add_axis("sample_row", geometry_.samples.rows);
  const std::size_t col = add_axis("sample_col", geometry_.samples.cols);
  const std::size_t word = add_axis("word", words);
  const std::size_t image = add_axis("image", joining(next_ministack).size());
  layout.layers.insert(layout.layers.end(),
                       {{"state/samples", SampleType::uint32, {row, col, word}},
                        {"state/cells", SampleType::uint32, {0, 1, word}},
                        {"state/compressed", SampleType::complex64, {image, row, col}}});
  for (const Part& part : parts(next_ministack, joining(next_ministack))) {
    const auto layer = std::ranges::find(layout.layers, "state/" + part.kind, &Layer::name);
    copies.add(plane_of(part), layer - layout.layers.begin(), part.plane);
  }
}

}  // namespace halocorr
