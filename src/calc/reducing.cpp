#include "src/calc/reducing.hpp"

#include "kernels/image/machine.hpp"

namespace halocorr::calc {

using namespace image::detail;

namespace {

/// Collective. Adds up, across the ranks, values that consist of 64-bit words.
template <typename T>
void add_up_words(Reduction& reduction, std::span<T> values) {
  std::vector<std::int64_t> words(values.size_bytes() / sizeof(std::int64_t));
  std::memcpy(words.data(), values.data(), values.size_bytes());
  std::vector<Int128> wide(words.begin(), words.end());
  reduction.add_up(wide);
  std::ranges::transform(wide, words.begin(), [](Int128 sum) { return std::int64_t(sum); });
  std::memcpy(static_cast<void*>(values.data()), words.data(), values.size_bytes());
}

}  // namespace

Index SummaryWork::output_bytes(Index /*pixels*/) const { return sizeof(Summary); }

void SummaryWork::finish(const Stream& stream, const Stage& target, const Program& program,
                         Bytes output, Bytes scratch) const {
  summarise(stream, program,
            {target.with_sum, reinterpret_cast<Summary*>(output.data()), nullptr, scratch});
}

void SummaryWork::retire(const Tile& tile) {
  for (std::size_t i = 0; i < own_.size(); ++i)
    own_[i].add(*reinterpret_cast<const Summary*>(tile.outputs[i].data()));
}

std::vector<Summary> SummaryWork::totals(const Communicator& ranks, Reduction& reduction) const {
  // Extremes cannot be added. Each rank puts its own among zeros, so that the sum gathers them.
  std::vector<Summary> totals = own_;
  std::vector<Extremes> extremes(totals.size() * ranks.size());
  for (std::size_t i = 0; i < totals.size(); ++i)
    extremes[i * ranks.size() + ranks.rank()] = std::exchange(totals[i].extremes, {});
  add_up_words(reduction, std::span(totals));
  add_up_words(reduction, std::span(extremes));
  for (Summary& total : totals) total.extremes = Extremes::none();
  for (std::size_t i = 0; i < extremes.size(); ++i)
    totals[i / ranks.size()].extremes.add(extremes[i]);
  return totals;
}

Index SpreadWork::output_bytes(Index /*pixels*/) const { return sizeof(Spread); }

void SpreadWork::finish(const Stream& stream, const Stage& /*target*/, const Program& program,
                        Bytes output, Bytes /*scratch*/) const {
  measure_spread(stream, program, binning_, reinterpret_cast<Spread*>(output.data()));
}

void SpreadWork::retire(const Tile& tile) {
  own_.add(*reinterpret_cast<const Spread*>(tile.outputs[0].data()));
}

Spread SpreadWork::total(Reduction& reduction) const {
  Spread total = own_;
  add_up_words(reduction, std::span(&total, 1));
  return total;
}

}  // namespace halocorr::calc
