#include <cmath>

#include "src/correlate/sums.hpp"

namespace halocorr {

MomentSums::MomentSums(const CorrelationParameters& parameters)
    : parameters_(&parameters),
      layout_{parameters.cuts.period},
      second_order_unit_(parameters.pulses().resamples() ? 1 / ResampledTile::second_order_scale
                                                         : 1),
      fourth_order_unit_(parameters.pulses().resamples() ? 1 / ResampledTile::fourth_order_scale
                                                         : 1) {
  const Index pairs = parameters.g2 ? pair_count(layout_.period) : 0;
  values_.resize(layout_.size() + pairs * pairs + 1);
}

void MomentSums::add(std::span<const std::int64_t> second_order, std::span<const Limbs> fourth,
                     Index segments) {
  auto total = values_.begin();
  for (const std::int64_t sum : second_order) *total++ += sum;
  for (const Limbs& sum : fourth) *total++ += sum.value();
  values_.back() += segments;
}

void MomentSums::add_resampled(std::span<const Limbs> second_order, std::span<const Limbs> fourth,
                               Index segments) {
  auto total = values_.begin();
  for (const Limbs& sum : second_order) *total++ += sum.value();
  for (const Limbs& sum : fourth) *total++ += sum.value();
  values_.back() += segments;
}

MomentSums& MomentSums::operator+=(const MomentSums& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus());
  return *this;
}

MomentSums& MomentSums::operator-=(const MomentSums& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::minus());
  return *this;
}

bool MomentSums::is_dead(int channel) const {
  const auto first = values_.begin() + (channel == 0 ? layout_.auto_a() : layout_.auto_b());
  return std::all_of(first, first + layout_.period * layout_.period,
                     [](Int128 sum) { return sum == 0; });
}

std::vector<double> MomentSums::matrix(Index first, double scale) const {
  std::vector<double> means(layout_.period * layout_.period);
  for (std::size_t i = 0; i < means.size(); ++i)
    means[i] = divide_exactly(values_[first + i], segments()) * second_order_unit_ * scale;
  return means;
}

Index MomentSums::fourth_index(Index ij, Index mn) const {
  const Index period = layout_.period;
  return layout_.size() + pair_index(ij / period, ij % period) * pair_count(period) +
         pair_index(mn / period, mn % period);
}

Arrays MomentSums::means() const {
  const double a = parameters_->scale_a();
  const double b = parameters_->scale_b();
  Arrays arrays{{"cross", matrix(SecondOrderLayout::cross(), a * b)},
                {"auto_a", matrix(layout_.auto_a(), a * a)},
                {"auto_b", matrix(layout_.auto_b(), b * b)}};
  if (!parameters_->g2) return arrays;

  const Index period = layout_.period;
  const std::vector<double> of_a = matrix(layout_.auto_a(), 1);
  const std::vector<double> of_b = matrix(layout_.auto_b(), 1);
  std::vector<double>& fourth = arrays["fourth_moment"];
  std::vector<double>& full = arrays["g2_full"];
  std::vector<double>& g2 = arrays["g2"];
  for (Index ij = 0; ij < period * period; ++ij) {
    for (Index mn = 0; mn < period * period; ++mn) {
      const double mean = static_cast<double>(values_[fourth_index(ij, mn)]) * fourth_order_unit_ /
                          static_cast<double>(segments());
      const double divisor = of_a[ij] * of_b[mn];
      fourth.push_back(mean * (a * a * b * b));
      full.push_back(divisor == 0 ? std::nan("") : mean / divisor);
      if (ij % (period + 1) == 0 && mn % (period + 1) == 0) g2.push_back(full.back());
    }
  }
  return arrays;
}

std::vector<double> MomentSums::legacy_entry() const {
  if (!parameters_->g2) return matrix(SecondOrderLayout::cross(), 1);
  const Index square = layout_.period * layout_.period;
  std::vector<double> sums(square * square);
  for (Index i = 0; i < square * square; ++i)
    sums[i] =
        static_cast<double>(values_[fourth_index(i % square, i / square)]) * fourth_order_unit_;
  return sums;
}

}  // namespace halocorr
