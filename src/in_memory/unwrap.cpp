#include "kernels/unwrapping/unwrapping.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "src/in_memory/sar.hpp"

namespace halocorr::in_memory {
namespace {

void warn_of_planes(Call& call, const std::vector<UnwrapFigures>& figures) {
  const auto warn_if = [&](const auto& holds, const Message& problem) {
    const auto first = std::ranges::find_if(figures, holds);
    if (first == figures.end()) return;
    const std::string subject = figures.size() == 1
                                    ? "the interferogram has"
                                    : fmt::format("{} of the {} planes, from number {} on, have",
                                                  std::ranges::count_if(figures, holds),
                                                  figures.size(), first - figures.begin());
    call.warn(compose("{} {}", subject, problem.marked()));
  };
  warn_if([](const UnwrapFigures& own) { return own.valid_cells == 0; },
          compose("no valid cell. Zero fill, NaN and masked cells are not valid."));
  warn_if([](const UnwrapFigures& own) { return own.valid_cells > 0 && own.components == 0; },
          compose("no reliable cell, so every label is 0. Take more looks, or filter first, and "
                  "check `nlooks`."));
  warn_if([](const UnwrapFigures& own) { return !own.converged; },
          compose("not converged. Some regions may be on the wrong cycle."));
}

}  // namespace

void unwrap(Call& call, const std::vector<WrappedPlane>& planes, double looks) {
  check_range("nlooks", looks, 1, 1e9);
  const Stream& stream = call.stream();
  const Shape shape = planes.at(0).phase.shape;
  const Unwrapper unwrapper(stream.device(), shape);
  const std::vector<Index> sides{std::ssize(planes), shape.rows, shape.cols};
  const Planes unwrapped = call.add_result("unwrapped", SampleType::float32, sides);
  const Planes component = call.add_result("component", SampleType::uint16, sides);

  std::vector<UnwrapFigures> figures(planes.size());
  call.for_each_band({.rows = std::ssize(planes), .most = 1}, [&](Range one, Band& band) {
    const WrappedPlane& plane = planes[one.begin];
    const UnwrapInputs in{band.read(plane.phase), band.read(plane.coherence),  looks,
                          band.read(plane.mask),  band.read(plane.subtracted), plane.linked_dates};
    const UnwrapLayers out{band.write_rows<float>(unwrapped.some(one), {0, shape.rows}),
                           band.write_rows<std::uint16_t>(component.some(one), {0, shape.rows})};
    const Bytes scratch = band.arena().take_bytes(unwrapper.scratch_bytes());
    return [&, one, in, out, scratch] {
      figures[one.begin] = unwrapper.run(stream, in, out, scratch);
    };
  });
  // The last kernel must end before the transforms' plans do.
  stream.synchronize();
  warn_of_planes(call, figures);
}

}  // namespace halocorr::in_memory
