#include "io/raster/sampled_reader.hpp"

#include <cmath>

#include "io/raster/sample_values.hpp"

namespace halocorr {
namespace {

class SampledReader final : public RasterReader {
 public:
  SampledReader(RasterInfo info, ReaderPointer source, Sampling sampling,
                std::vector<std::byte> outside)
      : RasterReader(std::move(info)),
        source_(std::move(source)),
        sampling_(std::move(sampling)),
        outside_(std::move(outside)) {}

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    const Shape used = sampling_.source.shape();
    return used.count() * sample_bytes() + source_->working_bytes({1, used.cols}, 1) +
           threads * box_shape.cols * Index{sizeof(Index)};
  }
  [[nodiscard]] Index bytes_read() const override { return source_->bytes_read(); }

 private:
  void load() {
    const Box box = sampling_.source;
    const Index row_bytes = box.cols.size() * sample_bytes();
    std::vector<std::byte> stored(row_bytes);
    samples_.resize(box.rows.size() * row_bytes);
    const Index step = std::max<Index>(1, source_->rows_wasted());
    for (Index i = 0; i < ceil_div(box.rows.size(), step); ++i) {
      const Range rows = box.rows.piece(i, step);
      stored.resize(rows.size() * row_bytes);
      for (const Job& job : source_->read({rows, box.cols}, stored)) job();
      copy_little_endian(stored, source_->info().encoding,
                         std::span(samples_).subspan(i * step * row_bytes, stored.size()));
    }
    source_->release_cache();
  }

  Jobs plan_read(Box box, Bytes rows) override {
    if (samples_.empty()) load();
    const Index size = sample_bytes();
    Jobs jobs;
    for (Index row = box.rows.begin; row < box.rows.end; ++row) {
      jobs.emplace_back([this, row, size, cols = box.cols,
                         to = &rows[(row - box.rows.begin) * box.cols.size() * size]] {
        std::vector<Index> indices(cols.size());
        sampling_.locate(row, cols, indices);
        for (Index i = 0; i < cols.size(); ++i) {
          std::copy_n(indices[i] < 0 ? outside_.data() : &samples_[indices[i] * size], size,
                      to + i * size);
        }
      });
    }
    return jobs;
  }

  ReaderPointer source_;
  Sampling sampling_;
  std::vector<std::byte> outside_;
  std::vector<std::byte> samples_;
};

}  // namespace

Index Sampling::index_in(Box source, double row, double col) {
  // A position on the line between two pixels belongs to the second, whatever its last digits.
  constexpr double slack = 1e-6;
  row += slack - static_cast<double>(source.rows.begin);
  col += slack - static_cast<double>(source.cols.begin);
  const bool is_inside = row >= 0 && row < static_cast<double>(source.rows.size()) && col >= 0 &&
                         col < static_cast<double>(source.cols.size());
  return is_inside ? static_cast<Index>(row) * source.cols.size() + static_cast<Index>(col) : -1;
}

Sampling sampling_between(const MapArea& source, const MapArea& area) {
  // Positions are transformed at every so many pixels. Between those, a straight line is right to a
  // few centimetres for pixels of 30 m.
  constexpr Index step = 16;
  const Shape nodes{area.shape.rows / step + 2, area.shape.cols / step + 2};
  const auto points = std::make_shared<MapPoints>();
  const auto centre = [](Index node) { return static_cast<double>(node * step) + 0.5; };
  for (Index i = 0; i < nodes.count(); ++i)
    points->add(centre(i % nodes.cols), centre(i / nodes.cols));
  points->from_pixels_of(area.grid);
  points->transform(area.grid.crs, source.grid.crs);
  points->to_pixels_of(source.grid);

  const auto [left, top, right, bottom] = points->bounds();
  const auto pixels = [](double first, double last, Index count) {
    const auto within = [&](double position) {
      return static_cast<Index>(std::clamp(position, 0.0, static_cast<double>(count)));
    };
    return Range{within(first), within(last + 2)};
  };
  const Box used{pixels(top, bottom, source.shape.rows), pixels(left, right, source.shape.cols)};
  return {area, used, [=](Index row, Range cols, std::span<Index> indices) {
            const double down = static_cast<double>(row % step) / step;
            for (Index col = cols.begin; col < cols.end; ++col) {
              const Index first = row / step * nodes.cols + col / step;
              const double across = static_cast<double>(col % step) / step;
              const auto between = [&](const std::vector<double>& values) {
                const auto along = [&](Index at) {
                  return values[at] + across * (values[at + 1] - values[at]);
                };
                return along(first) + down * (along(first + nodes.cols) - along(first));
              };
              indices[col - cols.begin] =
                  Sampling::index_in(used, between(points->y), between(points->x));
            }
          }};
}

ReaderPointer make_sampled_reader(ReaderPointer source, Sampling sampling, double outside) {
  RasterInfo info = source->info();
  info.shape = sampling.area.shape;
  info.georeferencing = sampling.area.grid;
  info.encoding.big_endian = false;
  const auto& [type, big_endian, no_data] = info.encoding;
  std::vector<std::byte> sample = void_sample(type);
  if (type != type_with_nan(type)) {
    store_numbers(std::vector(parts_in(type), no_data.declared ? no_data.real : outside), type,
                  sample);
  }
  return std::make_unique<SampledReader>(std::move(info), std::move(source), std::move(sampling),
                                         std::move(sample));
}

}  // namespace halocorr
