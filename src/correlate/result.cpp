#include "src/correlate/result.hpp"

#include <cmath>

namespace halocorr {
namespace {

/// The axis of blocks is the last, and the layers that have it come last.
struct Layout : ResultLayout {
  std::size_t first_block_layer = 0;
};

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const CorrelationParameters& parameters)
      : parameters_(parameters), unit_(parameters.volts_per_count ? "V" : "count") {}

  Layout build(Index blocks) {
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

    layout_.first_block_layer = layout_.layers.size();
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
  Layout layout_;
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

Attributes length_attributes(const Segmentation& cuts, Index samples) {
  return {{"samples", samples}, {"segments", samples / cuts.segment_samples()}};
}

}  // namespace

CorrelationResult::CorrelationResult(Communicator& ranks, const RunOptions& options,
                                     const CorrelationParameters& parameters,
                                     std::optional<Index> samples, const Attributes& attributes)
    : ranks_(ranks), parameters_(parameters) {
  const Segmentation& cuts = parameters.cuts;
  const Layout layout = LayoutBuilder(parameters).build(cuts.blocks_in(samples.value_or(0)));
  ResultLayout fixed{parameter_attributes(parameters), layout.axes, layout.layers};
  append(fixed.attributes, attributes);
  if (samples) {
    append(fixed.attributes, length_attributes(cuts, *samples));
  } else {
    fixed.axes.pop_back();
    fixed.layers.resize(layout.first_block_layer);
  }
  file_ = std::make_unique<ResultFile>(ranks, options.output, options.overwrite, fixed);

  for (std::size_t i = 0; i < layout.layers.size(); ++i) {
    const Layer& layer = layout.layers[i];
    Place& place = places_[layer.name] = {
        layer.type, size_of(layer.type), i < fixed.layers.size() ? file_->layers()[i].offset() : 0};
    for (const std::size_t axis : std::span(layer.axes).subspan(1))
      place.plane_bytes *= layout.axes[axis].length;
  }
  if (samples) return;
  // Until the stream ends, those who watch it must not take these for zeros.
  for (const Layer& layer : fixed.layers) {
    const Index bytes = layout.axes[layer.axes[0]].length * places_.at(layer.name).plane_bytes;
    write({{layer.name, std::vector(bytes / sizeof(double), std::nan(""))}});
  }
  bytes_written_ = 0;
  const auto first = layout.layers.begin() + static_cast<Index>(layout.first_block_layer);
  growing_ = std::make_unique<GrowingLayers>(file_->staged().partial(), options.output, layout.axes,
                                             std::vector(first, layout.layers.end()));
}

void CorrelationResult::write(const Arrays& arrays) {
  for (const auto& [name, values] : arrays) {
    const ConstBytes bytes = std::as_bytes(std::span(values));
    file_->staged().file().write_at(places_.at(name).offset, bytes);
    bytes_written_ += std::ssize(bytes);
  }
}

void CorrelationResult::write_blocks(Range blocks, const Arrays& arrays) {
  for (const auto& [name, values] : arrays) {
    const Place& place = places_.at("blocks/" + name);
    std::vector<Index> counts;
    if (place.type == SampleType::int64) counts.assign(values.begin(), values.end());
    const ConstBytes bytes =
        counts.empty() ? std::as_bytes(std::span(values)) : std::as_bytes(std::span(counts));
    if (growing_) {
      growing_->write("blocks/" + name, blocks, bytes);
    } else {
      RowWriter(file_->staged().file(), place.offset, blocks.end, place.plane_bytes)
          .write(blocks, bytes);
    }
    bytes_written_ += std::ssize(bytes);
  }
}

std::vector<double> CorrelationResult::read_blocks(const std::string& name, Range blocks) const {
  const Place& place = places_.at("blocks/" + name);
  std::vector<double> values(blocks.size() * place.plane_bytes / sizeof(double));
  const Bytes bytes = std::as_writable_bytes(std::span(values));
  if (growing_) {
    growing_->read("blocks/" + name, blocks, bytes);
  } else {
    reader_->read_at(place.offset + blocks.begin * place.plane_bytes, bytes);
  }
  return values;
}

void CorrelationResult::flush() {
  file_->staged().keep_after_failure();
  growing_->flush();
}

void CorrelationResult::share() {
  // Over NFS, a file that is opened after the writers' syncs shows all that they wrote.
  if (!ranks_.is_root()) file_->staged().file().sync();
  ranks_.agree();
  if (ranks_.is_root())
    reader_ = std::make_unique<File>(File::open_to_read(file_->staged().partial()));
}

void CorrelationResult::publish(Index samples) {
  if (growing_) growing_->close(length_attributes(parameters_.cuts, samples));
  file_->publish();
}

}  // namespace halocorr
