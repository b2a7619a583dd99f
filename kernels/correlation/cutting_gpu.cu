#include "kernels/common/for_each_cell.hpp"
#include "kernels/correlation/cutting_steps.hpp"

namespace halocorr::correlation {
namespace {

template <typename Step>
void launch_step(const Stream& stream, const Step& step) {
  // Finding a segment takes 128-bit arithmetic, so a few threads do all of its samples.
  constexpr bool is_one_row = std::is_same_v<Step, SpreadSamples>;
  constexpr int across = std::is_same_v<Step, ResampleSegments> ? 8 : 4;
  constexpr CellBlock block{is_one_row ? 1 : 256 / across, is_one_row ? 256 : across,
                            is_one_row ? 4 : 64, 2};
  for_each_cell_on_gpu<block>(stream, step.grid(), step);
}

}  // namespace

void apply_on_gpu(const Stream& stream, const CuttingStep& step) {
  std::visit([&](const auto& held) { launch_step(stream, held); }, step);
}

}  // namespace halocorr::correlation
