#include "src/correlate/blocks.hpp"

#include <set>

#include "src/correlate/block_series.hpp"

namespace halocorr {
namespace {

constexpr Index values_at_once = StoredBlocks::values_at_once;

/// Collective. The blocks of which any rank holds a part.
template <typename Map>
std::set<Index> keys_on_any_rank(Communicator& ranks, const Map& own) {
  std::vector<Index> own_keys;
  own_keys.reserve(own.size());
  for (const auto& entry : own) own_keys.push_back(entry.first);
  std::set<Index> keys;
  for (const std::vector<Index>& some : ranks.gather_values(own_keys))
    keys.insert(some.begin(), some.end());
  return keys;
}

}  // namespace

Index Blocks::bytes(const CorrelationParameters& parameters) {
  const Index square = parameters.cuts.period * parameters.cuts.period;
  const Index pairs = parameters.g2 ? pair_count(parameters.cuts.period) : 0;
  const Index block_values = 3 * square + (parameters.g2 ? square * square : 0);
  // Two open blocks, a part of one, the totals and the rejected; and a block's means, in their
  // several forms.
  return 5 * (3 * square + pairs * pairs) * Index{sizeof(Int128)} +
         (4 * block_values + values_at_once) * Index{sizeof(double)};
}

void Blocks::add(Index block, const MomentSums& part, std::optional<double> arrival) {
  Open& open = open_block(block, arrival);
  open.sums += part;
  if (open.sums.segments() < parameters_.cuts.block_segments) return;
  close(block, open);
  open_.erase(block);
}

void Blocks::checkpoint(std::vector<Int128>& sums) {
  write_pending();
  if (legacy_ != nullptr) legacy_->flush();
  for (auto& [block, open] : open_) {
    sums.push_back(block);
    std::ranges::copy(open.sums.values(), std::back_inserter(sums));
  }
}

void Blocks::restore(std::span<const Int128> sums) {
  while (!sums.empty())
    sums = add_front(open_block(static_cast<Index>(sums[0]), {}).sums.values(), sums.subspan(1));
}

void Blocks::flush() {
  write_pending();
  result_.flush();
  if (legacy_ != nullptr) legacy_->flush();
}

void Blocks::salvage() noexcept {
  const auto write_singly = [&] {
    for (Index i = 0; i < pending_blocks_.size(); ++i) {
      Arrays one;
      for (const auto& [name, values] : pending_) {
        const Index size = std::ssize(values) / pending_blocks_.size();
        one[name].assign(values.begin() + i * size, values.begin() + (i + 1) * size);
      }
      result_.write_blocks(pending_blocks_.piece(i, 1), one);
    }
  };
  const std::array<std::function<void()>, 3> steps{write_singly, [&] { result_.flush(); },
                                                   [&] {
                                                     if (legacy_ != nullptr) legacy_->flush();
                                                   }};
  for (const auto& step : steps) {
    try {
      step();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
  }
}

void Blocks::finish(Communicator& ranks, Reduction& reduction) {
  for (const Index block : keys_on_any_rank(ranks, open_)) {
    Open& open = open_block(block, {});
    reduction.add_up(open.sums.values());
    if (ranks.is_root()) close(block, open);
    open_.erase(block);
  }
  write_pending();
  if (legacy_ != nullptr) legacy_->flush();
  result_.share();
}

MomentSums Blocks::left_out() const {
  MomentSums sums = rejected_;
  for (const auto& [block, open] : open_) sums += open.sums;
  return sums;
}

Blocks::Open& Blocks::open_block(Index block, std::optional<double> arrival) {
  const auto found = open_.find(block);
  if (found != open_.end()) return found->second;
  return open_.emplace(block, Open{MomentSums(parameters_), arrival}).first->second;
}

void Blocks::close(Index block, const Open& open) {
  const double time = open.arrival.value_or(parameters_.start_time_of(block));
  if (parameters_.rejects(open.sums.clipped())) rejected_ += open.sums;

  const Arrays arrays = planes_of_block(parameters_, calibration_, open.sums, time);
  if (block != pending_blocks_.end || pending_values_ >= values_at_once) write_pending();
  pending_blocks_ = {pending_blocks_.empty() ? block : pending_blocks_.begin, block + 1};
  for (const auto& [name, values] : arrays) {
    std::ranges::copy(values, std::back_inserter(pending_[name]));
    pending_values_ += std::ssize(values);
  }
  ++closed_;
  if (legacy_ != nullptr) legacy_->add(block, open.sums.legacy_entry(), time);
}

void Blocks::write_pending() {
  result_.write_blocks(pending_blocks_, pending_);
  pending_blocks_ = {};
  pending_.clear();
  pending_values_ = 0;
}

}  // namespace halocorr
