#include "runtime/current_gpu.hpp"
#include "runtime/error.hpp"
#include "runtime/gpu.hpp"

namespace halocorr::gpu {
namespace {

constexpr const char* reason = "this halocorr was built without CUDA";

[[noreturn]] void refuse() { throw RunError(reason); }

}  // namespace

std::string toolkit_version() { return {}; }
Census census() { return {0, reason}; }
std::string bus_id(int /*ordinal*/) { refuse(); }
Description open(int /*ordinal*/) { refuse(); }
int current() { refuse(); }
Index free_bytes() { refuse(); }
Visit::Visit(int /*ordinal*/) { refuse(); }
Visit::~Visit() = default;
void select(int /*ordinal*/) { refuse(); }
std::byte* allocate(Index /*bytes*/) { refuse(); }
void release(std::byte* /*memory*/) noexcept {}
void pin(std::byte* /*memory*/, Index /*bytes*/) { refuse(); }
void unpin(std::byte* /*memory*/) noexcept {}
CUstream_st* create_stream() { refuse(); }
void destroy_stream(CUstream_st* /*stream*/) noexcept {}
void copy(std::byte* /*to*/, const std::byte* /*from*/, Index /*bytes*/, CUstream_st* /*stream*/) {
  refuse();
}
void clear(std::byte* /*memory*/, Index /*bytes*/, CUstream_st* /*stream*/) { refuse(); }
bool is_idle(CUstream_st* /*stream*/) { refuse(); }
CUevent_st* create_event() { refuse(); }
void destroy_event(CUevent_st* /*event*/) noexcept {}
void record(CUevent_st* /*event*/, CUstream_st* /*stream*/) { refuse(); }
void wait_for(CUevent_st* /*event*/) { refuse(); }
double seconds_between(CUevent_st* /*start*/, CUevent_st* /*stop*/) { refuse(); }

}  // namespace halocorr::gpu
