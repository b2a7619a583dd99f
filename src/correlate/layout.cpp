#include "src/correlate/layout.hpp"

namespace halocorr {
namespace {

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const CorrelationParameters& parameters)
      : parameters_(parameters), unit_(parameters.volts_per_count ? "V" : "count") {}

  ResultLayout build(Index blocks) {
    const Index period = parameters_.cuts.period;
    layout_.axes = {{"i", period}, {"j", period}};
    if (parameters_.g2) layout_.axes.insert(layout_.axes.end(), {{"m", period}, {"n", period}});
    add_moments("", {});
    add("cross_stderr", {0, 1}, "standard error of cross", unit_ + "2");
    if (parameters_.g2) {
      add("g2_full", {0, 1, 2, 3}, "fourth_moment / (auto_a[i,j] auto_b[m,n])", "1");
      add("g2_stderr", {0, 2}, "standard error of g2", "1");
    }
    if (parameters_.lags) add_lags(*parameters_.lags);
    if (parameters_.spectrum) add_spectrum(*parameters_.spectrum);

    const std::size_t block = add_axis({"block", blocks});
    add_moments("blocks/", {block});
    add("blocks/segments", {block}, "segments in the block", "1", SampleType::int64);
    add("blocks/clipped", {block}, "samples at full scale, in both channels", "1",
        SampleType::int64);
    add("blocks/start_time", {block}, "time into the record, or Unix time for a live stream", "s");
    return layout_;
  }

 private:
  using Axes = std::vector<std::size_t>;

  std::size_t add_axis(Axis axis) {
    layout_.axes.push_back(std::move(axis));
    return layout_.axes.size() - 1;
  }

  void add(const std::string& name, const Axes& axes, const char* long_name,
           const std::string& units, SampleType type = SampleType::float64) {
    layout_.layers.push_back({name, type, axes, {{"long_name", long_name}, {"units", units}}});
  }

  void add_moments(const std::string& group, const Axes& outer) {
    const auto with = [&](Axes inner) {
      inner.insert(inner.begin(), outer.begin(), outer.end());
      return inner;
    };
    add(group + "cross", with({0, 1}), "mean of a[i] b[j]", unit_ + "2");
    add(group + "auto_a", with({0, 1}), "mean of a[i] a[j]", unit_ + "2");
    add(group + "auto_b", with({0, 1}), "mean of b[i] b[j]", unit_ + "2");
    if (!parameters_.g2) return;
    add(group + "fourth_moment", with({0, 1, 2, 3}), "mean of a[i] a[j] b[m] b[n]", unit_ + "4");
    add(group + "g2", with({0, 2}), "mean of a[i]^2 b[m]^2 over the product of their means", "1");
  }

  void add_lags(Index lags) {
    const std::size_t lag = add_axis({"lags/lag",
                                      2 * lags + 1,
                                      static_cast<double>(-lags),
                                      1,
                                      {{"long_name", "k, in samples"}}});
    add("lags/time", {lag}, "k over the sample rate", "s");
    add("lags/cross", {lag}, "covariance of A[t] and B[t+k]", unit_ + "2");
    add("lags/auto_a", {lag}, "covariance of A[t] and A[t+k]", unit_ + "2");
    add("lags/auto_b", {lag}, "covariance of B[t] and B[t+k]", unit_ + "2");
  }

  void add_spectrum(Index length) {
    const std::size_t bin = add_axis({"spectrum/frequency",
                                      WelchWindows{length}.bins(),
                                      0,
                                      parameters_.rate() / static_cast<double>(length),
                                      {{"units", "Hz"}}});
    add("spectrum/psd_a", {bin}, "power spectral density of A", unit_ + "2 Hz-1");
    add("spectrum/psd_b", {bin}, "power spectral density of B", unit_ + "2 Hz-1");
    add("spectrum/csd", {bin}, "cross spectral density, conj(A) B", unit_ + "2 Hz-1",
        SampleType::complex128);
    add("spectrum/coherence", {bin}, "magnitude-squared coherence", "1");
  }

  const CorrelationParameters& parameters_;
  std::string unit_;
  ResultLayout layout_;
};

Attributes parameter_attributes(const CorrelationParameters& parameters) {
  Attributes attributes{{"period", parameters.cuts.period},
                        {"block_segments", parameters.cuts.block_segments},
                        {"g2", Index{parameters.g2 ? 1 : 0}},
                        {"sample_rate", parameters.rate()}};
  if (parameters.lags) attributes.emplace_back("lags", *parameters.lags);
  if (parameters.spectrum) attributes.emplace_back("spectrum", *parameters.spectrum);
  if (parameters.volts_per_count) {
    attributes.emplace_back("volts_per_count",
                            std::vector{parameters.scale_a(), parameters.scale_b()});
  }
  return attributes;
}

}  // namespace

ResultLayout correlation_layout(const CorrelationParameters& parameters,
                                std::optional<Index> samples) {
  ResultLayout layout =
      LayoutBuilder(parameters).build(parameters.cuts.blocks_in(samples.value_or(0)));
  layout.attributes = parameter_attributes(parameters);
  if (samples) append(layout.attributes, length_attributes(parameters.cuts, *samples));
  return layout;
}

Attributes length_attributes(const Segmentation& cuts, Index samples) {
  return {{"samples", samples}, {"segments", samples / cuts.segment_samples()}};
}

}  // namespace halocorr
