#include "src/export/work.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/raster/sample_values.hpp"
#include "runtime/compose.hpp"

namespace halocorr {
namespace {

/// Turns stored samples into those of an output, with its no-data value for theirs and for NaN.
void convert_row(ConstBytes stored, const Encoding& from, const Encoding& to, Bytes out) {
  const Index parts = parts_in(from.type);
  // A complex 0 is a measurement, whatever is declared.
  const bool marked = from.no_data.declared && !std::isnan(from.no_data.real) &&
                      (parts == 1 || from.no_data.real != 0 || from.no_data.imag != 0);
  const bool replaces = to.no_data.declared && !std::isnan(to.no_data.real);
  if (from.type == to.type && !marked && !replaces) return copy_little_endian(stored, from, out);

  std::vector<double> values(stored.size() / size_of(part_of(from.type)));
  load_numbers(stored, from, values);
  for (Index i = 0; i < std::ssize(values); i += parts) {
    const double real = values[i];
    const double imag = parts == 1 ? 0 : values[i + 1];
    const bool missing =
        (marked && real == from.no_data.real && (parts == 1 || imag == from.no_data.imag)) ||
        std::isnan(real) || std::isnan(imag);
    if (!missing) continue;
    values[i] = to.no_data.real;
    if (parts == 2) values[i + 1] = replaces ? 0 : to.no_data.real;
  }
  store_numbers(values, to.type, out);
}

}  // namespace

ExportWork::ExportWork(std::shared_ptr<RasterReader> first,
                       const std::vector<ExportedPlane>& planes, const Geocoder* geocoder,
                       const RunOptions& options)
    : first_(std::move(first)),
      planes_(planes),
      geocoder_(geocoder),
      if_exists_(options.if_exists()),
      shape_(first_->info().shape),
      encoding_(planes.at(0).output.info.encoding) {
  if (planes.size() == 1 || geocoder != nullptr || first_->info().outer_shape.empty()) return;
  RasterSource all = planes[0].source;
  all.band.reset();
  first_ = cube_ = open_planes(all);
}

Stage ExportWork::stage() {
  Stage all{this, Schedule::all(std::ssize(planes_) * shape_.rows)};
  all.before = [this](JobContext& context) {
    context_ = &context;
    context.wrote_own_files = false;
    return true;
  };
  all.after = [this](JobContext& context) {
    if (voids_.empty()) return;
    context.observer.warn(fmt::format(
        "{} is all void: it has no sample that is not NaN or no-data.{}", voids_[0],
        voids_.size() == 1 ? "" : fmt::format(" So are {} more planes.", voids_.size() - 1)));
  };
  return all;
}

Footprint ExportWork::footprint(Device /*device*/, Index units) const {
  return {{units * stored_row_bytes()}, {units * row_bytes()}};
}

Index ExportWork::own_bytes(Device /*device*/, Index units, int threads) const {
  return first_->working_bytes({units, shape_.cols}, threads) +
         threads * shape_.cols * 2 * Index{sizeof(double)};
}

void ExportWork::economise(Observer& /*observer*/) { caching_ = !first_->drop_cache(); }

ExportWork::Source ExportWork::open(Index plane) const {
  const RasterSource& source = planes_[plane].source;
  if (cube_) return {cube_, (source.band.value_or(1) - 1) * shape_.rows};
  ReaderPointer reader = open_raster(source, SampleKind::any);
  if (geocoder_ != nullptr) reader = geocoder_->put_on_map(std::move(reader));
  if (reader->info().encoding.type != first_->info().encoding.type)
    throw InputError(
        compose("{} has bands of several types. Export each with `band`.", reader->info().name));
  if (!caching_) reader->drop_cache();
  return {std::move(reader), 0};
}

Jobs ExportWork::read(const Tile& tile) {
  Jobs jobs;
  for_each_plane(tile, [&](Index plane, Range rows, Index at) {
    const std::lock_guard lock(mutex_);
    if (rows.begin == 0) sources_.emplace(plane, open(plane));
    const auto& [reader, first_row] = sources_.at(plane);
    std::ranges::move(reader->read({rows.shifted(first_row), {0, shape_.cols}},
                                   tile.inputs[0].subspan(at * stored_row_bytes())),
                      std::back_inserter(jobs));
  });
  return jobs;
}

void ExportWork::compute(const Stream& stream, const Tile& tile) const {
  for_each_plane(tile, [&](Index plane, Range rows, Index at) {
    const Encoding stored = encoding_of(plane);
    stream.workers().for_each(rows.size(), [&](Index row) {
      convert_row(tile.inputs[0].subspan((at + row) * stored_row_bytes(), stored_row_bytes()),
                  stored, encoding_,
                  tile.outputs[0].subspan((at + row) * row_bytes(), row_bytes()));
    });
  });
}

void ExportWork::retire(const Tile& tile) {
  for_each_plane(tile, [&](Index plane, Range rows, Index at) {
    const auto& [source, output, band] = planes_[plane];
    if (!file_) file_ = std::make_unique<ExportedFile>(context_->ranks, output, if_exists_);
    file_->write(rows.shifted(band * shape_.rows), tile.outputs[0].subspan(at * row_bytes()));
    context_->other_bytes_written += rows.size() * row_bytes();
    has_value_ =
        has_value_ || has_valid_sample(tile.inputs[0].subspan(at * stored_row_bytes(),
                                                              rows.size() * stored_row_bytes()),
                                       encoding_of(plane));
    if (rows.end < shape_.rows) return;
    if (!std::exchange(has_value_, false))
      voids_.push_back(output.info.bands == 1
                           ? output.info.name
                           : fmt::format("band {} of {}", band + 1, output.info.name));
    if (band + 1 == output.info.bands) {
      context_->inputs.check_unchanged();
      if (std::exchange(file_, {})->publish()) context_->wrote_own_files = true;
    }
    const std::lock_guard lock(mutex_);
    if (!cube_) bytes_read_ += sources_.at(plane).reader->bytes_read();
    sources_.erase(plane);
  });
}

Encoding ExportWork::encoding_of(Index plane) const {
  const std::lock_guard lock(mutex_);
  return sources_.at(plane).reader->info().encoding;
}

void ExportWork::for_each_plane(const Tile& tile,
                                const std::function<void(Index, Range, Index)>& visit) const {
  for (Index plane = tile.units.begin / shape_.rows; plane * shape_.rows < tile.units.end;
       ++plane) {
    const Range units = Range{plane, plane + 1}.scaled(shape_.rows).within(tile.units);
    visit(plane, units.shifted(-plane * shape_.rows), units.begin - tile.units.begin);
  }
}

}  // namespace halocorr
