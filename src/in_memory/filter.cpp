#include "src/in_memory/sar.hpp"

namespace halocorr::in_memory {

void filter(Call& call, const std::vector<Array>& interferograms,
            const GoldsteinParameters& parameters) {
  validate(parameters);
  const Stream& stream = call.stream();
  const Shape shape = interferograms.at(0).shape;
  const Halo halo = parameters.halo();
  const Planes filtered = call.add_result("interferogram", SampleType::complex64,
                                          {std::ssize(interferograms), shape.rows, shape.cols});
  for (Index plane = 0; plane < filtered.count; ++plane) {
    call.for_each_band({shape.rows, halo.size()}, [&](Range rows, Band& band) {
      const Range held = halo.around(rows).within({0, shape.rows});
      const InterferogramRows in{band.read(interferograms[plane].rows(held)), held.begin};
      const auto out = band.write_rows<Complex>(filtered.some({plane, plane + 1}), rows);
      const Bytes scratch =
          band.arena().take_bytes(goldstein_scratch_bytes(in.samples.shape, in.samples.encoding));
      return [=, &stream] { filter_goldstein(stream, in, parameters, rows.begin, out, scratch); };
    });
  }
}

}  // namespace halocorr::in_memory
