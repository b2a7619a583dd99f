#include "decomposition/nccl.hpp"

namespace halocorr {

std::string why_no_nccl() { return "this halocorr was built without NCCL"; }

std::unique_ptr<NcclRanks> start_nccl(Communicator& /*ranks*/) { throw RunError(why_no_nccl()); }

}  // namespace halocorr
