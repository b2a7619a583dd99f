#include "src/correlate/layout.hpp"

#include "src/correlate/statistics.hpp"

namespace halocorr {
namespace {

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const CorrelationParameters& parameters)
      : parameters_(parameters), unit_(parameters.volts_per_count ? "V" : "count") {}

  ResultLayout build(Index segments, bool is_calibrated) {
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

    const Axes signs = is_calibrated ? Axes{add_squeezing()} : Axes{};

    const Index size = parameters_.cuts.block_segments;
    const std::size_t block = add_axis({"block", ceil_div(segments, size)});
    add_moments("blocks/", {block});
    add("blocks/segments", {block}, "segments in the block", "1", SampleType::int64);
    add("blocks/clipped", {block}, "samples at full scale, in both channels", "1",
        SampleType::int64);
    add("blocks/start_time", {block}, "time into the record, or Unix time for a live stream", "s");
    if (parameters_.reject_clipped)
      add("blocks/used", {block}, "1 if the block is in the totals, and 0 if it was rejected", "1",
          SampleType::int64);
    if (is_calibrated)
      add("squeezing/block_db", {block, signs[0]}, "10 log10 R of each block", "dB");
    add_allan(AllanDeviation::levels_of(segments / size), signs);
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

  /// Returns the axis of the signs.
  std::size_t add_squeezing() {
    const std::size_t sign =
        add_axis({"sign", 2, 1, -2, {{"long_name", "1 for A + B, and -1 for A - B"}}});
    add("squeezing/db", {sign}, "10 log10 R", "dB");
    add("squeezing/db_stderr", {sign}, "standard error of db, from all three runs", "dB");
    add("squeezing/block_db_stderr", {sign}, "standard error of one full block's db", "dB");
    add("squeezing/ratio", {sign}, "R = (V - E) / (S - E)", "1");
    add("squeezing/ratio_stderr", {sign}, "standard error of R", "1");
    add("squeezing/variance", {sign}, "V = w'(auto_a + auto_b + 2 sign cross)w", unit_ + "2");
    add("squeezing/shot_variance", {sign}, "S, which is V of the shot run", unit_ + "2");
    add("squeezing/dark_variance", {sign}, "E, which is V of the dark run", unit_ + "2");
    add("squeezing/mode", {0}, "w, the top eigenvector of shot less dark", "1");
    return sign;
  }

  void add_allan(Index levels, Axes signs) {
    const std::size_t level = add_axis(
        {"allan/octave", levels, 0, 1, {{"long_name", "log2 of the blocks that are averaged"}}});
    add("allan/blocks", {level}, "blocks that are averaged", "1", SampleType::int64);
    add("allan/tau", {level}, "their duration", "s");
    const bool is_of_ratio = !signs.empty();
    signs.insert(signs.begin(), level);
    add("allan/deviation", signs,
        is_of_ratio ? "overlapping Allan deviation of R"
                    : "overlapping Allan deviation of the trace of cross",
        is_of_ratio ? "1" : unit_ + "2");
  }

  const CorrelationParameters& parameters_;
  std::string unit_;
  ResultLayout layout_;
};

Attributes parameter_attributes(const CorrelationParameters& parameters) {
  Attributes attributes{
      {"period", parameters.period_fraction == 0 ? AttributeValue(parameters.cuts.period)
                                                 : parameters.period()},
      {"block_segments", parameters.cuts.block_segments},
      {"g2", Index{parameters.g2 ? 1 : 0}},
      {"sample_rate", parameters.rate()}};
  if (parameters.lags) attributes.emplace_back("lags", *parameters.lags);
  if (parameters.spectrum) attributes.emplace_back("spectrum", *parameters.spectrum);
  if (parameters.volts_per_count) {
    attributes.emplace_back("volts_per_count",
                            std::vector{parameters.scale_a(), parameters.scale_b()});
  }
  if (parameters.first_pulse != 0) attributes.emplace_back("first_pulse", parameters.first_pulse);
  if (const Captures captures = parameters.captures; captures.any())
    append(attributes, {{"capture_samples", captures.samples}, {"capture_skip", captures.skip}});
  if (const auto levels = parameters.clip_levels)
    attributes.emplace_back("clip_levels", std::vector{(*levels)[0], (*levels)[1]});
  if (parameters.reject_clipped)
    attributes.emplace_back("reject_clipped", *parameters.reject_clipped);
  return attributes;
}

}  // namespace

ResultLayout correlation_layout(const CorrelateRequest& request, std::optional<Index> samples) {
  const CorrelationParameters& parameters = request.parameters;
  ResultLayout layout =
      LayoutBuilder(parameters)
          .build(parameters.pulses().segments_in(samples.value_or(0)), !request.shot.empty());
  layout.attributes = parameter_attributes(parameters);
  if (!request.shot.empty()) layout.attributes.emplace_back("shot", request.shot);
  if (!request.dark.empty()) layout.attributes.emplace_back("dark", request.dark);
  if (samples) append(layout.attributes, length_attributes(parameters, *samples));
  return layout;
}

ResultLayout without_allan(ResultLayout layout) {
  layout.axes.pop_back();
  std::erase_if(layout.layers, [](const Layer& layer) { return layer.name.starts_with("allan/"); });
  return layout;
}

Attributes length_attributes(const CorrelationParameters& parameters, Index samples) {
  return {{"samples", samples}, {"segments", parameters.pulses().segments_in(samples)}};
}

}  // namespace halocorr
