#include "kernels/linking/pass.hpp"

#include "kernels/common/for_each_cell.hpp"
#include "kernels/linking/backends.hpp"

namespace halocorr::linking {
namespace {

template <typename Step>
void apply(const Stream& stream, const Step& step) {
  if (stream.device() == Device::gpu) return apply_on_gpu(stream, step);
  for_each_cell_on_cpu(stream, step.grid(), step);
}

/// The quantile of 1 - `alpha` of the chi-square distribution with one degree of freedom.
double chi_square_limit(double alpha) {
  double low = 0;
  double high = 1500;
  for (int step = 0; step < 100; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(std::sqrt(middle / 2)) > alpha ? low : high) = middle;
  }
  return low;
}

/// The ratio of two mean powers p and q at which `dates` ln((p + q)^2 / 4pq) reaches that limit.
float largest_ratio(const LinkParameters& parameters, Index dates) {
  if (parameters.neighbours == Neighbours::all) return std::numeric_limits<float>::infinity();
  const double bound = std::exp(chi_square_limit(parameters.alpha) / static_cast<double>(dates));
  const double ratio = 2 * bound - 1 + 2 * std::sqrt(bound * (bound - 1));
  return static_cast<float>(std::min<double>(ratio, largest_float));
}

RasterView without_first_rows(RasterView raster, Index rows) {
  if (raster) raster.data += rows * raster.pitch() * size_of(raster.encoding.type);
  return raster;
}

template <typename T>
void copy_rows(const Stream& stream, Range rows, Rows<T> from, Rows<T> to) {
  const auto count = static_cast<std::size_t>(rows.size() * from.cols);
  stream.copy(std::as_writable_bytes(std::span(&to(rows.begin, 0), count)),
              std::as_bytes(std::span(&from(rows.begin, 0), count)));
}

}  // namespace

struct Pass::Scratch {
  Quad* quads;
  float* power;
  SampleHistory* samples;
  CellHistory* cells;
  CellFit* fits;
  Complex* vectors;
  std::vector<Complex*> compressed;  ///< For each ministack that a later one follows.
};

/// Takes some rows through the ministacks of a pass. Each ministack is linked on fewer rows than
/// the one before it, and the last on the wanted rows alone.
class Pass::Run {
 public:
  Run(const Pass& pass, const Stream& stream, const PassRows& tile, Scratch scratch)
      : pass_(pass),
        stream_(stream),
        tile_(tile),
        scratch_(std::move(scratch)),
        state_(tile.earlier),
        samples_{scratch_.samples, sample_rows(pass.ministacks_.size()).begin,
                 pass.geometry_.samples.cols},
        cells_{scratch_.cells, cell_rows(pass.ministacks_.size() - 1).begin,
               pass.geometry_.cells().cols} {}

  void link(Index ministack) {
    const Index following = pass_.ministacks_.end - 1 - ministack;
    const Estimation job = estimation(ministack, following);
    pack(ministack, job.ministack);
    (stream_.device() == Device::gpu ? estimate_on_gpu : estimate_on_cpu)(stream_, job);
    const Index dates_so_far = pass_.dates_of({0, ministack + 1}).end;
    apply(stream_, Finish{job, samples_, state_.cells, cells_, static_cast<int>(dates_so_far),
                          static_cast<float>(pass_.parameters_.ps_threshold), tile_.rows,
                          tile_.layer_rows, layers_of(ministack)});
    state_.cells = cells_;
    if (following == 0 && !pass_.passes_on_) return;
    state_.compressed.push_back({scratch_.compressed.at(ministack - pass_.ministacks_.begin),
                                 sample_rows(following).begin, samples_.cols});
    apply(stream_, Compress{job, state_.compressed.back()});
  }

  void pass_on() const {
    const State& later = tile_.later;
    copy_rows(stream_, sample_rows(0), samples_, later.samples);
    copy_rows(stream_, tile_.rows, cells_, later.cells);
    const std::span newest = std::span(state_.compressed).last(later.compressed.size());
    for (std::size_t i = 0; i < newest.size(); ++i)
      copy_rows(stream_, sample_rows(0), newest[i], later.compressed[i]);
  }

 private:
  [[nodiscard]] Range cell_rows(Index reaches) const { return pass_.widened(tile_.rows, reaches); }
  [[nodiscard]] Range sample_rows(Index reaches) const {
    return pass_.geometry_.sample_rows(cell_rows(reaches));
  }

  [[nodiscard]] Estimation estimation(Index ministack, Index following) const {
    const int images = pass_.images_in(ministack);
    const Range packed = sample_rows(following + 1);
    return {{pass_.geometry_,
             static_cast<int>(pass_.joining(ministack).size()),
             images,
             width_for(stream_.device(), images),
             packed.size() * samples_.cols,
             scratch_.quads,
             {scratch_.power, packed.begin, samples_.cols}},
            cell_rows(following),
            pass_.parameters_.estimator,
            largest_ratio(pass_.parameters_, pass_.dates_of({0, ministack + 1}).end),
            {scratch_.fits, cell_rows(following).begin, cells_.cols},
            scratch_.vectors};
  }

  /// The rasters of a ministack, from the scene's row `first` on.
  [[nodiscard]] std::vector<Pack::Source> sources(Index ministack, Index first) const {
    std::vector<Pack::Source> all;
    for (const Rows<Complex>& image :
         std::span(state_.compressed).last(pass_.joining(ministack).size())) {
      all.push_back({{reinterpret_cast<const std::byte*>(&image(first, 0)),
                      {0, image.cols},
                      {SampleType::complex64}}});
    }
    const LinkInputs& in = tile_.inputs;
    const Index skipped = first - tile_.first_input_row;
    const Range dates = pass_.dates_of({ministack, ministack + 1});
    for (Index date = dates.begin; date < dates.end; ++date) {
      const Index own = date - pass_.dates().begin;
      all.push_back({without_first_rows(in.images.at(own), skipped),
                     in.phases.empty() ? RasterView{} : without_first_rows(in.phases[own], skipped),
                     date});
    }
    return all;
  }

  void pack(Index ministack, const Ministack& stack) {
    const Index first = stack.power.first;
    std::vector<Pack::Source> all = sources(ministack, first);
    all.resize(round_up(stack.width, Pack::most_images));
    for (int image = 0; image < stack.width; image += Pack::most_images) {
      Pack step{stack,
                image,
                {},
                without_first_rows(tile_.inputs.mask, first - tile_.first_input_row),
                state_.samples,
                samples_};
      std::copy_n(all.begin() + image, Pack::most_images, step.sources.begin());
      apply(stream_, step);
      state_.samples = samples_;
    }
  }

  [[nodiscard]] LinkLayers layers_of(Index ministack) const {
    const Range dates = pass_.dates_of({ministack, ministack + 1});
    const Index plane = tile_.layer_rows.size() * cells_.cols;
    LinkLayers layers = tile_.layers;
    if (dates.end < pass_.all_dates_) {
      layers = {.phase = layers.phase,
                .ministack_coherence = layers.ministack_coherence,
                .unconverged = layers.unconverged};
    }
    if (layers.phase) layers.phase += (dates.begin - pass_.dates().begin) * plane;
    if (layers.ministack_coherence)
      layers.ministack_coherence += (ministack - pass_.ministacks_.begin) * plane;
    return layers;
  }

  const Pass& pass_;
  const Stream& stream_;
  const PassRows& tile_;
  Scratch scratch_;
  State state_;
  Rows<SampleHistory> samples_;
  Rows<CellHistory> cells_;
};

std::vector<Pass> Pass::plan(const LinkParameters& parameters, Index dates, Shape samples,
                             Index first, bool keeps_state) {
  // Against the dates of a long ministack, passing the state on costs little.
  const Index together = parameters.ministack <= 24 ? 2 : 1;
  const Index all = ceil_div(dates, parameters.ministack);
  const Index kept = keeps_state ? dates / parameters.ministack : 0;
  std::vector<Pass> passes;
  for (Index next = first; next < all; next = passes.back().ministacks_.end) {
    Pass& pass = passes.emplace_back();
    pass.parameters_ = parameters;
    pass.geometry_ = {samples, parameters.stride, parameters.window};
    pass.all_dates_ = dates;
    pass.ministacks_ = {next, std::min(next + together, next < kept ? kept : all)};
    pass.passes_on_ = pass.ministacks_.end < all || all == kept;
  }
  return passes;
}

Halo Pass::halo() const {
  const Halo one = geometry_.halo();
  return {one.before * ministacks_.size(), one.after * ministacks_.size()};
}

double Pass::operations_per_cell() const {
  const Index images = most_images();
  return static_cast<double>(ministacks_.size() * images * images *
                             (geometry_.window.count() + 4 * images));
}

Index Pass::thread_bytes() const {
  return estimation_thread_bytes(most_images(), geometry_.window);
}

int Pass::images_in(Index ministack) const {
  return static_cast<int>(joining(ministack).size() + dates_of({ministack, ministack + 1}).size());
}

int Pass::most_images() const {
  return std::max(images_in(ministacks_.begin), images_in(ministacks_.end - 1));
}

Range Pass::widened(Range rows, Index times) const {
  const Halo one = geometry_.halo();
  return Halo{one.before * times, one.after * times}.around(rows).within(
      {0, geometry_.cells().rows});
}

Pass::Scratch Pass::take_scratch(Arena& arena, Device device, Index rows) const {
  const Shape cells = geometry_.cells();
  const auto most_rows = [&](Index reaches) {
    return std::min(rows + reaches * geometry_.halo().size(), cells.rows);
  };
  const auto most_samples = [&](Index reaches) {
    return geometry_.sample_rows({cells.rows - most_rows(reaches), cells.rows}).size() *
           geometry_.samples.cols;
  };
  const Index count = ministacks_.size();
  const Index linked = most_rows(count - 1) * cells.cols;
  const Index planes = width_for(device, most_images()) / Quad::images;
  Scratch scratch{arena.take<Quad>(Ministack::plane_size(most_samples(count)) * planes),
                  arena.take<float>(most_samples(count)),
                  arena.take<SampleHistory>(most_samples(count)),
                  arena.take<CellHistory>(linked),
                  arena.take<CellFit>(linked),
                  arena.take<Complex>(linked * most_images())};
  for (Index following = count - 1; following >= (passes_on_ ? 0 : 1); --following)
    scratch.compressed.push_back(arena.take<Complex>(most_samples(following)));
  return scratch;
}

void Pass::reserve(Arena& arena, Device device, Index rows) const {
  take_scratch(arena, device, rows);
}

void Pass::run(const Stream& stream, const PassRows& tile, Arena& arena) const {
  Run run(*this, stream, tile, take_scratch(arena, stream.device(), tile.rows.size()));
  for (Index ministack = ministacks_.begin; ministack < ministacks_.end; ++ministack)
    run.link(ministack);
  if (passes_on_) run.pass_on();
}

}  // namespace halocorr::linking
