#include "src/correlate/blocks.hpp"

#include <cmath>
#include <set>

#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// Small blocks are written, and read back, several at a time.
constexpr Index values_at_once = Index{1} << 15;

/// Collective. The blocks of which any rank holds a part.
template <typename Map>
std::set<Index> keys_on_any_rank(Communicator& ranks, const Map& own) {
  std::string text;
  for (const auto& entry : own) text.append(std::to_string(entry.first)).append(" ");
  std::set<Index> keys;
  for (const std::string& list : ranks.all_gather(text)) {
    for (const std::string_view word : split(list, ' ')) {
      if (const auto key = parse_count(word)) keys.insert(*key);
    }
  }
  return keys;
}

}  // namespace

Index Blocks::bytes(const CorrelationParameters& parameters) {
  const Index square = parameters.cuts.period * parameters.cuts.period;
  const Index pairs = parameters.g2 ? pair_count(parameters.cuts.period) : 0;
  const Index block_values = 3 * square + (parameters.g2 ? square * square : 0);
  // Two open blocks and the totals; and a block's means, in their several forms.
  return 3 * (3 * square + pairs * pairs) * Index{sizeof(Int128)} +
         (4 * block_values + values_at_once) * Index{sizeof(double)};
}

void Blocks::add(Index block, std::span<const std::int64_t> second_order,
                 std::span<const Limbs> fourth, Index segments, std::optional<double> arrival) {
  Open& open = open_block(block, arrival);
  open.sums.add(second_order, fourth, segments);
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
  if (!any_closed_) return;
  write_pending();
  result_.flush();
  if (legacy_ != nullptr) legacy_->flush();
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

std::vector<double> Blocks::standard_error(const std::string& name, Index full_blocks) const {
  const Index size = parameters_.cuts.period * parameters_.cuts.period;
  std::vector<double> means(size);
  std::vector<double> squares(size, full_blocks < 2 ? std::nan("") : 0);
  if (full_blocks < 2) return squares;

  // Welford's method, over the blocks in order, and so the same for any ranks.
  const Index step = ceil_div(values_at_once, size);
  double count = 0;
  for (Index piece = 0; piece < ceil_div(full_blocks, step); ++piece) {
    const std::vector<double> values =
        result_.read_blocks(name, Range{0, full_blocks}.piece(piece, step));
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (i % size == 0) ++count;
      const double deviation = values[i] - means[i % size];
      means[i % size] += deviation / count;
      squares[i % size] += deviation * (values[i] - means[i % size]);
    }
  }
  for (double& value : squares) value = std::sqrt(value / (count - 1) / count);
  return squares;
}

Blocks::Open& Blocks::open_block(Index block, std::optional<double> arrival) {
  const auto found = open_.find(block);
  if (found != open_.end()) return found->second;
  return open_.emplace(block, Open{MomentSums(parameters_), arrival}).first->second;
}

void Blocks::close(Index block, const Open& open) {
  const Segmentation& cuts = parameters_.cuts;
  const double time = open.arrival.value_or(
      static_cast<double>(block * cuts.block_segments * cuts.segment_samples()) /
      parameters_.rate());
  if (legacy_ != nullptr) legacy_->add(block, open.sums.legacy_entry(), time);

  Arrays arrays = open.sums.means();
  arrays.erase("g2_full");
  arrays["segments"] = {static_cast<double>(open.sums.segments())};
  arrays["clipped"] = {static_cast<double>(open.sums.clipped())};
  arrays["start_time"] = {time};
  if (block != pending_blocks_.end || pending_values_ >= values_at_once) write_pending();
  pending_blocks_ = {pending_blocks_.empty() ? block : pending_blocks_.begin, block + 1};
  for (const auto& [name, values] : arrays) {
    std::ranges::copy(values, std::back_inserter(pending_[name]));
    pending_values_ += std::ssize(values);
  }
  any_closed_ = true;
}

void Blocks::write_pending() {
  result_.write_blocks(std::exchange(pending_blocks_, {}), std::exchange(pending_, {}));
  pending_values_ = 0;
}

}  // namespace halocorr
