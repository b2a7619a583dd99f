#pragma once

#include <array>

#include "kernels/coherence/coherence.hpp"
#include "kernels/filtering/goldstein.hpp"
#include "kernels/linking/linking.hpp"
#include "kernels/timeseries/timeseries.hpp"
#include "src/in_memory/call.hpp"

// The InSAR commands on arrays of any size and layout. Each adds results to its call, which have
// the names and the bits of the command's datasets. A call's arrays all have one shape.

namespace halocorr::in_memory {

struct SlcPair {
  Array reference;
  Array secondary;
  Array mask;   ///< Optional. Zero or NaN excludes a sample.
  Array phase;  ///< Optional. Radians to remove from each sample.
};

/// Adds `coherence`.
void coherence(Call& call, const SlcPair& pair, const CoherenceParameters& parameters);

/// Adds `interferogram`.
void interferogram(Call& call, const SlcPair& pair, const CoherenceParameters& parameters);

struct SlcStack {
  std::vector<Array> images;  ///< In the order of their dates.
  std::vector<Array> phases;  ///< Empty, or for each image null or the radians to remove.
  Array mask;
};

/// Adds `phase`, `temporal_coherence`, `ministack_coherence`, `neighbours`, `ps` and `amplitude`.
void link(Call& call, const SlcStack& stack, const LinkParameters& parameters);

/// Adds `interferogram`, with a plane for each that is given.
void filter(Call& call, const std::vector<Array>& interferograms,
            const GoldsteinParameters& parameters);

struct WrappedPlane {
  Array phase;  ///< A complex interferogram, or radians.
  Array coherence;
  Array mask;              ///< Optional.
  Array subtracted;        ///< Optional. Radians to take from a `phase` that is in radians.
  Index linked_dates = 0;  ///< As in `UnwrapInputs`.
};

/// Adds `unwrapped` and `component`, with a plane for each that is given.
void unwrap(Call& call, const std::vector<WrappedPlane>& planes, double looks);

struct UnwrappedPlane {
  std::array<Index, 2> dates;  ///< Indices, in either order.
  Array phase;
  Array component;  ///< Optional.
  Array coherence;  ///< Optional.
};

struct UnwrappedStack {
  std::vector<UnwrappedPlane> pairs;
  std::vector<Index> days;         ///< Of each date, in ascending order.
  std::vector<std::string> names;  ///< Of each date, for messages.
  Array coherence;                 ///< Optional. For all pairs, in place of their own.
};

/// Adds `displacement`, `velocity`, `velocity_stderr`, `network_coherence`, `repaired`, `reliable`
/// and, if the stack has any, its mean `coherence`. Returns the row and column of the reference,
/// which it chooses if none is given.
std::array<Index, 2> timeseries(Call& call, UnwrappedStack stack,
                                const TimeSeriesParameters& parameters,
                                std::optional<std::array<Index, 2>> reference);

}  // namespace halocorr::in_memory
