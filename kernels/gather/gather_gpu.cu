#include "kernels/common/for_each_cell.hpp"
#include "kernels/gather/gather.hpp"

namespace halocorr {

void gather_rows_on_gpu(const Stream& stream, const Gathering& step) {
  // A record is gathered as a single row.
  for_each_cell_on_gpu<CellBlock{1, 256}>(stream, step.shape, step);
}

}  // namespace halocorr
