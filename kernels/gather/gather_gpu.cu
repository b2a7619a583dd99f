#include "kernels/common/for_each_cell.hpp"
#include "kernels/gather/gather.hpp"

namespace halocorr {

void gather_rows_on_gpu(const Stream& stream, const Gathering& step) {
  for_each_cell_on_gpu(stream, step.shape, step);
}

}  // namespace halocorr
