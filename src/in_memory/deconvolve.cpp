#include "src/in_memory/deconvolve.hpp"

#include "kernels/common/voids.hpp"
#include "runtime/transfer.hpp"

namespace halocorr::in_memory {
namespace {

using Step = Deconvolver::Step;

/// Takes one exposure after another through the rounds of fits and the subtraction.
class CubeRun {
 public:
  CubeRun(Call& call, const SpectralCube& cube, const Deconvolver& deconvolver, bool with_model)
      : call_(call), stream_(call.stream()), cube_(cube), deconvolver_(deconvolver) {
    const auto [rows, cols] = deconvolver.field();
    std::vector<Index> sides = cube.outer_sides;
    sides.insert(sides.end(), {rows, cols});
    residual_ = call.add_result("residual", SampleType::float32, sides);
    if (with_model) model_ = call.add_result("model", SampleType::float32, sides);
    sides.erase(sides.begin() + cube.wavelength_axis);
    collapsed_ = call.add_result("collapsed", SampleType::float32, sides);
    for (Call::Block* fits : {&fits_, &next_fits_}) {
      *fits = call.allocate(stream_.device(), deconvolver.grid().rows * deconvolver.fit_row_size() *
                                                  Index{sizeof(float)});
    }
  }

  [[nodiscard]] Index exposures() const { return collapsed_.count; }
  [[nodiscard]] const FluxDoubts& doubts() const { return doubts_; }

  void rehearse() {
    call_.rehearse([&] {
      fit(nullptr);
      subtract();
    });
  }

  /// Returns each plane's flux, if that is normalised.
  std::vector<double> run(Index exposure, bool normalises_flux) {
    // Holes are filled from their neighbours, and then so often from the model.
    constexpr int refills = 2;
    exposure_ = exposure;
    bool needs_fit = true;
    for (int round = 0; round <= refills && needs_fit; ++round) {
      const float* const earlier = round == 0 ? nullptr : floats(fits_);
      if (normalises_flux) {
        const std::vector<float> sums = measure(earlier);
        flux_ = deconvolver_.flux_of(sums, round > 0);
        if (round == 0) deconvolver_.add_doubts(sums, flux_, doubts_);
      }
      needs_fit = fit(earlier) || deconvolver_.has_partial_annulus();
      std::swap(fits_, next_fits_);
    }
    subtract();
    return flux_;
  }

 private:
  static float* floats(const Call::Block& block) { return reinterpret_cast<float*>(block.get()); }

  /// Whether the planes of one exposure lie apart.
  [[nodiscard]] bool is_interleaved() const { return cube_.wavelength_axis == 0; }

  /// `compute` gets the rows, their input, the band and its scratch memory.
  template <typename Compute>
  void for_each_band(Step step, const Compute& compute) {
    const Index all = (step == Step::fit ? deconvolver_.grid() : deconvolver_.field()).rows;
    call_.for_each_band({all, deconvolution::taps / 3}, [&](Range rows, Band& band) {
      const Array& first = cube_.planes[0];
      const Index room_rows = deconvolver_.room_rows(step, rows.size());
      const Index room = room_rows * first.row_bytes();
      auto* const stored = band.arena().take<std::byte>(deconvolver_.planes() * room);
      for (Index plane = 0; stored != nullptr && plane < deconvolver_.planes(); ++plane) {
        const Index index = is_interleaved() ? plane * exposures() + exposure_
                                             : exposure_ * deconvolver_.planes() + plane;
        if (const Range read = deconvolver_.rows_to_read(step, rows, plane); !read.empty())
          band.copy(cube_.planes[index].rows(read), Bytes(stored + plane * room, room));
      }
      return compute(
          rows,
          RasterView{stored, {deconvolver_.planes() * room_rows, first.shape.cols}, first.encoding},
          band, band.arena().take_bytes(deconvolver_.scratch_bytes(step, rows.size())));
    });
  }

  std::vector<float> measure(const float* earlier) {
    std::vector<float> sums;
    for_each_band(Step::measure, [&](Range rows, RasterView stored, Band& band, Bytes scratch) {
      const Index count = rows.size() * deconvolver_.measured_row_size();
      auto* const own = band.arena().take<float>(count);
      return [=, this, &sums] {
        deconvolver_.measure(stream_, stored, rows, earlier, own, scratch);
        std::ranges::copy(download(stream_, own, count), std::back_inserter(sums));
      };
    });
    return sums;
  }

  /// Fills `next_fits_`, and returns whether the cube has holes.
  bool fit(const float* earlier) {
    bool has_holes = false;
    for_each_band(Step::fit, [&](Range rows, RasterView stored, Band& band, Bytes scratch) {
      auto* const holes = band.arena().take<int>(1);
      return [=, this, &has_holes] {
        deconvolver_.fit(stream_, stored, rows, earlier,
                         floats(next_fits_) + rows.begin * deconvolver_.fit_row_size(), holes,
                         scratch, flux_);
        if (download(stream_, holes, 1)[0] != 0) has_holes = true;
      };
    });
    return has_holes;
  }

  /// The present exposure's part of a result that has the cube's shape.
  float* write_planes(Band& band, const Planes& all, Range rows) const {
    const Index planes = deconvolver_.planes();
    if (all.data == nullptr) return nullptr;
    if (!is_interleaved())
      return band.write<float>(all.some(Range{exposure_, exposure_ + 1}.scaled(planes)), rows);
    return band.write<float>({all.data, planes, exposures() * all.rows, all.row_bytes, all.device},
                             rows.shifted(exposure_ * all.rows));
  }

  void subtract() {
    for_each_band(Step::subtract, [&](Range rows, RasterView stored, Band& band, Bytes scratch) {
      const DeconvolvedRows out{
          rows, write_planes(band, residual_, rows), write_planes(band, model_, rows),
          band.write<float>(collapsed_.some({exposure_, exposure_ + 1}), rows)};
      return
          [=, this] { deconvolver_.subtract(stream_, stored, floats(fits_), out, scratch, flux_); };
    });
  }

  Call& call_;
  const Stream& stream_;
  const SpectralCube& cube_;
  const Deconvolver& deconvolver_;
  Planes residual_;
  Planes model_;
  Planes collapsed_;
  Call::Block fits_;
  Call::Block next_fits_;
  std::vector<double> flux_;
  Index exposure_ = 0;
  FluxDoubts doubts_;
};

void check_cube(const SpectralCube& cube, Index wavelengths) {
  const std::vector<Index>& sides = cube.outer_sides;
  const auto is_alike = [&](const Array& plane) {
    const Array& first = cube.planes[0];
    return plane && plane.shape == first.shape && !is_complex(plane.encoding.type) &&
           plane.encoding.type == first.encoding.type &&
           plane.encoding.big_endian == first.encoding.big_endian;
  };
  if ((sides.size() == 1 || sides.size() == 2) && sides.at(cube.wavelength_axis) == wavelengths &&
      std::ssize(cube.planes) == sides[0] * (sides.size() == 2 ? sides[1] : 1) &&
      !cube.planes.empty() && std::ranges::all_of(cube.planes, is_alike))
    return;
  throw std::invalid_argument(
      "a cube needs real planes of one shape and type, and their wavelengths");
}

std::vector<std::uint8_t> kept_pixels(Call& call, const Array& mask) {
  const std::vector<std::byte> stored = call.download(mask);
  const RasterView raster{stored.data(), mask.shape, mask.encoding};
  std::vector<std::uint8_t> kept(mask.shape.count());
  for (Index i = 0; i < std::ssize(kept); ++i) kept[i] = mask_keeps(load_real(raster, i)) ? 1 : 0;
  return kept;
}

}  // namespace

void deconvolve(Call& call, const SpectralCube& cube, DeconvolutionParameters parameters,
                bool with_model) {
  check_cube(cube, std::ssize(parameters.wavelengths));
  parameters.field = cube.planes[0].shape;
  if (cube.mask) parameters.mask = kept_pixels(call, cube.mask);
  const Deconvolver deconvolver(parameters);
  CubeRun run(call, cube, deconvolver, with_model);
  run.rehearse();
  std::vector<float> fluxes;
  for (Index exposure = 0; exposure < run.exposures(); ++exposure) {
    for (const double flux : run.run(exposure, parameters.flux_annulus.has_value()))
      fluxes.push_back(static_cast<float>(flux));
  }
  if (fluxes.empty()) return;
  for (const Message& warning : run.doubts().warnings()) call.warn(warning);
  std::vector<Index> sides{run.exposures(), deconvolver.planes()};
  if (cube.outer_sides.size() == 1) sides.erase(sides.begin());
  call.add_result("flux", SampleType::float32, sides, std::as_bytes(std::span(fluxes)));
}

}  // namespace halocorr::in_memory
