#pragma once

#include <array>

#include "kernels/timeseries/timeseries.hpp"
#include "runtime/portable.hpp"

// The dates' phases that fit a cell's pairs best. The normal matrix is the Laplacian of the
// network, and its factors L D L' stay within each row's span of pairs. For the usual networks of
// short pairs, that makes a solution far cheaper than a product with the dense inverse.

namespace halocorr::timeseries {

/// Cells that one CPU thread solves side by side. A GPU thread takes one.
inline constexpr int cpu_lanes = 8;

/// A number for each of some cells.
template <int Lanes>
using Values = std::array<double, Lanes>;

/// Makes the values from a function of the lane.
template <int Lanes, typename Function>
HALOCORR_SHARED Values<Lanes> each_lane(const Function& function) {
  Values<Lanes> values;
  for (int i = 0; i < Lanes; ++i) values[i] = function(i);
  return values;
}

/// Calls a function for each lane. No call may depend on another. The compiler turns conditions
/// into vector instructions only in this form, whereas `each_lane` keeps plain arithmetic in
/// registers.
template <int Lanes, typename Function>
HALOCORR_SHARED void in_lanes(const Function& function) {
#ifndef __CUDACC__
#pragma omp simd
#endif
  for (int i = 0; i < Lanes; ++i) function(i);
}

/// An array of such values, `stride` numbers apart.
template <int Lanes>
struct Column {
  double* data;
  Index stride;

  [[nodiscard]] HALOCORR_SHARED double* lanes(Index at) const { return data + at * stride; }

  HALOCORR_SHARED Values<Lanes> operator[](Index at) const {
    return each_lane<Lanes>([&](int i) { return lanes(at)[i]; });
  }

  template <typename Function>
  HALOCORR_SHARED void set(Index at, const Function& function) const {
    const Values<Lanes> values = each_lane<Lanes>(function);
    for (int i = 0; i < Lanes; ++i) lanes(at)[i] = values[i];
  }

  HALOCORR_SHARED void add(Index at, double sign, const Values<Lanes>& more) const {
    const Values<Lanes> own = (*this)[at];
    set(at, [&](int i) { return own[i] + sign * more[i]; });
  }

  HALOCORR_SHARED void clear(Index count) const {
    for (Index at = 0; at < count; ++at) set(at, [](int /*lane*/) { return 0.0; });
  }

  [[nodiscard]] HALOCORR_SHARED Column from(Index at) const { return {lanes(at), stride}; }
};

/// The parts of `PairNetwork::tables`.
struct Network {
  int dates;
  int pairs;
  Index entries;
  DatePair* ends;
  double* years;
  std::int32_t* first;   ///< The earliest date that each date is paired with, or itself.
  Index* origin;         ///< Entry (i, j) of a matrix is at `origin[i] + j`.
  double* full_factors;  ///< Of a cell in which every pair is valid, `cpu_lanes` times over.
};

template <int Lanes>
HALOCORR_SHARED void add_pair(const Network& network, const Column<Lanes>& matrix, DatePair pair,
                              const Values<Lanes>& weight) {
  matrix.add(network.origin[pair.earlier] + pair.earlier, 1, weight);
  matrix.add(network.origin[pair.later] + pair.later, 1, weight);
  matrix.add(network.origin[pair.later] + pair.earlier, -1, weight);
}

/// Leaves L below the diagonal, and the inverse of D on it. The last date of each connected group
/// has no pivot, and gets 0 there, which fixes its phase at 0.
template <int Lanes>
HALOCORR_SHARED void factorise(const Network& network, const Column<Lanes>& matrix) {
  for (int row = 0; row < network.dates; ++row) {
    const Column<Lanes> own = matrix.from(network.origin[row]);
    for (int col = network.first[row] + 1; col < row; ++col) {
      const Column<Lanes> other = matrix.from(network.origin[col]);
      Values<Lanes> sum = own[col];
      for (int k = std::max(network.first[row], network.first[col]); k < col; ++k) {
        const Values<Lanes> a = own[k];
        const Values<Lanes> b = other[k];
        sum = each_lane<Lanes>([&](int i) { return sum[i] - a[i] * b[i]; });
      }
      own.set(col, [&](int i) { return sum[i]; });
    }
    Values<Lanes> pivot = own[row];
    for (int col = network.first[row]; col < row; ++col) {
      const Values<Lanes> entry = own[col];
      const Values<Lanes> inverse = matrix[network.origin[col] + col];
      own.set(col, [&](int i) { return entry[i] * inverse[i]; });
      pivot = each_lane<Lanes>([&](int i) { return pivot[i] - entry[i] * entry[i] * inverse[i]; });
    }
    own.set(row, [&](int i) { return pivot[i] > 1e-9 ? 1 / pivot[i] : 0; });
  }
}

/// Multiplies by the inverse of L'.
template <int Lanes>
HALOCORR_SHARED void substitute_back(const Network& network, const Column<Lanes>& factors,
                                     const Column<Lanes>& x) {
  for (int row = network.dates - 1; row > 0; --row) {
    const Values<Lanes> known = x[row];
    for (int col = network.first[row]; col < row; ++col) {
      const Values<Lanes> entry = factors[network.origin[row] + col];
      x.add(col, -1, each_lane<Lanes>([&](int i) { return entry[i] * known[i]; }));
    }
  }
}

/// Turns the right-hand side into the solution.
template <int Lanes>
HALOCORR_SHARED void solve(const Network& network, const Column<Lanes>& factors,
                           const Column<Lanes>& x) {
  for (int row = 1; row < network.dates; ++row) {
    Values<Lanes> sum = x[row];
    for (int col = network.first[row]; col < row; ++col) {
      const Values<Lanes> entry = factors[network.origin[row] + col];
      const Values<Lanes> known = x[col];
      sum = each_lane<Lanes>([&](int i) { return sum[i] - entry[i] * known[i]; });
    }
    x.set(row, [&](int i) { return sum[i]; });
  }
  for (int row = 0; row < network.dates; ++row) {
    const Values<Lanes> own = x[row];
    const Values<Lanes> inverse = factors[network.origin[row] + row];
    x.set(row, [&](int i) { return own[i] * inverse[i]; });
  }
  substitute_back(network, factors, x);
}

/// Gives each date the index of the last date that valid pairs connect it to, within rounding.
template <int Lanes>
HALOCORR_SHARED void find_groups(const Network& network, const Column<Lanes>& factors,
                                 const Column<Lanes>& groups) {
  for (int row = 0; row < network.dates; ++row) {
    const Values<Lanes> inverse = factors[network.origin[row] + row];
    groups.set(row, [&](int i) { return inverse[i] == 0 ? row : 0.0; });
  }
  // Each column of L below the diagonal adds up to -1, so this passes the index on unchanged.
  substitute_back(network, factors, groups);
}

}  // namespace halocorr::timeseries
