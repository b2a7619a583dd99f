#pragma once

#include <functional>
#include <mutex>

#include "kernels/common/arena.hpp"
#include "kernels/fft/plane_fft.hpp"
#include "kernels/image/plan.hpp"

namespace halocorr::image::detail {

/// Plans of transforms, made as they are first asked for. Any thread may ask.
class Transforms {
 public:
  const PlaneFft& of(Device device, Shape shape);

 private:
  std::mutex mutex_;
  std::map<std::tuple<Device, Index, Index>, std::unique_ptr<PlaneFft>> plans_;
};

/// What a pass works on, in the memory of the stream's device.
struct PassMemory {
  Range pixels;  ///< Whole rows; whole planes if the pass needs those.
  const double* cells;
  Bytes scratch;

  /// An input's samples, from the first of `pixels`; only one plane's worth if it has only one.
  std::function<const std::byte*(const Input&)> samples;
};

/// Stages of one extent that run over the same pixels, once all the cells that they read are known.
class Pass {
 public:
  Pass(const Plan& plan, std::vector<const Stage*> targets, Transforms& transforms);

  [[nodiscard]] const std::vector<const Stage*>& targets() const { return targets_; }
  [[nodiscard]] Extent extent() const { return targets_.front()->extent(); }

  /// The images that it reads.
  [[nodiscard]] std::vector<Input> inputs() const;
  [[nodiscard]] bool needs_whole_planes() const { return !planes_.empty(); }
  [[nodiscard]] Index scratch_bytes(Device device, Index pixels) const;

  /// Rolls and transforms planes in the scratch, and returns each target's program, ready to run.
  [[nodiscard]] std::vector<Program> start(const Stream& stream, const PassMemory& memory) const;

 private:
  /// The parts of the scratch.
  struct Layout {
    std::map<const Stage*, std::byte*> planes;
    Bytes work;  ///< For the transforms.
  };

  void add_sources(const Stage& stage);
  Layout lay_out(Arena& arena, Device device, Index pixels) const;
  [[nodiscard]] const Stage* replaced_by(const Stage& stage) const;
  [[nodiscard]] Program bind(const Stage& stage, const PassMemory& memory,
                             const Layout& layout) const;

  const Plan& plan_;
  std::vector<const Stage*> targets_;
  Transforms& transforms_;
  std::vector<const Stage*> inputs_;
  std::vector<const Stage*> planes_;  ///< Each after those that it reads.
  std::map<const Stage*, int> readers_;
};

/// Runs a summary's or a scalar's program over all its pixels at once, and leaves its cells.
/// `summary` and `scratch` are for `summarise`.
void fill_cells(const Stream& stream, const Stage& stage, const Program& program, double* cells,
                Summary* summary, Bytes scratch);

}  // namespace halocorr::image::detail
