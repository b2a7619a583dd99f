#pragma once

#include <variant>

#include "kernels/unwrapping/costs.hpp"
#include "kernels/unwrapping/flow.hpp"
#include "kernels/unwrapping/labels.hpp"
#include "kernels/unwrapping/poisson.hpp"
#include "kernels/unwrapping/rounding.hpp"

namespace halocorr::unwrapping {

/// A GPU thread takes one bin down a segment, and a CPU thread a few vectors of them.
template <int Bins>
using StepOf = std::variant<
    Load, Normalise<true>, Normalise<false>, NeighbourProducts, SumAlong<slope_reach>, PriceEdges,
    CountEdges, Relax, Rescale, Reorder<false>, Reorder<true>, PrepareColumns, SumSegments<Bins>,
    ChainSegments, ReflectAtEdges, SolveSegments<Bins>, JoinValid, StartRuns, JoinRuns, FindRoots,
    SumFractions, RoundCycles, SumSlack, AddCycles, MendOutliers, MeasureMisfits, SumAlong<1>,
    SumAlong<2>, Mark, JoinTrusted, CountCells, ListComponents, NumberComponents, StoreLayers>;

inline constexpr int gpu_bins = 1;
inline constexpr int cpu_bins = 16;

void apply_on_gpu(const Stream& stream, const StepOf<gpu_bins>& step);
void apply_on_cpu(const Stream& stream, const StepOf<cpu_bins>& step);

}  // namespace halocorr::unwrapping
