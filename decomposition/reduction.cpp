#include "decomposition/reduction.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "decomposition/nccl.hpp"
#include "runtime/stopwatch.hpp"

namespace halocorr {
namespace {

/// Neither library adds 128 bits, and both wrap silently. Digits of 32 leave room for any count of
/// ranks.
constexpr Index digits_per_value = 4;
constexpr int digit_bits = 32;
constexpr Index values_at_once = Index{1} << 16;

void to_digits(Int128 value, Index* digits) {
  for (Index i = 0; i + 1 < digits_per_value; ++i, value >>= digit_bits) {
    digits[i] = static_cast<std::uint32_t>(value);
  }
  digits[digits_per_value - 1] = static_cast<Index>(value);
}

Int128 from_digits(const Index* digits) {
  Int128 value = 0;
  for (Index i = digits_per_value - 1; i >= 0; --i)
    value = value * (Int128{1} << digit_bits) + digits[i];
  return value;
}

/// Collective. Why NCCL cannot be used, or nothing if it can.
std::string obstacle_to_nccl(Communicator& ranks, const Placement& placement) {
  // NCCL refuses two ranks on one GPU. It tells hosts apart as it is told to.
  const char* const host = std::getenv("NCCL_HOSTID");
  const auto cards =
      ranks.all_gather((host != nullptr ? host : ranks.host()) + " " + placement.gpu_bus_id);
  if (std::set(cards.begin(), cards.end()).size() < cards.size()) return "ranks share a GPU";
  for (const std::string& reason : ranks.all_gather(why_no_nccl())) {
    if (!reason.empty()) return reason;
  }
  return {};
}

}  // namespace

Reduction::Reduction(Communicator& ranks, const Placement& placement, Observer& observer)
    : ranks_(ranks) {
  if (ranks.size() == 1 || placement.device != Device::gpu) return;
  const std::string obstacle = obstacle_to_nccl(ranks, placement);
  if (obstacle.empty()) {
    nccl_ = start_nccl(ranks);
  } else {
    observer.note(fmt::format("sums are combined by MPI, because {}.", obstacle));
  }
}

Reduction::~Reduction() = default;

std::string_view Reduction::method() const {
  if (ranks_.size() == 1) return "none";
  return nccl_ ? "nccl" : "mpi";
}

void Reduction::add_up(std::span<Int128> values) {
  if (ranks_.size() == 1) return;
  const Stopwatch clock;
  const Range all{0, std::ssize(values)};
  for (Index index = 0; index < ceil_div(all.size(), values_at_once); ++index) {
    const Range range = all.piece(index, values_at_once);
    const std::span<Int128> part = values.subspan(range.begin, range.size());
    std::vector<Index> digits(part.size() * digits_per_value);
    for (Index i = 0; i < range.size(); ++i) to_digits(part[i], &digits[i * digits_per_value]);
    if (nccl_) {
      nccl_->add_up(digits);
    } else {
      ranks_.add_up(digits);
    }
    for (Index i = 0; i < range.size(); ++i) part[i] = from_digits(&digits[i * digits_per_value]);
  }
  // No rank may let go of NCCL while another still needs it.
  ranks_.agree();
  seconds_ += clock.seconds();
}

}  // namespace halocorr
