#include <cmath>

#include "src/correlate/sums.hpp"

namespace halocorr {

LagTotals::LagTotals(Index lags, bool has_gaps)
    : lags_(lags), has_gaps_(has_gaps), values_(at(has_gaps ? counts + 1 : counts, 0)) {}

void LagTotals::add(std::span<const LagSums> tile) {
  for (Index lag = 0; lag <= lags_; ++lag) {
    values_[at(aa, lag)] += tile[lag].aa;
    values_[at(bb, lag)] += tile[lag].bb;
    values_[at(ab, lag)] += tile[lag].ab;
    values_[at(ba, lag)] += tile[lag].ba;
  }
  values_[at(totals, 0)] += tile[lags_ + 1].aa;
  values_[at(totals, 1)] += tile[lags_ + 1].bb;
  for (Index lag = 0; has_gaps_ && lag <= lags_; ++lag) {
    for (const int channel : {0, 1}) {
      const LagSums& with_one = tile[(channel + 1) * (lags_ + 2) + lag];
      values_[at(first_a + channel, lag)] += with_one.ab;
      values_[at(last_a + channel, lag)] += with_one.ba;
    }
    values_[at(counts, lag)] += tile[lags_ + 2 + lag].bb;
  }
}

void LagTotals::see(Range samples, Index reach, const PairReader& read) {
  if (has_gaps_) return;
  for (Index t = samples.begin; const SamplePair pair : read(samples.within({0, lags_}))) {
    values_[at(first_a, t)] = pair.a;
    values_[at(first_b, t++)] = pair.b;
  }
  const Range last{std::max(samples.begin, samples.end - lags_), samples.end};
  for (Index t = last.begin; const SamplePair pair : read(last)) latest_.emplace_back(t++, pair);
  while (std::ssize(latest_) > lags_) latest_.pop_front();
  following_ = read({samples.end, std::min(reach, samples.end + lags_)});
}

void LagTotals::end_at(Index length) {
  length_ = length;
  for (const auto& [t, pair] : latest_) {
    if (length - 1 - t >= lags_) continue;
    values_[at(last_a, length - 1 - t)] = pair.a;
    values_[at(last_b, length - 1 - t)] = pair.b;
  }
}

std::vector<LagTotals::PairSums> LagTotals::pair_sums(int x, int y) const {
  std::vector<PairSums> all;
  if (has_gaps_) {
    for (Index lag = 0; lag <= lags_; ++lag) {
      all.push_back({values_[at(first_a + x, lag)], values_[at(last_a + y, lag)],
                     static_cast<Index>(values_[at(counts, lag)])});
    }
    return all;
  }
  const Index beyond =
      latest_.empty() || latest_.back().first + 1 != length_ ? 0 : std::ssize(following_);
  const auto following = [&](Index i) {
    if (i < 0 || i >= beyond) return 0;
    return int{y == 0 ? following_[i].a : following_[i].b};
  };
  PairSums sums{values_[at(totals, x)], values_[at(totals, y)], length_};
  for (Index lag = 0; lag <= lags_; ++lag) {
    all.push_back(sums);
    sums.later -= values_[at(first_a + y, lag)] + following(lag - length_);
    if (lag < beyond) {
      sums.later += following(lag);
    } else {
      sums.earlier -= values_[at(last_a + x, lag - beyond)];
      --sums.count;
    }
  }
  return all;
}

std::vector<double> LagTotals::covariances(Part products, int x, int y) const {
  const std::vector<PairSums> pairs = pair_sums(x, y);
  std::vector<double> means(lags_ + 1, std::nan(""));
  const Index length = pairs[0].count;
  if (length == 0) return means;

  // Each mean is split into a whole number, which is removed exactly, and a fraction. An offset
  // far above the noise then costs no precision.
  const Int128 centre_x = std::llround(divide_exactly(pairs[0].earlier, length));
  const Int128 centre_y = std::llround(divide_exactly(pairs[0].later, length));
  const double fraction_x = divide_exactly(pairs[0].earlier - centre_x * length, length);
  const double fraction_y = divide_exactly(pairs[0].later - centre_y * length, length);
  for (Index lag = 0; lag <= lags_; ++lag) {
    const auto [sum_x, sum_y, count] = pairs[lag];
    if (count <= 0) continue;
    const Int128 centred =
        values_[at(products, lag)] - centre_y * sum_x - centre_x * (sum_y - centre_y * count);
    means[lag] = divide_exactly(centred, count) -
                 fraction_y * divide_exactly(sum_x - centre_x * count, count) -
                 fraction_x * divide_exactly(sum_y - centre_y * count, count) +
                 fraction_x * fraction_y;
  }
  return means;
}

Arrays LagTotals::means(const CorrelationParameters& parameters) const {
  const auto both_ways = [](const std::vector<double>& back, const std::vector<double>& on,
                            double scale) {
    std::vector<double> values(back.rbegin(), back.rend() - 1);
    values.insert(values.end(), on.begin(), on.end());
    for (double& value : values) value *= scale;
    return values;
  };
  const double a = parameters.scale_a();
  const double b = parameters.scale_b();
  const std::vector<double> of_a = covariances(aa, 0, 0);
  const std::vector<double> of_b = covariances(bb, 1, 1);
  Arrays arrays{{"lags/cross", both_ways(covariances(ba, 1, 0), covariances(ab, 0, 1), a * b)},
                {"lags/auto_a", both_ways(of_a, of_a, a * a)},
                {"lags/auto_b", both_ways(of_b, of_b, b * b)}};
  for (Index lag = -lags_; lag <= lags_; ++lag)
    arrays["lags/time"].push_back(static_cast<double>(lag) / parameters.rate());
  return arrays;
}

void SpectrumTotals::add(std::span<const BinSums> tile) {
  auto total = values_.begin();
  for (const BinSums& bin : tile.first(windows_.bins())) {
    for (const Limbs& sum : {bin.power_a, bin.power_b, bin.cross_re, bin.cross_im})
      *total++ += sum.value();
  }
}

Arrays SpectrumTotals::densities(const CorrelationParameters& parameters, Index length) const {
  double taper_power = 0;
  for (Index i = 0; i < windows_.length; ++i)
    taper_power += std::pow(hann_taper(i, windows_.length), 2);
  const auto count = static_cast<double>(windows_.count_in(length) - dropped_);
  const double density =
      count == 0 ? std::nan("") : 1 / (spectrum_scale * count * taper_power * parameters.rate());
  const double a = parameters.scale_a();
  const double b = parameters.scale_b();

  std::vector<double> psd_a;
  std::vector<double> psd_b;
  std::vector<double> csd;
  std::vector<double> coherence;
  for (Index k = 0; k < windows_.bins(); ++k) {
    const auto sum = [&](Index part) { return static_cast<double>(values_[4 * k + part]); };
    // Each bin also stands for its negative frequency, unless that is itself.
    const double scale = density * (k == 0 || 2 * k == windows_.length ? 1 : 2);
    psd_a.push_back(sum(0) * scale * a * a);
    psd_b.push_back(sum(1) * scale * b * b);
    csd.insert(csd.end(), {sum(2) * scale * a * b, sum(3) * scale * a * b});
    const double powers = sum(0) * sum(1);
    coherence.push_back(powers == 0 ? std::nan("")
                                    : std::min(1.0, (sum(2) * sum(2) + sum(3) * sum(3)) / powers));
  }
  return {{"spectrum/psd_a", psd_a},
          {"spectrum/psd_b", psd_b},
          {"spectrum/csd", csd},
          {"spectrum/coherence", coherence}};
}

}  // namespace halocorr
