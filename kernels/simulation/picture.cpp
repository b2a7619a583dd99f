#include "kernels/simulation/picture.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "kernels/simulation/random.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

enum PicturePurpose : std::uint8_t { background, cells, places, copy_noise, first_object };

/// Patches of `patch` samples a side, under a fine grain. From 1 to 255.
float texture(const RandomSequence& random, Index row, Index col, Index patch) {
  const auto at = [&](Index down, Index along, std::uint64_t layer) {
    return random.bits((static_cast<std::uint64_t>(down) << 32U | along) << 1U | layer) % 128;
  };
  return static_cast<float>(1 + at(row / patch, col / patch, 0) + at(row, col, 1));
}

/// Each copy lies somewhere in a cell of its own.
std::vector<Planted> plant(const PictureModel& model) {
  const Shape object = model.object_shape;
  const Index count = model.objects * model.copies;
  Shape grid{model.shape.rows / object.rows, model.shape.cols / object.cols};
  if (grid.count() < std::max<Index>(count, 1)) {
    throw InputError(compose(
        "`shape` {} has room for {} objects of {}, not {}. Make it larger, or ask for less.",
        to_string(model.shape), grid.count(), to_string(object), std::max<Index>(count, 1)));
  }
  // Larger cells leave the copies room to move.
  if (const Shape loose{ceil_div(grid.rows, 2), ceil_div(grid.cols, 2)}; loose.count() >= count)
    grid = loose;
  const Shape cell{model.shape.rows / grid.rows, model.shape.cols / grid.cols};
  const RandomSequence choices(model.seed, cells);
  const RandomSequence shifts(model.seed, places);
  std::set<Index> taken;
  std::vector<Planted> planted;
  for (std::uint64_t draw = 0; std::ssize(planted) < count; ++draw) {
    const auto index = static_cast<Index>(choices.bits(draw) % grid.count());
    if (!taken.insert(index).second) continue;
    const auto shift = [&](std::uint64_t which, Index room) {
      return static_cast<Index>(shifts.bits(2 * draw + which) % (room + 1));
    };
    planted.push_back({std::ssize(planted) / model.copies,
                       index / grid.cols * cell.rows + shift(0, cell.rows - object.rows),
                       index % grid.cols * cell.cols + shift(1, cell.cols - object.cols)});
  }
  std::ranges::sort(planted, {},
                    [](Planted one) { return std::tuple(one.object, one.row, one.col); });
  return planted;
}

}  // namespace

PictureSimulator::PictureSimulator(const PictureModel& model) : model_(model) {
  check_count("objects", model.objects, 1, 500);
  check_count("copies", model.copies, 0, 1000);
  check_range("noise", model.noise, 0, 1e6);
  planted_ = plant(model);
}

float PictureSimulator::object_sample(Index object, Index row, Index col) const {
  return texture(RandomSequence(model_.seed, first_object + object), row, col, 4);
}

void PictureSimulator::draw_object(Index object, View2D<float> out) const {
  for (Index row = 0; row < out.shape.rows; ++row) {
    for (Index col = 0; col < out.shape.cols; ++col)
      out(row, col) = object_sample(object, row, col);
  }
}

void PictureSimulator::draw_picture(Index first_row, View2D<float> out) const {
  const RandomSequence ground(model_.seed, background);
  for (Index row = 0; row < out.shape.rows; ++row) {
    for (Index col = 0; col < out.shape.cols; ++col)
      out(row, col) = texture(ground, first_row + row, col, 24);
  }
  const RandomSequence added(model_.seed, copy_noise);
  const auto amplitude = static_cast<float>(model_.noise * std::numbers::sqrt2);
  for (const Planted& copy : planted_) {
    const Range rows = Range{0, model_.object_shape.rows}.shifted(copy.row).within(
        Range{0, out.shape.rows}.shifted(first_row));
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index col = copy.col; col < copy.col + model_.object_shape.cols; ++col) {
        out(row - first_row, col) = object_sample(copy.object, row - copy.row, col - copy.col) +
                                    amplitude * added.speckle(row * out.shape.cols + col).real();
      }
    }
  }
}

}  // namespace halocorr
