#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "src/in_memory/deconvolve.hpp"
#include "src/in_memory/match.hpp"
#include "src/python/arrays.hpp"
#include "src/python/module.hpp"
#include "src/python/python_call.hpp"

namespace halocorr::python {
namespace {

/// The hits as records of the object, the row, the column and the score.
nb::bytearray call_match(nb::handle host, const Borrowed& picture,
                         const std::vector<Borrowed>& objects, std::uint8_t metric,
                         std::optional<double> threshold, bool first, Index best,
                         Index min_distance, bool maps) {
  struct Record {
    Index object;
    Hit hit;
  };
  std::vector<Record> records;
  run_call(host, [&](in_memory::Call& call) {
    const auto hits =
        in_memory::find_objects(call, picture.plane(), planes_of(objects),
                                {Metric{metric}, threshold, first, best, min_distance, maps});
    for (Index object = 0; object < std::ssize(hits); ++object) {
      for (const Hit& hit : hits[object]) records.push_back({object, hit});
    }
  });
  return nb::bytearray(records.data(), records.size() * sizeof(Record));
}

/// Two `wavelengths` are the first and the last.
void call_deconvolve(nb::handle host, const std::vector<Borrowed>& planes,
                     const std::vector<Index>& outer_sides, Index wavelength_axis,
                     const MaybeBorrowed& mask, const std::vector<double>& wavelengths,
                     std::optional<std::array<double, 2>> centre, Index order, std::uint8_t basis,
                     const std::vector<std::array<double, 3>>& protect, bool normalises_flux,
                     std::optional<std::array<double, 2>> annulus, std::optional<Index> edge,
                     bool with_model) {
  const in_memory::SpectralCube cube{planes_of(planes), outer_sides, wavelength_axis,
                                     plane_of(mask)};
  const Shape field = cube.planes.at(0).shape;
  const auto [row, col] = centre.value_or(std::array{middle_of(field.rows), middle_of(field.cols)});
  DeconvolutionParameters parameters{.wavelengths = wavelengths,
                                     .centre_row = row,
                                     .centre_col = col,
                                     .order = order,
                                     .basis = Basis{basis},
                                     .edge = edge};
  if (wavelengths.size() == 2) {
    const Index count = outer_sides.at(wavelength_axis);
    parameters.wavelengths.assign(count, wavelengths[0]);
    for (Index i = 1; i < count; ++i) {
      parameters.wavelengths[i] = std::lerp(
          wavelengths[0], wavelengths[1], static_cast<double>(i) / static_cast<double>(count - 1));
    }
  }
  for (const auto& disc : protect) parameters.protect.push_back({disc[0], disc[1], disc[2]});
  if (normalises_flux)
    parameters.flux_annulus =
        annulus ? Annulus{(*annulus)[0], (*annulus)[1]} : usual_annulus(field);
  run_call(host, [&](in_memory::Call& call) {
    in_memory::deconvolve(call, cube, parameters, with_model);
  });
}

}  // namespace

void bind_images(nb::module_& module) {
  module.attr("metrics") =
      std::array{name_of(Metric::reldiff), name_of(Metric::ssd), name_of(Metric::zncc)};
  module.def("match", call_match);
  module.def("deconvolve", call_deconvolve);
}

}  // namespace halocorr::python
