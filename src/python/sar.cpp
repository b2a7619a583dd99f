#include "src/in_memory/sar.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "src/python/arrays.hpp"
#include "src/python/module.hpp"
#include "src/python/python_call.hpp"

namespace halocorr::python {
namespace {

using in_memory::Call;
using Sides = std::array<Index, 2>;

Shape shape_of(Sides sides) { return {sides[0], sides[1]}; }

/// The reference, the secondary, the mask and the phase.
using PairArrays = std::tuple<Borrowed, Borrowed, MaybeBorrowed, MaybeBorrowed>;

in_memory::SlcPair pair_of(const PairArrays& arrays) {
  const auto& [reference, secondary, mask, phase] = arrays;
  return {reference.plane(), secondary.plane(), plane_of(mask), plane_of(phase)};
}

void call_coherence(nb::handle host, const PairArrays& arrays, Sides looks, Sides window,
                    double min_valid, bool remove_fringes) {
  run_call(host, [&](Call& call) {
    in_memory::coherence(call, pair_of(arrays),
                         {shape_of(looks), shape_of(window), min_valid, remove_fringes});
  });
}

void call_interferogram(nb::handle host, const PairArrays& arrays, Sides looks, double min_valid) {
  run_call(host, [&](Call& call) {
    in_memory::interferogram(call, pair_of(arrays), {shape_of(looks), {1, 1}, min_valid});
  });
}

void call_link(nb::handle host, const std::vector<Borrowed>& images,
               const std::vector<MaybeBorrowed>& phases, const MaybeBorrowed& mask, Sides window,
               Sides stride, std::uint8_t neighbours, double alpha, std::uint8_t estimator,
               Index ministack, Index compressed, double ps_threshold) {
  const in_memory::SlcStack stack{planes_of(images), planes_of(phases), plane_of(mask)};
  run_call(host, [&](Call& call) {
    in_memory::link(call, stack,
                    {shape_of(window), shape_of(stride), Neighbours{neighbours}, alpha,
                     Estimator{estimator}, ministack, compressed, ps_threshold});
  });
}

void call_filter(nb::handle host, const std::vector<Borrowed>& interferograms, double alpha,
                 Index patch) {
  const std::vector<in_memory::Array> planes = planes_of(interferograms);
  run_call(host, [&](Call& call) { in_memory::filter(call, planes, {alpha, patch}); });
}

void call_unwrap(
    nb::handle host,
    const std::vector<std::tuple<Borrowed, Borrowed, MaybeBorrowed, MaybeBorrowed, Index>>& arrays,
    double looks) {
  std::vector<in_memory::WrappedPlane> planes;
  planes.reserve(arrays.size());
  for (const auto& [phase, coherence, mask, subtracted, dates] : arrays)
    planes.push_back(
        {phase.plane(), coherence.plane(), plane_of(mask), plane_of(subtracted), dates});
  run_call(host, [&](Call& call) { in_memory::unwrap(call, planes, looks); });
}

Sides call_timeseries(
    nb::handle host,
    const std::vector<std::tuple<Sides, Borrowed, MaybeBorrowed, MaybeBorrowed>>& pairs,
    const std::vector<Index>& days, const std::vector<std::string>& names,
    const MaybeBorrowed& coherence, std::optional<Sides> reference, double wavelength, bool repair,
    double least_network_coherence, double least_coherence, double label_share) {
  in_memory::UnwrappedStack stack{.days = days, .names = names, .coherence = plane_of(coherence)};
  for (const auto& [dates, phase, component, own_coherence] : pairs)
    stack.pairs.push_back({dates, phase.plane(), plane_of(component), plane_of(own_coherence)});
  Sides chosen{};
  run_call(host, [&](Call& call) {
    chosen = in_memory::timeseries(
        call, stack, {wavelength, repair, least_network_coherence, least_coherence, label_share},
        reference);
  });
  return chosen;
}

}  // namespace

void bind_sar(nb::module_& module) {
  module.attr("neighbour_rules") = neighbours_names;
  module.attr("estimators") = estimator_names;
  module.def("coherence", call_coherence);
  module.def("interferogram", call_interferogram);
  module.def("link", call_link);
  module.def("goldstein", call_filter);
  module.def("unwrap", call_unwrap);
  module.def("timeseries", call_timeseries);
}

}  // namespace halocorr::python
