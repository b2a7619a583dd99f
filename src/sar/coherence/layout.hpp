#pragma once

#include "io/result/result_identity.hpp"
#include "src/sar/slc_inputs.hpp"

namespace halocorr {

namespace layer_names {
inline constexpr const char* coherence = "coherence";
inline constexpr const char* interferogram = "interferogram";
inline constexpr const char* amplitude_reference = "amplitude_reference";
inline constexpr const char* amplitude_secondary = "amplitude_secondary";
inline constexpr const char* mean_coherence = "mean_coherence";
inline constexpr const char* dispersion = "amplitude_dispersion";
inline constexpr const char* coherence_before = "coherence_before";
inline constexpr const char* coherence_across = "coherence_across";
inline constexpr const char* coherence_drop = "coherence_drop";
inline constexpr const char* drop_score = "drop_score";
}  // namespace layer_names

/// The axes, layers, georeferencing and parameters of a result. The axes are rows and columns, and
/// then, if a count of `pairs` makes it a stack's, the pair. Layers of pairs come first.
ResultLayout coherence_layout(const CoherenceOptions& options, const SlcInputs& inputs,
                              const CellGrid& grid, std::optional<Index> pairs,
                              std::optional<Date> event = {});

}  // namespace halocorr
