#include "src/deconvolve/deconvolve.hpp"

#include <cmath>

#include "io/picture/canvas.hpp"
#include "runtime/text.hpp"
#include "src/deconvolve/layout.hpp"
#include "src/deconvolve/quicklook.hpp"
#include "src/deconvolve/work.hpp"

namespace halocorr {
namespace {

/// Holes are filled from their neighbours, and then so often from the model.
constexpr int refills = 2;

DeconvolutionParameters parameters_of(const DeconvolveRequest& request, const CubeInput& cube) {
  const Shape field = cube.reader->info().plane_shape();
  const auto [row, col] =
      request.centre.value_or(std::array{middle_of(field.rows), middle_of(field.cols)});
  return {field, cube.wavelengths, row, col, request.order, request.basis, request.protect};
}

void warn_of_futile_choices(const DeconvolutionParameters& parameters, Observer& observer) {
  if (std::ssize(parameters.wavelengths) == parameters.order + 1)
    observer.warn(
        "the polynomials have a term for each plane, so they will fit all that is there.");
  const auto disc = parameters.protect;
  const auto beyond = [](double position, Index length) {
    return std::max({0.0, -0.5 - position, position - (static_cast<double>(length) - 0.5)});
  };
  const Shape field = parameters.field;
  if (disc &&
      std::hypot(beyond(disc->row, field.rows), beyond(disc->col, field.cols)) > disc->radius) {
    observer.warn("--protect is outside the field of " + to_string(field) +
                  ", and protects nothing. Give ROW,COL,RADIUS in pixels of the cube.");
  }
}

/// The ranks that work on one exposure: all of them, or each alone if there are exposures for all.
/// It turns the progress of their passes into that of the run.
class Team final : public Observer {
 public:
  Team(Communicator& ranks, Index exposures, Index rows, Observer& observer)
      : ranks_(ranks), observer_(observer), total_(exposures * rows), exposures_{0, exposures} {
    if (ranks.size() == 1 || exposures < ranks.size()) return;
    alone_ = std::make_unique<Communicator>(MPI_COMM_SELF);
    exposures_ = share_of({exposures_}, ranks.rank(), ranks.size()).at(0);
  }

  [[nodiscard]] Communicator& ranks() { return alone_ ? *alone_ : ranks_; }
  [[nodiscard]] Range exposures() const { return exposures_; }
  void count_done(Index rows) { done_ += rows; }

  void progress(Index done, Index /*total*/) override {
    // Polling also lets a rank that works alone hear of another's failure.
    const std::optional<Index> all = alone_ ? ranks_.poll(done_ + done) : done_ + done;
    if (all) observer_.progress(*all, total_);
  }

  /// Collective.
  void finish() {
    if (!alone_) return;
    ranks_.agree(done_, [&](Index all) { observer_.progress(all, total_); });
    alone_->close();
  }

 private:
  Communicator& ranks_;
  Observer& observer_;
  std::unique_ptr<Communicator> alone_;
  Index total_;
  Index done_ = 0;
  Range exposures_;
};

void deconvolve_exposures(Run& run, Team& team, const Deconvolver& deconvolver, FitWork& fitting,
                          SubtractWork& subtracting) {
  Placement placement = run.placement();
  ThreadPool idle(1);
  const Stream stream = placement.device == Device::gpu ? Stream::on_gpu() : Stream(idle);
  const Buffer fits(stream.memory(), FitWork::fits_bytes(deconvolver));
  placement.set_aside_gpu_bytes = placement.device == Device::gpu ? fits.size() : 0;
  const auto* const on_device = reinterpret_cast<const float*>(fits.data());
  const auto pass = [&](TileWork& work, Index rows) {
    Pipeline pipeline(team.ranks(), placement, work, Schedule::all(rows), team);
    run.stream_pass(pipeline);
  };

  for (Index exposure = team.exposures().begin; exposure < team.exposures().end; ++exposure) {
    for (int round = 0; round <= refills; ++round) {
      fitting.choose(exposure, round == 0 ? nullptr : on_device);
      fitting.clear();
      pass(fitting, deconvolver.grid().rows);
      if (!fitting.share(team.ranks(), stream, fits.bytes())) break;
    }
    subtracting.choose(exposure, on_device);
    pass(subtracting, deconvolver.field().rows);
    team.count_done(deconvolver.field().rows);
  }
  team.finish();
}

}  // namespace

RunSummary run_deconvolve(Communicator& ranks, const DeconvolveRequest& request,
                          const RunOptions& options, Observer& observer) {
  check_result_name(options.output);
  const CubeInput cube = open_cube(request, observer);
  const DeconvolutionParameters parameters = parameters_of(request, cube);
  const Deconvolver deconvolver(parameters);
  warn_of_futile_choices(parameters, observer);

  ResultLayout layout = deconvolution_layout(request, cube, parameters);
  Run run(ranks, options, observer, "deconvolve");
  if (!has_fits_name(options.output)) run.identify(layout, cube.files);
  run.check_outputs({options.output}, {{"--quicklook", request.quicklook, png_signature}},
                    cube.files);
  FitWork fitting(cube, deconvolver);
  SubtractWork subtracting(cube, deconvolver, request.model, !request.quicklook.empty());
  run.prepare(fitting, {});
  if (run.is_already_complete()) {
    run.warn_if_not_drawn(request.quicklook);
    return run.finish(0, 0);
  }

  append(layout.attributes, run.provenance());
  ArrayFile file(ranks, options.output, options.if_exists(), layout,
                 deconvolution_cards(cube, layout));
  subtracting.write_to(file);
  Team team(ranks, cube.exposures, parameters.field.rows, observer);
  deconvolve_exposures(run, team, deconvolver, fitting, subtracting);
  run.count_published(file.publish());
  if (!subtracting.has_values(ranks)) {
    observer.warn(
        "all of the result is NaN: no spaxel has enough valid planes for its polynomial. Check the "
        "cube for NaN, and --center, --protect and --order.");
  }

  const std::vector<float> pictures = subtracting.gather_pictures(ranks);
  run.after_result([&] {
    if (!pictures.empty())
      draw_deconvolution_quicklook(pictures, parameters.field, request.quicklook);
  });
  run.count_written(run.own_work() * subtracting.bytes_per_unit());
  return run.finish(cube.reader->bytes_read(), 0);
}

}  // namespace halocorr
