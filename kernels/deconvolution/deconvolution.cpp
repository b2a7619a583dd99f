#include "kernels/deconvolution/deconvolution.hpp"

#include <fmt/format.h>

#include <numeric>

#include "kernels/common/arena.hpp"
#include "kernels/common/for_each_cell.hpp"
#include "kernels/deconvolution/backends.hpp"
#include "kernels/deconvolution/resampling.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {

using namespace deconvolution;

namespace {

void validate(const DeconvolutionParameters& p) {
  check_count("order", p.order, 0, max_order);
  if (std::ssize(p.wavelengths) <= p.order) {
    throw InputError(
        compose("`order` {} needs {} planes or more, but the cube has {}. Give a lower order.",
                p.order, p.order + 1, p.wavelengths.size()));
  }
  const auto rows = static_cast<double>(p.field.rows);
  const auto cols = static_cast<double>(p.field.cols);
  check_range("center", p.centre_row, -4 * rows, 5 * rows, "the row of ");
  check_range("center", p.centre_col, -4 * cols, 5 * cols, "the column of ");
  for (const Disc& disc : p.protect) check_range("protect", disc.radius, 0, 1e9, "the radius of ");
  if (!p.mask.empty() && std::ssize(p.mask) != p.field.count())
    throw InputError(
        compose("`mask` has {} pixels, but a plane has {}. Give one of a plane's shape.",
                p.mask.size(), p.field.count()));
  check_range("edge", static_cast<double>(p.edge.value_or(0)), 0,
              std::floor((std::min(rows, cols) - 1) / 2));
  if (const auto ring = p.flux_annulus; ring && !(ring->inner >= 0 && ring->inner < ring->outer)) {
    throw InputError(
        compose("`flux-annulus` {},{} is no ring. Give INNER,OUTER with 0 <= INNER < OUTER.",
                ring->inner, ring->outer));
  }
  for (const double wavelength : p.wavelengths) {
    if (wavelength > 0 && std::isnormal(wavelength)) continue;
    throw InputError(compose(
        "a plane's wavelength is {}, which is not positive. Give `wavelengths`.", wavelength));
  }
  const auto [shortest, longest] = std::ranges::minmax(p.wavelengths);
  if (longest > shortest && longest <= max_wavelength_ratio * shortest) return;
  throw InputError(compose(
      "the wavelengths run from {} to {}, but must differ, and by a factor of {} at most. Check "
      "them, or give `wavelengths`.",
      shortest, longest, max_wavelength_ratio));
}

std::vector<double> checked_ratios(const DeconvolutionParameters& parameters) {
  validate(parameters);
  std::vector<double> ratios = parameters.wavelengths;
  const double longest = std::ranges::max(ratios);
  for (double& ratio : ratios) ratio = longest / ratio;
  return ratios;
}

std::vector<float> polynomial_variable(std::vector<double> values, Basis basis) {
  for (double& value : values) value = basis == Basis::wavelength ? 1 / value : value;
  const auto [least, most] = std::ranges::minmax(values);
  std::vector<float> xs(values.size());
  for (std::size_t i = 0; i < xs.size(); ++i)
    xs[i] = static_cast<float>(2 * (values[i] - least) / (most - least) - 1);
  return xs;
}

Range hull(Range a, Range b) {
  return a.empty() ? b : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

template <typename Step>
void apply(const Stream& stream, const Step& step) {
  const Shape grid = step.grid();
  if (grid.count() == 0) return;
  if (stream.device() == Device::gpu) return apply_on_gpu(stream, step);
  for_each_cell_on_cpu(stream, grid, step);
}

}  // namespace

/// The parts of a band's scratch. Those for the model share memory with those for the input.
struct Deconvolver::Workspace {
  Patch* patches = nullptr;
  float* table = nullptr;
  std::span<Disc> discs;
  std::uint8_t* mask = nullptr;
  Planes field{};
  Planes half_rescaled{};
  Planes rescaled{};
  Planes model{};
  Planes half_scaled_back{};
  Index planes = 0;
  Range model_rows{};  ///< Of any patch.

  void turn(const Stream& stream, Turn which, Planes in, Planes out) const {
    resample(stream, {which, patches, planes, field.room.cols, table, in, out});
  }
};

Deconvolver::Deconvolver(const DeconvolutionParameters& parameters)
    : ratios_(checked_ratios(parameters)),
      largest_ratio_(std::ranges::max(ratios_)),
      xs_(polynomial_variable(ratios_, parameters.basis)),
      rows_(parameters.field.rows, parameters.centre_row, largest_ratio_),
      cols_(parameters.field.cols, parameters.centre_col, largest_ratio_),
      terms_(static_cast<int>(parameters.order) + 1),
      protect_(parameters.protect),
      mask_(parameters.mask),
      star_{parameters.centre_row, parameters.centre_col},
      annulus_(parameters.flux_annulus),
      edge_(parameters.edge.value_or(usual_edge(parameters.field))) {}

Index Deconvolver::fit_row_size() const { return (coefficients + terms_) * grid().cols; }

Range Deconvolver::rows_to_read(Step step, Range band, Index plane) const {
  return patch(step, band, plane).stored_rows;
}

Index Deconvolver::room_rows(Step step, Index band_rows) const {
  return std::min(field().rows, band_rows + (step == Step::fit ? taps + 2 * fill_reach : 0));
}

Index Deconvolver::scratch_bytes(Step step, Index band_rows) const {
  Arena sizes;
  static_cast<void>(lay_out(step, band_rows, sizes));
  return sizes.used();
}

Patch Deconvolver::patch(Step step, Range band, Index plane) const {
  const double ratio = ratios_[plane];
  const Range all{0, field().rows};
  Patch patch{.stored_rows = band,
              .field_rows = band,
              .grid_cols = cols_.covered(ratio),
              .row_in_field = rows_.grid_in_field(ratio),
              .col_in_field = cols_.grid_in_field(ratio),
              .row_in_grid = rows_.field_in_grid(ratio),
              .col_in_grid = cols_.field_in_grid(ratio),
              .gain = 1 / (ratio * ratio),
              .gain_back = static_cast<float>(ratio * ratio),
              .x = xs_[plane]};
  if (step == Step::fit) {
    patch.grid_rows = band.within(rows_.covered(ratio));
    patch.field_rows = patch.row_in_field.taps_of(patch.grid_rows, all);
    const Index reach = patch.field_rows.empty() ? 0 : fill_reach;
    patch.stored_rows = Halo{reach, reach}.around(patch.field_rows).within(all);
  }
  patch.model_rows = patch.row_in_grid.taps_of(patch.field_rows, rows_.covered(ratio));
  return patch;
}

Deconvolver::Workspace Deconvolver::lay_out(Step step, Index band_rows, Arena& arena) const {
  const auto stretched = [&](Index rows) {
    return floor_of(static_cast<double>(rows) * largest_ratio_) + 1;
  };
  const bool fitting = step == Step::fit;
  const Index grid_rows = fitting ? band_rows : 0;
  const Index field_rows = std::min(field().rows, band_rows + (fitting ? taps : 0));
  const Index model_rows =
      std::min(grid().rows, (fitting ? band_rows + stretched(taps) : stretched(band_rows)) + taps);

  Workspace space{.field = {nullptr, {field_rows, field().cols}},
                  .half_rescaled = {nullptr, {field().cols, grid_rows}},
                  .rescaled = {nullptr, {grid_rows, grid().cols}},
                  .model = {nullptr, {model_rows, grid().cols}},
                  .half_scaled_back = {nullptr, {grid().cols, field_rows}},
                  .planes = planes()};
  const auto share = [&](Planes& one, Planes& other) {
    one.data = other.data = arena.take<float>(
        planes() * std::max(one.room.count(), other.room.count()) + resampling_slack);
  };
  space.patches = arena.take<Patch>(planes());
  space.table = arena.take<float>(std::ssize(filter_table()));
  if (Disc* const discs = arena.take<Disc>(std::ssize(protect_)))
    space.discs = {discs, protect_.size()};
  space.mask = arena.take<std::uint8_t>(std::ssize(mask_));
  share(space.field, space.field);
  share(space.half_rescaled, space.half_scaled_back);
  share(space.rescaled, space.model);
  return space;
}

Deconvolver::Workspace Deconvolver::prepare(const Stream& stream, Step step, Range band,
                                            Bytes scratch, std::span<const double> flux) const {
  if (!flux.empty() && std::ssize(flux) != planes())
    throw std::invalid_argument("a cube needs a flux for each plane");
  Arena arena(scratch);
  Workspace space = lay_out(step, band.size(), arena);
  std::vector<Patch> patches(planes());
  bool fits = true;
  for (Index plane = 0; plane < planes(); ++plane) {
    Patch& made = patches[plane] = patch(step, band, plane);
    if (!flux.empty() && !std::isnan(flux[plane])) {
      made.gain /= flux[plane];
      made.gain_back = static_cast<float>(1 / made.gain);
    }
    fits = fits && made.field_rows.size() <= space.field.room.rows &&
           made.model_rows.size() <= space.model.room.rows;
    if (!made.model_rows.empty()) space.model_rows = hull(space.model_rows, made.model_rows);
  }
  if (!fits) throw std::invalid_argument("a band of a cube does not fit its scratch");
  stream.copy(std::as_writable_bytes(std::span(space.patches, patches.size())),
              std::as_bytes(std::span(patches)));
  stream.copy(std::as_writable_bytes(std::span(space.table, filter_table().size())),
              std::as_bytes(filter_table()));
  stream.copy(std::as_writable_bytes(space.discs), std::as_bytes(std::span(protect_)));
  stream.copy(std::as_writable_bytes(std::span(space.mask, mask_.size())),
              std::as_bytes(std::span(mask_)));
  return space;
}

void Deconvolver::scale_model_back(const Stream& stream, const float* fits,
                                   const Workspace& space) const {
  apply(stream,
        Evaluate{
            {fits, grid().cols, terms_}, space.patches, planes(), space.model_rows, space.model});
  space.turn(stream, Turn::rows_to_field, space.model, space.half_scaled_back);
  space.turn(stream, Turn::cols_to_field, space.half_scaled_back, space.field);
}

void Deconvolver::fit(const Stream& stream, const RasterView& stored, Range band,
                      const float* earlier, float* fits, int* holes, Bytes scratch,
                      std::span<const double> flux) const {
  const Workspace space = prepare(stream, Step::fit, band, scratch, flux);
  const Cube cube{stored, space.patches, planes(), room_rows(Step::fit, band.size()), space.mask};
  stream.clear(std::as_writable_bytes(std::span(holes, 1)));
  if (earlier != nullptr) scale_model_back(stream, earlier, space);
  apply(stream, Fill{cube, space.field, earlier != nullptr, holes});
  space.turn(stream, Turn::rows_to_grid, space.field, space.half_rescaled);
  space.turn(stream, Turn::cols_to_grid, space.half_rescaled, space.rescaled);

  const Fits<float> out{fits, grid().cols, terms_};
  if (terms_ <= few_terms) {
    apply(stream, Fit<few_terms>{cube, space.rescaled, band, space.discs, out, holes});
  } else {
    apply(stream, Fit<most_terms>{cube, space.rescaled, band, space.discs, out, holes});
  }
}

void Deconvolver::subtract(const Stream& stream, const RasterView& stored, const float* fits,
                           const DeconvolvedRows& out, Bytes scratch,
                           std::span<const double> flux) const {
  const Workspace space = prepare(stream, Step::subtract, out.rows, scratch, flux);
  scale_model_back(stream, fits, space);
  apply(stream, Subtract{{stored, space.patches, planes(), out.rows.size(), space.mask},
                         space.field,
                         {fits, grid().cols, terms_},
                         out,
                         {{edge_, field().rows - edge_}, {edge_, field().cols - edge_}}});
}

void Deconvolver::measure(const Stream& stream, const RasterView& stored, Range band,
                          const float* earlier, float* sums, Bytes scratch) const {
  if (!annulus_) throw std::invalid_argument("measuring the flux needs an annulus");
  const Workspace space = prepare(stream, Step::measure, band, scratch, {});
  if (earlier != nullptr) scale_model_back(stream, earlier, space);
  apply(stream, Measure{{stored, space.patches, planes(), band.size(), space.mask},
                        space.field,
                        earlier != nullptr,
                        band,
                        star_,
                        *annulus_,
                        space.discs,
                        sums});
}

std::vector<double> Deconvolver::add_rows(std::span<const float> sums) const {
  std::vector<double> totals(measured_row_size());
  for (std::size_t i = 0; i < sums.size(); ++i) totals[i % totals.size()] += sums[i];
  return totals;
}

std::vector<double> Deconvolver::flux_of(std::span<const float> sums, bool refined) const {
  const std::vector<double> totals = add_rows(sums);
  std::vector<double> flux(planes(), std::nan(""));
  std::vector<double> known;
  for (Index plane = 0; plane < planes(); ++plane) {
    if (totals[2 * plane + 1] == 0) continue;
    // A mean counts for the annulus's area, which grows with the wavelength.
    const double area = refined ? 1 : 1 / (ratios_[plane] * ratios_[plane]);
    flux[plane] = area * totals[2 * plane] / totals[2 * plane + 1];
    known.push_back(flux[plane]);
    if (flux[plane] > 0) continue;
    throw InputError(
        compose("`normalize-flux` finds no starlight in plane {}: its sum over the annulus is not "
                "positive. Make a blank plane NaN, or check `center` and `flux-annulus`.",
                plane));
  }
  if (known.empty()) {
    throw InputError(
        compose("`normalize-flux` finds no valid pixel in the annulus. Check `center`, "
                "`flux-annulus`, `mask` and `protect`."));
  }
  std::ranges::sort(known);
  const double median = std::midpoint(known[(known.size() - 1) / 2], known[known.size() / 2]);
  for (double& value : flux) value /= median;
  return flux;
}

void Deconvolver::add_doubts(std::span<const float> sums, std::span<const double> flux,
                             FluxDoubts& doubts) const {
  const std::vector<double> totals = add_rows(sums);
  std::vector<double> covered(planes());
  for (Index plane = 0; plane < planes(); ++plane)
    covered[plane] = totals[2 * plane + 1] * ratios_[plane] * ratios_[plane];
  std::ranges::sort(covered);
  // The later rounds correct a few odd planes, but not a trend with the wavelength.
  const Index odd = planes() / 10;
  doubts.has_uneven_annulus |= covered[odd] < 0.9 * covered[planes() - 1 - odd];
  doubts.has_faint_plane |= std::ranges::any_of(flux, [](double own) { return own < 0.1; });
}

std::vector<Message> FluxDoubts::warnings() const {
  std::vector<Message> all;
  if (has_uneven_annulus) {
    all.push_back(compose(
        "void, masked or protected pixels take more of the annulus in some planes than in others, "
        "which can bias the flux and the fits. Give a `flux-annulus` that avoids them."));
  }
  if (has_faint_plane) {
    all.push_back(compose(
        "a plane has under a tenth of the median flux, and `normalize-flux` spreads its magnified "
        "noise over the others. Find such planes in the result's flux, and make them NaN."));
  }
  return all;
}

bool Deconvolver::has_partial_annulus() const {
  if (!annulus_) return false;
  const auto leaves = [&](double centre, Index length) {
    return annulus_->outer > std::min(centre + 1, static_cast<double>(length) - centre);
  };
  return !protect_.empty() || leaves(star_.row, field().rows) || leaves(star_.col, field().cols);
}

}  // namespace halocorr
