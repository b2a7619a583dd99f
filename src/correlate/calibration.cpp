#include "src/correlate/calibration.hpp"

#include <cmath>
#include <numbers>

#include "io/files/file.hpp"
#include "io/hdf5/column.hpp"
#include "io/open_raster.hpp"
#include "runtime/compose.hpp"

namespace halocorr {
namespace {

constexpr std::array matrix_names{"cross", "auto_a", "auto_b"};

/// Fitted periods differ a little from run to run.
constexpr double period_tolerance = 1e-4;

/// The result of a shot or dark run.
class ReferenceRun {
 public:
  ReferenceRun(const char* option, const std::string& path, const CorrelationParameters& parameters)
      : option_(option), path_(path), side_(parameters.cuts.period) {
    if (is_hdf5_file(File::open_to_read(path).name())) contents_ = list_hdf5_contents(path);
    if (find_text(contents_.attributes, "command") != "correlate")
      refuse("is not a result of correlate. Correlate that run first, and name its result");
    const double period = number("period");
    if (std::floor(period) != static_cast<double>(side_) ||
        std::abs(period / parameters.period() - 1) > period_tolerance) {
      refuse(fmt::format("has a period of {}, but this run has {}. Correlate both with one period",
                         period, parameters.period()));
    }
    std::vector<double> scale = find_numbers(contents_.attributes, "volts_per_count");
    if (scale.size() != 2) scale = {1, 1};
    if (scale != std::vector{parameters.scale_a(), parameters.scale_b()}) {
      refuse(compose("has a scale of {},{} for a count, but this run has {},{}. Give both the same "
                     "`volts-per-count`",
                     scale[0], scale[1], parameters.scale_a(), parameters.scale_b())
                 .marked());
    }
    segments_ = number("segments");
    for (const char* name : matrix_names) {
      totals_[name] = read_values(*open(name, 1), whole({side_, side_}));
      if (!std::ranges::all_of(totals_[name], [](double value) { return std::isfinite(value); }))
        refuse("has totals that are not finite. Were all of its blocks rejected");
    }
  }

  [[nodiscard]] Matrices totals() const { return Matrices::in(totals_); }
  [[nodiscard]] double segments() const { return segments_; }

  /// Of the variances of the full blocks that were used.
  [[nodiscard]] Scatter scatter(const Calibration& calibration) const {
    const Range full{0, static_cast<Index>(segments_ / number("block_segments"))};
    const DatasetEntry* const flags = contents_.find("blocks/used");
    const auto used =
        flags != nullptr && flags->shape.size() == 1 ? open_hdf5_column(path_, *flags) : nullptr;
    if (used && used->info().shape.rows < full.end)
      refuse("is damaged: /blocks/used is too short. Correlate that run again");
    std::map<std::string, std::unique_ptr<RasterReader>> readers;
    for (const char* name : matrix_names)
      readers[name] = open(std::string("blocks/") + name, full.end);

    Scatter scatter(2);
    const Index step = ceil_div(Index{1} << 16, side_ * side_);
    for (Index piece = 0; piece < ceil_div(full.end, step); ++piece) {
      const Range blocks = full.piece(piece, step);
      Arrays arrays;
      for (const auto& [name, reader] : readers)
        arrays[name] = read_values(*reader, {blocks.scaled(side_), {0, side_}});
      const auto is_used =
          used ? read_values(*used, {blocks, {0, 1}}) : std::vector(blocks.size(), 1.0);
      for (Index i = 0; i < blocks.size(); ++i) {
        if (is_used[i] != 0)
          scatter.add(calibration.variance(Matrices::in(arrays, "", i * side_ * side_)));
      }
    }
    return scatter;
  }

  [[nodiscard]] std::string name() const { return Message::parameter(option_) + " " + path_; }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError(Message(name() + " " + problem + "."));
  }

  [[nodiscard]] double number(const char* attribute) const {
    const std::vector<double> found = find_numbers(contents_.attributes, attribute);
    if (found.size() == 1 && found[0] >= 1 && found[0] <= 0x1p48) return found[0];
    refuse(fmt::format("is unfinished or damaged: it has no attribute {}. Name a complete result",
                       attribute));
  }

  [[nodiscard]] std::unique_ptr<RasterReader> open(const std::string& dataset,
                                                   Index least_planes) const {
    auto reader = open_planes({path_ + ":/" + dataset}, SampleKind::real);
    if (reader->info().plane_shape() != Shape{side_, side_} || reader->info().planes < least_planes)
      refuse(fmt::format("is damaged: /{} has the wrong shape. Correlate that run again", dataset));
    return reader;
  }

  std::string option_;
  std::string path_;
  Index side_;
  Hdf5Contents contents_;
  double segments_ = 0;
  Arrays totals_;
};

double quadratic_form(const std::vector<double>& mode, const double* matrix) {
  double sum = 0;
  for (const double left : mode) {
    for (const double right : mode) sum += left * right * *matrix++;
  }
  return sum;
}

}  // namespace

Calibration::Calibration(const std::string& shot, const std::string& dark,
                         const CorrelationParameters& parameters, Observer& observer) {
  const ReferenceRun bright("shot", shot, parameters);
  std::optional<ReferenceRun> unlit;
  if (!dark.empty()) unlit.emplace("dark", dark, parameters);

  const Index side = parameters.cuts.period;
  std::vector<double> light(side * side);
  for (Index i = 0; i < side * side; ++i) {
    light[i] = bright.totals().auto_a[i] + bright.totals().auto_b[i];
    if (unlit) light[i] -= unlit->totals().auto_a[i] + unlit->totals().auto_b[i];
  }
  double power = 0;
  for (Index i = 0; i < side; ++i) power += light[i * (side + 1)];
  const TopEigenvector top = top_eigenvector(light, side);
  mode_ = top.vector;

  const auto level_of = [&](const ReferenceRun& run) {
    Level level{variance(run.totals()), run.scatter(*this).errors_of_mean()};
    if (std::isnan(level.error[0])) {
      observer.warn(Message(run.name() +
                            compose(" has fewer than two full blocks, so the errors of /squeezing "
                                    "are NaN. Correlate it with a smaller `block-segments`.")
                                .marked()));
    }
    return level;
  };
  shot_ = level_of(bright);
  if (unlit) dark_ = level_of(*unlit);
  if (!(power > 0 && shot_.variance[0] > dark_.variance[0] &&
        shot_.variance[1] > dark_.variance[1])) {
    throw InputError(compose(
        "`shot` {} has no more noise than {}, so it gives no level to compare with. Are `shot` and "
        "`dark` the right way round?",
        shot, unlit ? dark : "none at all"));
  }
  // Noise alone spreads the eigenvalues by about this much.
  const double spread = std::sqrt(static_cast<double>(side) / bright.segments()) *
                        (shot_.variance[0] + shot_.variance[1]);
  if (top.gap < spread) {
    observer.warn(
        compose("the noise of `shot` {} has no clear pulse shape, so chance picks its mode. That "
                "overstates "
                "the shot level, and so the squeezing.",
                shot));
  }
}

BySign Calibration::variance(Matrices matrices) const {
  const double both =
      quadratic_form(mode_, matrices.auto_a) + quadratic_form(mode_, matrices.auto_b);
  const double cross = quadratic_form(mode_, matrices.cross);
  return {both + 2 * cross, both - 2 * cross};
}

BySign Calibration::ratio(BySign variance) const {
  for (std::size_t sign = 0; sign < 2; ++sign)
    variance[sign] =
        (variance[sign] - dark_.variance[sign]) / (shot_.variance[sign] - dark_.variance[sign]);
  return variance;
}

BySign Calibration::decibels(BySign variance) const {
  BySign values = ratio(variance);
  for (double& value : values) value = value > 0 ? 10 * std::log10(value) : std::nan("");
  return values;
}

Arrays Calibration::squeezing(Matrices totals, const Scatter& blocks) const {
  const BySign own = variance(totals);
  Arrays arrays{{"squeezing/mode", mode_}};
  for (std::size_t sign = 0; sign < 2; ++sign) {
    const double r = ratio(own)[sign];
    const double light = shot_.variance[sign] - dark_.variance[sign];
    const auto error_with = [&](double own_error) {
      return std::hypot(own_error, r * shot_.error[sign], (1 - r) * dark_.error[sign]) / light;
    };
    const double error = error_with(blocks.errors_of_mean()[sign]);
    const double slope = r > 0 ? 10 / std::numbers::ln10 / r : std::nan("");
    arrays["squeezing/db"].push_back(decibels(own)[sign]);
    arrays["squeezing/db_stderr"].push_back(slope * error);
    arrays["squeezing/block_db_stderr"].push_back(slope * error_with(blocks.deviations()[sign]));
    arrays["squeezing/ratio"].push_back(r);
    arrays["squeezing/ratio_stderr"].push_back(error);
    arrays["squeezing/variance"].push_back(own[sign]);
    arrays["squeezing/shot_variance"].push_back(shot_.variance[sign]);
    arrays["squeezing/dark_variance"].push_back(dark_.variance[sign]);
  }
  return arrays;
}

}  // namespace halocorr
