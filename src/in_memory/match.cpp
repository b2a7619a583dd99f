#include "src/in_memory/match.hpp"

#include <cmath>

#include "kernels/match/shortlists.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr::in_memory {
namespace {

void check_selection(const MatchParameters& parameters) {
  if (parameters.best < 1)
    throw InputError(compose("`best` {} asks for nothing. Give 1 or more.", parameters.best));
  if (parameters.first && !parameters.threshold)
    throw InputError(compose("`first` needs `threshold`. For the best position, leave it out."));
  check_count("min-distance", parameters.min_distance, 0, std::numeric_limits<std::int32_t>::max());
}

ObjectSet object_set_of(Call& call, const std::vector<Array>& arrays, Shape picture,
                        Metric metric) {
  ObjectSet objects(metric);
  for (const Array& array : arrays) {
    const Index number = objects.size();
    if (array.shape.rows > picture.rows || array.shape.cols > picture.cols) {
      call.warn(compose("object {} is {}: larger than the picture, which is {}. It has no hits.",
                        number, to_string(array.shape), to_string(picture)));
      objects.add({.shape = array.shape});
      continue;
    }
    if (array.shape.count() > max_object_samples - std::ssize(objects.samples()))
      throw InputError(compose("`objects` has more than 2^28 samples in all. Cut them smaller."));
    objects.add({call.download(array).data(), array.shape, array.encoding});
    if (objects[number].has_nan)
      call.warn(compose("object {} holds NaN, so all its scores are NaN. It has no hits.", number));
  }
  return objects;
}

/// The command's choice, on which the last bit of a map depends.
Index samples_in_unit(const Call& call, bool has_maps) {
  constexpr Index ample_bytes_per_sample = 128;
  const Index usual = Matcher::usual_unit_samples / (call.stream().device() == Device::gpu ? 1 : 4);
  return has_maps ? usual
                  : std::min(usual, call.memory().value_or(open_end) / ample_bytes_per_sample);
}

/// So many rows take a few seconds at most, and a kernel cannot be interrupted.
Index most_rows(Device device, const ObjectSet& objects, Shape picture) {
  const Index terms = Index{1} << (device == Device::gpu ? 41 : 35);
  return ceil_div(terms / picture.cols, std::max<Index>(1, std::ssize(objects.samples())));
}

}  // namespace

std::vector<std::vector<Hit>> find_objects(Call& call, const Array& picture,
                                           const std::vector<Array>& objects,
                                           const MatchParameters& parameters) {
  check_selection(parameters);
  const Stream& stream = call.stream();
  const ObjectSet sought = object_set_of(call, objects, picture.shape, parameters.metric);
  Matcher matcher(sought, picture.shape, samples_in_unit(call, parameters.maps),
                  parameters.min_distance);
  matcher.prepare(stream.device());
  const Call::Block samples = call.upload(std::as_bytes(sought.samples()));
  std::vector<Planes> maps(parameters.maps ? sought.size() : 0);
  for (Index i = 0; i < std::ssize(maps); ++i) {
    if (const auto [rows, cols] = matcher.positions(i); rows > 0)
      maps[i] = call.add_result(fmt::format("score/{}", i), SampleType::float32, {rows, cols});
  }

  const Index length =
      parameters.threshold ? (parameters.first ? 1 : open_end / 2) : parameters.best;
  Shortlists lists(parameters.metric, parameters.threshold, length, sought.size());
  const Bands bands{matcher.rows(), matcher.halo_rows(), matcher.unit_rows(),
                    std::max<Index>(1, most_rows(stream.device(), sought, picture.shape))};
  call.for_each_band(bands, [&](Range rows, Band& band) {
    MatchTile tile{.rows = rows,
                   .picture = band.read_dense(picture.rows(matcher.with_halo(rows))),
                   .objects = reinterpret_cast<const double*>(samples.get()),
                   .scratch = band.arena().take_bytes(matcher.scratch_bytes(rows.size()))};
    for (const Planes& map : maps)
      tile.maps.push_back(band.write<float>(map, rows.within({0, map.rows})));
    return [&, tile] { matcher.search(stream, tile, lists); };
  });
  // The last kernel must end before the transforms' plans do.
  stream.synchronize();

  lists.finish();
  std::vector<std::vector<Hit>> hits(sought.size());
  for (Index i = 0; i < sought.size(); ++i)
    hits[i].assign(lists.hits(i).begin(), lists.hits(i).end());
  return hits;
}

}  // namespace halocorr::in_memory
