#include "kernels/match/objects.hpp"

#include <array>

#include "kernels/match/reldiff.hpp"

namespace halocorr {
namespace {

using Samples = std::span<const double>;

match::Centring centring_of(Samples samples) {
  match::Centring centring{.first = samples[0]};
  for (const double sample : samples) centring.rest += sample - centring.first;
  centring.rest /= static_cast<double>(samples.size());
  for (const double sample : samples) {
    const double centred = (sample - centring.first) - centring.rest;
    centring.spread += centred * centred;
    centring.residual += centred;
  }
  centring.residual = std::abs(centring.residual);
  return centring;
}

// Rounding moves a term t by at most u (2 t + 4 d (1 + t)), where u is float32's unit roundoff and
// d = |o - c| / |o|. With d up to 2, all but 4 u d of that is within 10 u of t.
match::Narrowing narrowing_of(Samples samples, double mean) {
  double largest = 0;
  for (const double sample : samples) largest = std::max(largest, std::abs(sample));
  if (largest == 0) return {.usable = true};
  if (!std::isnormal(largest) || !std::isfinite(mean)) return {};
  const double scale = std::scalbn(1.0, -std::ilogb(largest));
  const auto is_tame = [&](double sample) {
    return sample == 0 || std::abs(sample) * scale >= match::least_in_object;
  };
  const auto is_near = [&](double sample) {
    return std::abs(sample - mean) < 2 * std::abs(sample);
  };
  const auto distances_from = [&](double offset) {
    double sum = 0;
    for (const double sample : samples) sum += sample == 0 ? 0 : std::abs(1 - offset / sample);
    return sum;
  };
  // An offset slows the kernels down, so it must gain something.
  const bool is_faint =
      std::ranges::all_of(samples, is_near) && 4 * distances_from(mean) < distances_from(0);
  return {.scale = scale,
          .offset = is_faint ? mean * scale : 0,
          .error = 0x1p-22 * distances_from(is_faint ? mean : 0),
          .has_quotients = is_faint || std::ranges::count(samples, 0) > 0,
          .usable = std::ranges::all_of(samples, is_tame)};
}

}  // namespace

std::string_view name_of(Metric metric) {
  constexpr std::array names{"reldiff", "ssd", "zncc", "reldiff_sum"};
  return names.at(static_cast<std::size_t>(metric));
}

void ObjectSet::add(const RasterView& raster) {
  match::Object& object = objects_.emplace_back(raster.shape, std::ssize(samples_));
  if (!raster) return;
  samples_.resize(object.start + raster.shape.count());
  const std::span samples = std::span(samples_).subspan(object.start);
  for (Index i = 0; i < std::ssize(samples); ++i) samples[i] = match::load_value(raster, i);
  object.has_nan = std::ranges::any_of(samples, [](double sample) { return std::isnan(sample); });
  object.centring = centring_of(samples);
  object.narrowing = narrowing_of(samples, object.centring.first + object.centring.rest);
}

}  // namespace halocorr
