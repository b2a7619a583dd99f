#pragma once

#include "kernels/common/complex.hpp"
#include "kernels/common/finite.hpp"
#include "kernels/timeseries/least_squares.hpp"

// The two steps of a time series: gathering each pair's values, and solving each cell.

namespace halocorr::timeseries {

/// A tile's inputs as float32, in rows that are padded with void cells to whole groups of lanes.
struct Gathered {
  Shape shape;
  Index pitch;
  float* phases;  ///< A plane for each pair, less the reference's value. NaN where void.
  float* votes;   ///< The pairs in which the cell has the reference's label.
  float* coherence_sum;
  float* coherence_count;

  [[nodiscard]] constexpr Index plane() const { return shape.rows * pitch; }
};

struct Gather {
  Gathered all;
  Index pair;
  UnwrappedPair in;

  /// Gives `use` each cell's index and value. The choice of type stays outside the loop.
  template <typename Use>
  HALOCORR_SHARED void for_each_value(const RasterView& raster, Index row, Range cols, Index stride,
                                      const Use& use) const {
    if (!raster) return;
    const Encoding encoding = raster.encoding;
    const Index end = std::min(cols.end, all.shape.cols);
    visit_real_type(encoding.type, [&](auto number) {
      for (Index col = cols.begin; col < end; col += stride) {
        const auto value = load_number<decltype(number)>(raster.data, row * raster.pitch() + col,
                                                         encoding.big_endian);
        use(row * all.pitch + col, unless_marked(static_cast<double>(value), encoding.no_data));
      }
      return 0;
    });
  }

  HALOCORR_SHARED void operator()(Index row, Range cols, Index stride) const {
    float* const phases = all.phases + pair * all.plane();
    const double sign = in.is_reversed ? -1 : 1;
    for_each_value(in.phase, row, cols, stride, [&](Index at, double value) {
      const auto phase = static_cast<float>(sign * (value - in.at_reference));
      phases[at] = fabsf(phase) <= largest_float ? phase : not_a_number;
    });
    for_each_value(in.component, row, cols, stride, [&](Index at, double label) {
      all.votes[at] += label > 0 && label == in.reference_label ? 1.0F : 0.0F;
    });
    for_each_value(in.coherence, row, cols, stride, [&](Index at, double value) {
      all.coherence_sum[at] += is_finite(value) ? static_cast<float>(value) : 0.0F;
      all.coherence_count[at] += is_finite(value) ? 1.0F : 0.0F;
    });
    if (cols.end < all.shape.cols || cols.begin >= cols.end) return;
    for (Index col = all.shape.cols; col < all.pitch; ++col)
      phases[row * all.pitch + col] = not_a_number;
  }
};

struct Problem {
  Network network;
  Gathered in;
  TimeSeriesParameters parameters;
  Index labelled_pairs;
  TimeSeriesLayers out;

  /// The numbers that each cell needs to work in.
  [[nodiscard]] constexpr Index workspace() const {
    return network.entries + 2 * Index{network.dates};
  }
};

/// Solves some neighbouring cells of one row.
template <int Lanes>
class CellSolver {
 public:
  using Lane = Values<Lanes>;

  HALOCORR_SHARED CellSolver(const Problem& problem, Index row, Index col, Column<Lanes> workspace)
      : problem_(problem),
        network_(problem.network),
        row_(row),
        col_(col),
        phases_(workspace),
        spare_(workspace.from(network_.dates)),
        own_factors_(workspace.from(2 * Index{network_.dates})),
        factors_(own_factors_) {}

  HALOCORR_SHARED void run() {
    survey();
    fit();
    measure_residuals();
    if (problem_.parameters.repair && largest_of(largest_residual_) > suspect_residual) {
      repair();
      fit();
      measure_residuals();
    }
    store();
  }

 private:
  /// An error of one cycle leaves at least 2 pi / 3 in a loop of three pairs.
  static constexpr double suspect_residual = 1.5;
  static constexpr double cycle = 2 * std::numbers::pi;

  template <typename Function>
  HALOCORR_SHARED static Lane each(const Function& function) {
    return each_lane<Lanes>(function);
  }

  HALOCORR_SHARED static double largest_of(const Lane& values) {
    double largest = 0;
    for (const double value : values) largest = value > largest ? value : largest;
    return largest;
  }

  [[nodiscard]] HALOCORR_SHARED float* stored(int pair) const {
    return problem_.in.phases + pair * problem_.in.plane() + row_ * problem_.in.pitch + col_;
  }

  /// As a function of the lane. It gives NaN where the pair is void.
  [[nodiscard]] HALOCORR_SHARED auto residual(int pair) const {
    return [value = stored(pair), earlier = phases_.lanes(network_.ends[pair].earlier),
            later = phases_.lanes(network_.ends[pair].later)](int i) {
      return value[i] - (later[i] - earlier[i]);
    };
  }

  HALOCORR_SHARED void survey() {
    const int none = network_.dates;
    first_date_.fill(none);
    for (int pair = 0; pair < network_.pairs; ++pair) {
      const float* const value = stored(pair);
      const int earlier = network_.ends[pair].earlier;
      in_lanes<Lanes>([&](int i) {
        const int is_void = std::isnan(value[i]) ? 1 : 0;
        const int date = earlier + is_void * none;
        valid_pairs_[i] += 1 - is_void;
        first_date_[i] = date < first_date_[i] ? date : first_date_[i];
      });
    }
  }

  /// `weigh` gives a pair's weight from the lane and the pair's `residual` in the last solution.
  template <typename Weigh>
  HALOCORR_SHARED void fit_weighted(bool is_full, const Weigh& weigh) {
    spare_.clear(network_.dates);
    if (!is_full) own_factors_.clear(network_.entries);
    for (int pair = 0; pair < network_.pairs; ++pair) {
      const float* const values = stored(pair);
      const auto rest = residual(pair);
      Lane weight;
      Lane pull;
      in_lanes<Lanes>([&](int i) {
        const double value = values[i];
        const double given = weigh(i, rest);
        weight[i] = std::isnan(value) ? 0 : given;
        pull[i] = std::isnan(value) ? 0 : given * value;
      });
      spare_.add(network_.ends[pair].earlier, -1, pull);
      spare_.add(network_.ends[pair].later, 1, pull);
      if (!is_full) add_pair<Lanes>(network_, own_factors_, network_.ends[pair], weight);
    }
    if (!is_full) factorise(network_, own_factors_);
    factors_ = is_full ? Column<Lanes>{network_.full_factors, cpu_lanes} : own_factors_;
    solve(network_, factors_, spare_);
    const Column<Lanes> solution = spare_;
    spare_ = phases_;
    phases_ = solution;
  }

  HALOCORR_SHARED void fit() {
    // A cell without any pair has a right-hand side of zeros, and so needs no factors of its own.
    const Lane gaps =
        each([&](int i) { return valid_pairs_[i] > 0 ? network_.pairs - valid_pairs_[i] : 0; });
    fit_weighted(largest_of(gaps) == 0, [](int /*lane*/, const auto& /*rest*/) { return 1.0; });
  }

  HALOCORR_SHARED void measure_residuals() {
    std::array<float, Lanes> re{};
    std::array<float, Lanes> im{};
    largest_residual_ = {};
    for (int pair = 0; pair < network_.pairs; ++pair) {
      const auto rest = residual(pair);
      in_lanes<Lanes>([&](int i) {
        const double radians = rest(i);
        const auto turns = static_cast<float>(radians * (1 / cycle));
        const Complex unit = phasor_of_turns(turns);
        re[i] += std::isnan(turns) ? 0 : unit.re;
        im[i] += std::isnan(turns) ? 0 : unit.im;
        const double largest = largest_residual_[i];
        largest_residual_[i] = fabs(radians) > largest ? fabs(radians) : largest;
      });
    }
    network_coherence_ =
        each([&](int i) { return double{sqrtf(re[i] * re[i] + im[i] * im[i])} / valid_pairs_[i]; });
  }

  HALOCORR_SHARED static double off_whole_cycles(double radians) {
    return fabs(radians - cycle * rint(radians * (1 / cycle)));
  }

  /// Approaches the fit of least absolute residuals by reweighting. It puts each error of whole
  /// cycles into its own pair. Where two explanations tie, the residuals stay between whole cycles,
  /// and nothing is changed.
  HALOCORR_SHARED void repair() {
    const Lane is_suspect =
        each([&](int i) { return largest_residual_[i] > suspect_residual ? 1.0 : 0.0; });
    constexpr int most_fits = 24;
    for (int fits = 1; fits <= most_fits; ++fits) {
      Lane farthest{};
      fit_weighted(false, [&](int i, const auto& rest) {
        const double radians = rest(i);
        const double off = is_suspect[i] * off_whole_cycles(radians);
        farthest[i] = off > farthest[i] ? off : farthest[i];
        return 1 / (fabs(radians) > 0.1 ? fabs(radians) : 0.1);
      });
      if (fits >= 3 && largest_of(farthest) < 1) break;
    }
    for (int pair = 0; pair < network_.pairs; ++pair) {
      const Lane rest = each(residual(pair));
      for (int i = 0; i < Lanes; ++i) {
        const double cycles = rint(rest[i] * (1 / cycle));
        if (is_suspect[i] == 0 || cycles == 0 || !(off_whole_cycles(rest[i]) < cycle / 4)) continue;
        stored(pair)[i] = static_cast<float>(stored(pair)[i] - cycle * cycles);
        repaired_[i] += 1;
      }
    }
  }

  /// Leaves metres against the first valid date in `phases_`, and NaN for dates that it lacks.
  HALOCORR_SHARED void refer_to_first_date() {
    find_groups(network_, factors_, spare_);
    const auto at_first = [&](const Column<Lanes>& column) {
      return each([&](int i) {
        return valid_pairs_[i] > 0 ? column.lanes(first_date_[i])[i] : double{not_a_number};
      });
    };
    const Lane datum = at_first(phases_);
    const Lane group = at_first(spare_);
    const double metres_per_radian = problem_.parameters.wavelength / (2 * cycle);
    for (int date = 0; date < network_.dates; ++date) {
      double* const phase = phases_.lanes(date);
      const double* const own = spare_.lanes(date);
      in_lanes<Lanes>([&](int i) {
        const double metres = (datum[i] - phase[i]) * metres_per_radian;
        phase[i] = fabs(own[i] - group[i]) < 0.5 ? metres : double{not_a_number};
      });
    }
  }

  /// Sums a function of the time and the displacement over the valid dates.
  template <typename Term>
  [[nodiscard]] HALOCORR_SHARED Lane over_dates(const Term& term) const {
    Lane sum{};
    for (int date = 0; date < network_.dates; ++date) {
      const double* const metres = phases_.lanes(date);
      const double year = network_.years[date];
      in_lanes<Lanes>([&](int i) {
        const double own = term(i, year, metres[i]);
        sum[i] += std::isnan(metres[i]) ? 0 : own;
      });
    }
    return sum;
  }

  HALOCORR_SHARED void store() {
    refer_to_first_date();
    const Lane count = over_dates([](int /*lane*/, double /*t*/, double /*y*/) { return 1.0; });
    const auto mean = [&](const Lane& sum) {
      return each([&](int i) { return sum[i] / count[i]; });
    };
    const Lane middle = mean(over_dates([](int /*lane*/, double t, double /*y*/) { return t; }));
    const Lane level = mean(over_dates([](int /*lane*/, double /*t*/, double y) { return y; }));
    const Lane spread = over_dates(
        [&](int i, double t, double /*y*/) { return (t - middle[i]) * (t - middle[i]); });
    const Lane trend =
        over_dates([&](int i, double t, double y) { return (t - middle[i]) * (y - level[i]); });
    const Lane slope =
        each([&](int i) { return count[i] >= 3 ? trend[i] / spread[i] : double{not_a_number}; });
    const Lane squares = over_dates([&](int i, double t, double y) {
      const double rest = y - level[i] - slope[i] * (t - middle[i]);
      return rest * rest;
    });

    const Gathered& in = problem_.in;
    const TimeSeriesLayers& out = problem_.out;
    const TimeSeriesParameters& rule = problem_.parameters;
    const auto lanes = static_cast<int>(std::min<Index>(Lanes, in.shape.cols - col_));
    const Index first = row_ * in.shape.cols + col_;
    for (int date = 0; date < network_.dates; ++date) {
      const Lane metres = phases_[date];
      for (int i = 0; i < lanes; ++i)
        out.displacement[date * in.shape.count() + first + i] = static_cast<float>(metres[i]);
    }
    for (int i = 0; i < lanes; ++i) {
      const Index at = row_ * in.pitch + col_ + i;
      const float coherence =
          in.coherence_count[at] > 0 ? in.coherence_sum[at] / in.coherence_count[at] : not_a_number;
      const auto defined = [](double value) {
        return std::isnan(value) ? not_a_number : static_cast<float>(value);
      };
      out.velocity[first + i] = defined(slope[i]);
      out.velocity_stderr[first + i] =
          defined(count[i] >= 3 ? sqrt(squares[i] / (count[i] - 2) / spread[i]) : slope[i]);
      out.network_coherence[first + i] =
          defined(network_coherence_[i] > 1 ? 1 : network_coherence_[i]);
      out.repaired[first + i] =
          static_cast<std::uint16_t>(repaired_[i] < 65535 ? repaired_[i] : 65535);
      if (out.coherence) out.coherence[first + i] = coherence;
      const bool shares_label =
          problem_.labelled_pairs == 0 ||
          in.votes[at] > rule.label_share * static_cast<double>(problem_.labelled_pairs);
      out.reliable[first + i] = count[i] >= 3 && shares_label &&
                                network_coherence_[i] >= rule.least_network_coherence &&
                                (!out.coherence || coherence >= rule.least_coherence);
    }
  }

  const Problem& problem_;
  const Network& network_;
  Index row_;
  Index col_;
  Column<Lanes> phases_;
  Column<Lanes> spare_;
  Column<Lanes> own_factors_;
  Column<Lanes> factors_;  ///< Of the last fit.
  std::array<int, Lanes> valid_pairs_{};
  std::array<int, Lanes> first_date_{};
  Lane largest_residual_{};
  Lane network_coherence_{};
  Lane repaired_{};
};

void gather_on_gpu(const Stream& stream, const Gather& gather);

/// `workspace` has `Problem::workspace` numbers for each cell.
void solve_on_gpu(const Stream& stream, const Problem& problem, double* workspace);

}  // namespace halocorr::timeseries
