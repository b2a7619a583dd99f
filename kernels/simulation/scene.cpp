#include "kernels/simulation/scene.hpp"

#include <stdexcept>

#include "kernels/simulation/images.hpp"
#include "kernels/simulation/random.hpp"
#include "runtime/option_values.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {
namespace {

using Sample = std::complex<float>;

constexpr double turn = 2 * std::numbers::pi;

enum ScenePurpose : std::uint8_t { shared_speckle, own_speckle, fields, targets, later_speckle };

/// One row of the scene. `down` and `across` are positions as fractions of its size.
class SceneRow {
 public:
  SceneRow(const SceneModel& model, Index row)
      : model_(model),
        row_(row),
        down_((static_cast<double>(row) + 0.5) / static_cast<double>(model.shape.rows)),
        river_(0.35 + 0.25 * down_ + 0.07 * std::sin(turn * 1.5 * down_)),
        fields_(model.seed, fields) {}

  /// The columns between the zero fill on either side. Fill is never a lone zero, which would
  /// count as a measurement.
  [[nodiscard]] Range footprint() const {
    const auto fill = [&](double share) {
      const auto width = static_cast<Index>(share * model_.border * cols());
      return width == 1 ? 2 : width;
    };
    return {fill(down_), model_.shape.cols - fill(1 - down_)};
  }

  /// The column of this row's bright target, or -1.
  [[nodiscard]] Index target_col() const {
    if (model_.targets == 0) return -1;
    const Index lane_rows = std::max<Index>(1, model_.shape.rows / model_.targets);
    const Index lane = row_ / lane_rows;
    const RandomSequence random(model_.seed, targets);
    const Range inside = footprint();
    const auto pick = [&](Index draw, Index count) {
      return static_cast<Index>(random.uniform(2 * lane + draw) * static_cast<double>(count));
    };
    if (lane >= model_.targets || row_ % lane_rows != pick(0, lane_rows)) return -1;
    return inside.begin + pick(1, inside.size());
  }

  [[nodiscard]] float coherence(Index col) const {
    if (model_.coherence) return static_cast<float>(*model_.coherence);
    const double x = across(col);
    if (std::abs(x - river_) < 0.02) return 0.05F;
    const auto field = static_cast<std::uint64_t>(8 * down_ + x) * 64 +
                       static_cast<std::uint64_t>(10 * x + 2 * (1 - down_));
    return static_cast<float>(0.45 + 0.5 * fields_.uniform(field));
  }

  /// A ramp across the scene, bent by a bowl of subsidence.
  [[nodiscard]] float phase(Index col) const {
    const double x = across(col);
    const double squared_distance = (x - 0.72) * (x - 0.72) + (down_ - 0.4) * (down_ - 0.4);
    return static_cast<float>(turn * model_.fringes * (x + 0.5 / (1 + 60 * squared_distance)));
  }

 private:
  [[nodiscard]] double cols() const { return static_cast<double>(model_.shape.cols); }
  [[nodiscard]] double across(Index col) const { return (static_cast<double>(col) + 0.5) / cols(); }

  const SceneModel& model_;
  Index row_;
  double down_;
  double river_;
  RandomSequence fields_;
};

void simulate_row(const SceneModel& model, Index row, const SceneRows& out) {
  const SceneRow scene(model, row);
  const RandomSequence shared(model.seed, shared_speckle);
  std::vector<RandomSequence> own{{model.seed, own_speckle}};
  while (own.size() + 1 < out.images.size())
    own.emplace_back(model.seed, later_speckle + own.size());
  const Range footprint = scene.footprint();
  const Index target = scene.target_col();
  for (Index col = 0; col < model.shape.cols; ++col) {
    const Index position = row * model.shape.cols + col;
    const float phase = scene.phase(col);
    const float coherence = col == target ? 1 : scene.coherence(col);
    Sample speckle = col == target ? static_cast<float>(std::pow(10, model.target_db / 20))
                                   : shared.speckle(position);
    const float fresh = std::sqrt(1 - coherence * coherence);
    const Sample step = std::polar(1.0F, -phase);
    Sample turned = clutter_amplitude;

    const bool inside = footprint.contains(col);
    const Index index = position - out.rows.begin * model.shape.cols;
    store_sample(out.images[0], index, model.type, inside ? clutter_amplitude * speckle : Sample{});
    for (std::size_t image = 1; image < out.images.size(); ++image) {
      speckle = coherence * speckle + fresh * own[image - 1].speckle(position);
      turned *= step;
      store_sample(out.images[image], index, model.type, inside ? speckle * turned : Sample{});
    }
    if (out.true_coherence) out.true_coherence.data[index] = inside ? coherence : not_a_number;
    if (out.true_phase) out.true_phase.data[index] = phase;
  }
}

}  // namespace

void validate(const SceneModel& model) {
  check_simulated_type(model.type);
  check_range("coherence", model.coherence.value_or(0), 0, 1);
  check_range("fringes", model.fringes, -1e6, 1e6);
  check_count("targets", model.targets, 0, 1'000'000'000);
  // Brighter targets would be clipped in int16, which changes their phase.
  check_range("target-db", model.target_db, 0, model.type == SampleType::cint16 ? 50 : 120);
  check_range("border", model.border, 0, 0.5);
}

void simulate_scene(const Stream& stream, const SceneModel& model, const SceneRows& out) {
  const Shape shape{out.rows.size(), model.shape.cols};
  const auto fits = [&](View2D<float> layer) { return !layer || layer.shape == shape; };
  const auto is_short = [&](Bytes image) {
    return std::ssize(image) < shape.count() * size_of(model.type);
  };
  if (stream.device() != Device::cpu || !fits(out.true_coherence) || !fits(out.true_phase) ||
      out.images.empty() || std::ranges::any_of(out.images, is_short)) {
    throw std::invalid_argument("simulate_scene needs a CPU stream and room for all its rows");
  }
  stream.workers().for_each(shape.rows,
                            [&](Index row) { simulate_row(model, out.rows.begin + row, out); });
}

}  // namespace halocorr
