#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/deconvolution/geometry.hpp"
#include "runtime/error.hpp"
#include "runtime/stream.hpp"
#include "runtime/view.hpp"

namespace halocorr {

inline constexpr Index max_order = 15;
inline constexpr double max_wavelength_ratio = 8;

/// In pixels of the cube, from 0.
struct Disc {
  double row = 0;
  double col = 0;
  double radius = 0;
};

/// Where the star is, unless the user says otherwise.
inline double middle_of(Index length) { return std::floor(static_cast<double>(length) / 2); }

class Arena;

/// A ring about the star, in pixels at the longest wavelength. It shrinks with the wavelength.
struct Annulus {
  double inner = 0;
  double outer = 0;
};

/// Where starlight is measured, unless the user says otherwise.
inline Annulus usual_annulus(Shape field) {
  const double outer = std::max(1.0, middle_of(std::min(field.rows, field.cols) - 1));
  return {outer / 4, outer};
}

/// The pixels along each side that are made NaN, unless the user says otherwise. The filter rings
/// there. A small field keeps them, because they are much of it.
inline Index usual_edge(Shape field) { return std::min(field.rows, field.cols) < 128 ? 0 : 2; }

enum class Basis : std::uint8_t { inverse_wavelength, wavelength };

struct DeconvolutionParameters {
  Shape field;                      ///< Of a plane.
  std::vector<double> wavelengths;  ///< Of each plane, in any unit and order.
  double centre_row = 0;
  double centre_col = 0;
  Index order = 2;
  Basis basis = Basis::inverse_wavelength;
  std::vector<Disc> protect;
  std::vector<std::uint8_t> mask;       ///< Empty, or one for each pixel of a plane. 0 excludes it.
  std::optional<Annulus> flux_annulus;  ///< Needed for `Deconvolver::measure`.
  std::optional<Index> edge;            ///< If absent, `usual_edge`.
};

/// The same rows of a result in every plane, one plane after another. Null is "not wanted".
struct DeconvolvedRows {
  Range rows;
  float* residual = nullptr;
  float* model = nullptr;
  float* collapsed = nullptr;  ///< One plane: the mean of the residual.
  float* original = nullptr;   ///< One plane: the mean of the input.
};

/// Why a normalised flux may have spoiled the fits of any exposure so far.
struct FluxDoubts {
  bool has_uneven_annulus = false;  ///< The planes differ much in its valid share.
  bool has_faint_plane = false;     ///< Division by its flux magnifies its noise over tenfold.

  [[nodiscard]] std::vector<Message> warnings() const;
};

/// Spectral deconvolution in two steps, each on bands of rows through all planes: fit the spaxels
/// of the rescaled cube, then subtract the model. The rescaled cube never exists as a whole, and no
/// bit depends on the bands.
///
/// A band's input is a `RasterView` with `room_rows` for each plane, which start with
/// `rows_to_read`.
///
/// To normalise the flux, call `measure` on all rows and then `flux_of` before each round of fits,
/// and pass that `flux` to the steps that follow. It is in host memory, with a value for each
/// plane.
class Deconvolver {
 public:
  enum class Step : std::uint8_t { fit, subtract, measure };

  /// Throws an `InputError` if a parameter is out of range.
  explicit Deconvolver(const DeconvolutionParameters& parameters);

  [[nodiscard]] Index planes() const { return std::ssize(ratios_); }
  [[nodiscard]] Shape field() const { return {rows_.length(), cols_.length()}; }
  [[nodiscard]] Shape grid() const { return {rows_.grid_length(), cols_.grid_length()}; }

  /// The floats that hold the fits of one row of the grid.
  [[nodiscard]] Index fit_row_size() const;

  /// A band is of the grid's rows to fit, and of the field's to subtract or measure.
  [[nodiscard]] Range rows_to_read(Step step, Range band, Index plane) const;
  [[nodiscard]] Index room_rows(Step step, Index band_rows) const;
  [[nodiscard]] Index scratch_bytes(Step step, Index band_rows) const;

  /// Fills the band's `fits`, and sets `holes` to 1 if it met a pixel without a value. Those are
  /// filled from the `earlier` fits of the whole grid, or if that is null from their neighbours.
  void fit(const Stream& stream, const RasterView& stored, Range band, const float* earlier,
           float* fits, int* holes, Bytes scratch, std::span<const double> flux = {}) const;

  /// `fits` are those of the whole grid.
  void subtract(const Stream& stream, const RasterView& stored, const float* fits,
                const DeconvolvedRows& out, Bytes scratch, std::span<const double> flux = {}) const;

  /// The floats that hold the measurements of one row of the field.
  [[nodiscard]] Index measured_row_size() const { return 2 * planes(); }

  /// Fills the band's `sums` with each plane's light in the annulus. It is compared with the model
  /// of the `earlier` fits, or if that is null with the annulus's area.
  void measure(const Stream& stream, const RasterView& stored, Range band, const float* earlier,
               float* sums, Bytes scratch) const;

  /// Each plane's flux over the median, from the `sums` of all rows in host memory. It is NaN for a
  /// plane without a valid pixel in the annulus, which the steps then leave as it is. `refined`
  /// says whether `measure` had earlier fits. Throws an `InputError` if there is no starlight.
  [[nodiscard]] std::vector<double> flux_of(std::span<const float> sums, bool refined) const;

  /// Adds what the `sums` that were measured without earlier fits, and their `flux`, show.
  void add_doubts(std::span<const float> sums, std::span<const double> flux,
                  FluxDoubts& doubts) const;

  /// Whether the annulus lacks pixels even if the cube has no holes. The flux then needs the
  /// further rounds that holes need.
  [[nodiscard]] bool has_partial_annulus() const;

 private:
  struct Workspace;

  [[nodiscard]] std::vector<double> add_rows(std::span<const float> sums) const;
  [[nodiscard]] deconvolution::Patch patch(Step step, Range band, Index plane) const;
  [[nodiscard]] Workspace lay_out(Step step, Index band_rows, Arena& arena) const;
  [[nodiscard]] Workspace prepare(const Stream& stream, Step step, Range band, Bytes scratch,
                                  std::span<const double> flux) const;

  /// Puts the model of each patch's field rows into the workspace.
  void scale_model_back(const Stream& stream, const float* fits, const Workspace& space) const;

  std::vector<double> ratios_;
  double largest_ratio_;
  std::vector<float> xs_;
  deconvolution::Direction rows_;
  deconvolution::Direction cols_;
  int terms_;
  std::vector<Disc> protect_;
  std::vector<std::uint8_t> mask_;
  Disc star_;
  std::optional<Annulus> annulus_;
  Index edge_;
};

}  // namespace halocorr
