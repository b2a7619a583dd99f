#include "kernels/unwrapping/unwrapping.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "kernels/common/arena.hpp"
#include "kernels/fft/float_fft.hpp"
#include "kernels/unwrapping/backends.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace unwrapping {
namespace {

/// The first multiple of 16 from `least` on that has no prime factor above 7.
Index good_width(Index least) {
  for (Index width = round_up(least, 16);; width += 16) {
    Index rest = width;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return width;
  }
}

/// The scratch memory of one plane.
struct Workspace {
  Workspace(Arena& arena, Grid grid, const RowsFft& transforms) {
    const auto take = [&]<typename T>(T*& plane) {
      const Index guard = grid.at(Grid::margin, 0);
      plane = arena.take<T>(grid.padded().count() + 2 * guard);
      if (plane != nullptr) plane += guard;
    };
    for (float** plane : {&phase, &coherence, &cycles}) take(*plane);
    for (float*& plane : spare) take(plane);
    take(edges.across);
    take(edges.down);
    take(roots);
    const Index bins = transforms.bin_pitch();
    const Index sums = (ceil_div(grid.rows, segment_rows) + 1) * 2 * bins;
    columns = {grid,
               2 * bins,
               arena.take<Complex>(bins),
               arena.take<float>(2 * bins),
               arena.take<float>(2 * bins),
               arena.take<float>(sums),
               arena.take<float>(sums)};
    spectrum = arena.take<Complex>(grid.rows * bins);
    total = arena.take<Complex>(grid.rows * bins);
    counts = arena.take<Counts>(1);
    transform_work = arena.take_bytes(transforms.work_bytes());
  }

  float* phase = nullptr;
  float* coherence = nullptr;  ///< 0 where a cell is void.
  float* cycles = nullptr;
  std::array<float*, 6> spare{};  ///< Each part of the method has its own use for these.
  Links<Edge> edges{};
  std::int32_t* roots = nullptr;
  Columns columns{};
  Complex* spectrum = nullptr;
  Complex* total = nullptr;
  Counts* counts = nullptr;
  Bytes transform_work;
};

/// Decides, after each round of steps, whether the rounded cycles are final.
///
/// Most planes soon have nearly all their cycles close to whole numbers. But where two sets of cuts
/// cost the same, the cells between them never become whole, and either rounding is right. Such a
/// plane is done when the flow shows that no cheaper cuts exist.
class Convergence {
 public:
  explicit Convergence(const Counts& links)
      : cells_(static_cast<double>(links.valid_cells)),
        mean_cost_(static_cast<double>(links.costs) / static_cast<double>(2 * links.edges)) {}

  bool is_reached(const Counts& counts) {
    constexpr Index square = Index{SquareStep::side} * SquareStep::side;
    if (static_cast<double>(counts.unsettled_squares * square) <= 1e-4 * cells_) return true;
    // The flow is itself still settling, so one round without slack may be chance.
    const bool is_tight = static_cast<double>(counts.slack) <= (0.2 + 1e-6 * cells_) * mean_cost_;
    return std::exchange(was_tight_, is_tight) && is_tight;
  }

 private:
  double cells_;
  double mean_cost_;
  bool was_tight_ = false;
};

/// Below this, a coherence is no better than what pure noise gives. The phases of a few linked
/// dates fit noise too: its temporal coherence averages 0.6 for four of them.
float noise_coherence_of(const UnwrapInputs& in) {
  const double of_dates = in.linked_dates > 0 ? 3.6 / static_cast<double>(in.linked_dates) : 0;
  return static_cast<float>(
      std::max(std::min(0.45, 1 / std::sqrt(in.looks)), std::min(0.95, of_dates)));
}

/// Takes one plane through the method.
class PlaneRun {
 public:
  PlaneRun(const Stream& stream, Grid grid, const RowsFft& transforms, const Workspace& memory,
           float noise_coherence)
      : stream_(stream),
        grid_(grid),
        transforms_(transforms),
        memory_(memory),
        noise_coherence_(noise_coherence) {}

  /// Returns what it has counted.
  Counts price_links(const UnwrapInputs& in, View2D<float> copy) {
    const auto [re, im, sum_re, sum_im, count, between] = memory_.spare;
    apply(Load{grid_, in, copy, re, im, memory_.coherence, memory_.counts});
    if (is_complex(in.phase.encoding.type)) {
      apply(Normalise<true>{{grid_}, re, im, memory_.coherence, memory_.phase});
    } else {
      apply(Normalise<false>{{grid_}, re, im, memory_.coherence, memory_.phase});
    }
    for (const auto& [next, edges] : {std::pair{Index{1}, memory_.edges.across},
                                      std::pair{Index{grid_.width}, memory_.edges.down}}) {
      apply(NeighbourProducts{{grid_}, re, im, next, sum_re, sum_im, count});
      for (float* const plane : {sum_re, sum_im, count}) sum_squares<slope_reach>(plane, between);
      apply(PriceEdges{{grid_},
                       memory_.phase,
                       memory_.coherence,
                       sum_re,
                       sum_im,
                       count,
                       next,
                       static_cast<float>(in.looks),
                       edges});
    }
    apply(CountEdges{{grid_}, memory_.coherence, memory_.edges, memory_.counts});
    apply(JoinValid{{grid_}, memory_.coherence, memory_.edges, as_integers(sum_re)});
    find_regions(as_integers(sum_re), as_integers(sum_im));
    return counts();
  }

  /// Leaves the rounded cycles in the last spare plane.
  void find_cycles(const Counts& counted, UnwrapFigures& figures) {
    constexpr int steps_per_round = 10;
    constexpr int most_rounds = 60;
    const auto [t_across, t_down, next_across, next_down, source, reordered] = memory_.spare;
    Links<float> t{t_across, t_down};
    Links<float> next{next_across, next_down};
    clear(t.across);
    clear(t.down);
    apply(PrepareColumns{memory_.columns});
    // The penalty starts at the mean cost, which settles the short cuts of noise soonest. Long cuts
    // form in a time that falls with the penalty, so it doubles after each of the first rounds.
    float limit = 2 * static_cast<float>(counted.edges) / static_cast<float>(counted.costs);
    constexpr int doublings = 4;
    Convergence convergence(counted);
    figures.converged = false;
    for (int round = 1; round <= most_rounds && !figures.converged; ++round) {
      for (int step = 0; step < steps_per_round; ++step) {
        apply(Relax{{grid_},
                    memory_.cycles,
                    memory_.edges,
                    t,
                    next,
                    source,
                    limit,
                    figures.steps++ == 0 ? 0 : 1.8F});
        std::swap(t, next);
        add_solution(source, reordered);
      }
      if (round <= doublings) {
        apply(Rescale{{grid_}, memory_.edges, t, limit, 0.5F});
        limit /= 2;
      }
      if (round == 1) continue;
      round_cycles({as_integers(next.across), as_integers(next.down)});
      apply(SumSlack{{grid_}, memory_.spare.back(), memory_.edges, t, limit, memory_.counts});
      figures.converged = convergence.is_reached(counts());
    }
  }

  /// Puts the final whole cycles in place of the relaxed ones.
  void mend_outliers() {
    const auto [sums, valid, between, unused, also_unused, rounded] = memory_.spare;
    apply(AddCycles{{grid_}, memory_.phase, memory_.coherence, rounded, sums, valid});
    sum_squares<2>(sums, between);
    sum_squares<2>(valid, between);
    apply(
        MendOutliers{{grid_}, memory_.phase, rounded, memory_.edges, sums, valid, memory_.cycles});
  }

  void label_and_store(const UnwrapLayers& out, UnwrapFigures& figures) {
    const auto [misfit, coherence, passes, between, source, jumps] = memory_.spare;
    apply(MeasureMisfits{{grid_},
                         memory_.cycles,
                         memory_.coherence,
                         memory_.edges,
                         noise_coherence_,
                         misfit,
                         coherence,
                         jumps,
                         passes});
    // The zones with many jumps are widened and then narrowed again. That closes short gaps in
    // them, such as where a fault has slipped by exactly one cycle.
    sum_squares<7>(jumps, between);
    apply(Mark{{grid_}, jumps, most_jumps, 1});
    sum_squares<7>(jumps, between);
    apply(Mark{{grid_}, jumps, 0, 0});
    sum_squares<7>(jumps, between);
    sum_squares<2>(misfit, between);
    sum_squares<1>(coherence, between);
    std::int32_t* const joins = as_integers(source);
    apply(JoinTrusted{
        {grid_}, memory_.cycles, memory_.edges, misfit, coherence, jumps, passes, joins});
    find_regions(joins, as_integers(between));
    std::int32_t* const labels = as_integers(misfit);
    number_components(joins, {labels, as_integers(between), as_integers(passes)}, figures);
    apply(StoreLayers{grid_, memory_.phase, memory_.coherence, memory_.cycles, memory_.roots,
                      labels, out});
  }

 private:
  template <typename Step>
  void apply(const Step& step) {
    stream_.device() == Device::gpu ? apply_on_gpu(stream_, step) : apply_on_cpu(stream_, step);
  }

  template <typename T>
  void clear(T* plane) {
    stream_.clear(std::as_writable_bytes(std::span(plane, grid_.padded().count())));
  }

  static std::int32_t* as_integers(float* plane) { return reinterpret_cast<std::int32_t*>(plane); }

  template <typename T>
  void download(std::span<T> to, const T* from) {
    stream_.copy(std::as_writable_bytes(to), std::as_bytes(std::span(from, to.size())));
    stream_.synchronize();
  }

  Counts counts() {
    Counts copy{};
    download(std::span(&copy, 1), memory_.counts);
    return copy;
  }

  /// Replaces each value by the sum over the square around it.
  template <int Reach>
  void sum_squares(float* plane, float* between) {
    apply(SumAlong<Reach>{{grid_}, plane, between, grid_.width});
    apply(SumAlong<Reach>{{grid_}, between, plane, 1});
  }

  void find_regions(const std::int32_t* joins, std::int32_t* parents) {
    const Forest forest{grid_, joins, parents};
    apply(StartRuns{forest});
    apply(JoinRuns{forest});
    apply(FindRoots{forest, memory_.roots});
  }

  template <int Bins>
  void solve_columns(void (*apply_segments)(const Stream&, const StepOf<Bins>&)) {
    const SegmentStep<Bins> segments{memory_.columns, memory_.spectrum};
    apply_segments(stream_, SumSegments<Bins>{segments});
    apply(ChainSegments{memory_.columns});
    apply(ReflectAtEdges{memory_.columns});
    apply_segments(stream_, SolveSegments<Bins>{segments, memory_.total});
  }

  /// Adds the solution of the Poisson equation for `source` to the cycles.
  void add_solution(float* source, float* reordered) {
    apply(Reorder<false>{grid_, source, reordered});
    transforms_.forward(stream_, reordered, memory_.spectrum, memory_.transform_work);
    stream_.device() == Device::gpu ? solve_columns<gpu_bins>(apply_on_gpu)
                                    : solve_columns<cpu_bins>(apply_on_cpu);
    transforms_.inverse(stream_, memory_.spectrum, reordered, memory_.transform_work);
    apply(Reorder<true>{grid_, memory_.cycles, reordered});
  }

  void round_cycles(Fractions fractions) {
    clear(fractions.re);
    clear(fractions.im);
    stream_.clear(std::as_writable_bytes(std::span(memory_.counts, 1)));
    const RegionStep islands{{grid_}, memory_.roots};
    apply(SumFractions{islands, memory_.cycles, fractions});
    apply(RoundCycles{islands, memory_.cycles, memory_.coherence, noise_coherence_, fractions,
                      memory_.spare.back(), memory_.counts});
  }

  /// Leaves in `totals.cells` each component's label at its root, and 0 at every other cell.
  void number_components(const std::int32_t* joins, RegionCounts totals, UnwrapFigures& figures) {
    const auto least_cells = std::int32_t(std::clamp<Index>(grid_.scene().count() / 4, 1, 200));
    auto* const list = reinterpret_cast<Component*>(memory_.spectrum);
    for (std::int32_t* plane : {totals.cells, totals.broken_links, totals.fence_links})
      clear(plane);
    apply(CountCells{{{grid_}, memory_.roots}, joins, totals});
    apply(ListComponents{grid_, totals, least_cells, list, memory_.counts});
    std::vector<Component> components(counts().components);
    if (components.empty()) return;
    download(std::span(components), list);
    std::ranges::sort(components, {},
                      [](Component each) { return std::pair(-each.cells, each.root); });
    // In a large component, scattered zones of jumps add up to a long border without enclosing it.
    std::erase_if(components, [small = components[0].cells / 10](Component each) {
      return each.cells < small && each.is_fenced_in();
    });
    figures.components =
        std::min<Index>(std::ssize(components), std::numeric_limits<std::uint16_t>::max());
    for (const Component each : std::span(components).first(figures.components))
      figures.labelled_cells += each.cells;
    stream_.copy(std::as_writable_bytes(std::span(list, components.size())),
                 std::as_bytes(std::span(components)));
    apply(NumberComponents{list, figures.components, totals.cells});
    stream_.synchronize();
  }

  const Stream& stream_;
  Grid grid_;
  const RowsFft& transforms_;
  const Workspace& memory_;
  float noise_coherence_;
};

Grid grid_of(Shape shape, Index width) { return {int(shape.rows), int(shape.cols), int(width)}; }

void check_arguments(Shape shape, const UnwrapInputs& in, const UnwrapLayers& out) {
  check_range("nlooks", in.looks, 1, 1e9);
  const auto fits = [&](const auto& view) { return !view || view.shape == shape; };
  const auto is_real = [](const RasterView& view) {
    return !view || !is_complex(view.encoding.type);
  };
  if (in.phase && in.coherence && fits(in.phase) && fits(in.coherence) && fits(in.mask) &&
      fits(in.subtracted) && fits(out.unwrapped) && fits(out.component) && fits(out.coherence) &&
      is_real(in.coherence) && is_real(in.mask) && is_real(in.subtracted) &&
      (!in.subtracted || is_real(in.phase)))
    return;
  throw std::invalid_argument("an Unwrapper needs a phase and a real coherence of its own shape");
}

}  // namespace
}  // namespace unwrapping

Unwrapper::Unwrapper(Device device, Shape shape)
    : shape_(shape),
      width_(unwrapping::good_width(std::clamp<Index>(shape.cols, 1, max_unwrapped_side) +
                                    unwrapping::Grid::margin)) {
  if (std::min(shape.rows, shape.cols) < 1 ||
      std::max(shape.rows, shape.cols) > max_unwrapped_side ||
      shape.rows * width_ > max_unwrapped_cells) {
    throw InputError(fmt::format(
        "a plane of {} cannot be unwrapped. Its sides can be from 1 to 2^20, and it can have about "
        "2^30 cells. Take more looks.",
        to_string(shape)));
  }
  transforms_ = RowsFft::plan(device, {shape.rows, width_});
}

Index Unwrapper::scratch_bytes() const {
  Arena arena;
  const unwrapping::Workspace counted(arena, unwrapping::grid_of(shape_, width_), *transforms_);
  return arena.used();
}

UnwrapFigures Unwrapper::run(const Stream& stream, const UnwrapInputs& in, const UnwrapLayers& out,
                             Bytes scratch) const {
  unwrapping::check_arguments(shape_, in, out);
  const unwrapping::Grid grid = unwrapping::grid_of(shape_, width_);
  Arena arena(scratch);
  const unwrapping::Workspace memory(arena, grid, *transforms_);
  stream.clear(scratch.first(arena.used()));
  unwrapping::PlaneRun plane(stream, grid, *transforms_, memory,
                             unwrapping::noise_coherence_of(in));
  const unwrapping::Counts counted = plane.price_links(in, out.coherence);
  if (100 * counted.odd_coherences > counted.valid_cells) {
    throw InputError(fmt::format(
        "the coherence is outside 0 to 1 in {} of {} cells. Is it the right raster, and unscaled?",
        counted.odd_coherences, counted.valid_cells));
  }
  UnwrapFigures figures{.valid_cells = counted.valid_cells};
  if (counted.edges > 0) {
    plane.find_cycles(counted, figures);
    plane.mend_outliers();
  }
  plane.label_and_store(out, figures);
  return figures;
}

}  // namespace halocorr
