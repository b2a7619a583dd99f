#include "kernels/gather/gather.hpp"

#include "kernels/common/for_each_cell.hpp"

namespace halocorr {

void gather_rows(const Stream& stream, const Gathering& step) {
  if (stream.device() == Device::gpu) return gather_rows_on_gpu(stream, step);
  for_each_cell_on_cpu(stream, step.shape, step);
}

}  // namespace halocorr
