#include "io/raster/derived_readers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "io/raster/boxes.hpp"
#include "io/raster/composite_reader.hpp"
#include "io/raster/sample_values.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

using Paste = decltype(Piece::paste);

void add_whole(std::vector<Piece>& pieces, ReaderPointer reader, Paste paste) {
  const Box all = whole(reader->info().shape);
  pieces.push_back({std::move(reader), all, all, std::move(paste)});
}

std::vector<double> numbers_in(ConstBytes stored, const Encoding& encoding) {
  std::vector<double> values(stored.size() / size_of(part_of(encoding.type)));
  load_numbers(stored, encoding, values);
  return values;
}

/// Makes `info` that of little-endian samples of `type`, and returns the stored encoding.
Encoding convert_to(SampleType type, RasterInfo& info) {
  info.unscaled_type = info.unscaled_type.value_or(info.encoding.type);
  return std::exchange(info.encoding, {type, false, info.encoding.no_data});
}

bool mask_excludes(double value, const NoData& no_data) {
  return value == 0 || std::isnan(value) || (no_data.declared && value == no_data.real);
}

template <std::size_t Size>
void paste_part(ConstBytes from, Bytes to, std::size_t part) {
  for (std::size_t i = 0; i < from.size(); i += Size)
    std::memcpy(&to[2 * i + part * Size], &from[i], Size);
}

std::string describe_part(const RasterInfo& info) {
  return fmt::format("{} is {} {}-endian {}", info.name, to_string(info.shape),
                     info.encoding.big_endian ? "big" : "little", name_of(info.encoding.type));
}

/// Makes `info` that of little-endian samples that can be NaN, and returns what converts them.
Paste widen_for_nan(RasterInfo& info) {
  const SampleType type = type_with_nan(info.encoding.type);
  return [type, stored = convert_to(type, info)](ConstBytes from, Bytes to) {
    if (stored.type == type) return copy_little_endian(from, stored, to);
    store_numbers(numbers_in(from, stored), type, to);
  };
}

class CroppedReader final : public RasterReader {
 public:
  CroppedReader(RasterInfo info, ReaderPointer all, Box box)
      : RasterReader(std::move(info)), all_(std::move(all)), box_(box) {}

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    return all_->working_bytes(box_shape, threads);
  }
  [[nodiscard]] bool reads_in_pieces() const override { return all_->reads_in_pieces(); }
  bool drop_cache() override { return all_->drop_cache(); }
  void release_cache() override { all_->release_cache(); }
  [[nodiscard]] Index rows_kept() const override { return all_->rows_kept(); }
  [[nodiscard]] Index rows_wasted() const override { return all_->rows_wasted(); }
  [[nodiscard]] Index bytes_read() const override { return all_->bytes_read(); }

 private:
  Jobs plan_read(Box box, Bytes rows) override {
    return all_->read({box.rows.shifted(box_.rows.begin), box.cols.shifted(box_.cols.begin)}, rows);
  }

  ReaderPointer all_;
  Box box_;
};

class PlaneReader final : public RasterReader {
 public:
  PlaneReader(RasterInfo info, std::shared_ptr<RasterReader> planes)
      : RasterReader(std::move(info)), planes_(std::move(planes)) {}

  [[nodiscard]] Index working_bytes(Shape box_shape, int threads) const override {
    return planes_->working_bytes(box_shape, threads);
  }
  [[nodiscard]] bool reads_in_pieces() const override { return planes_->reads_in_pieces(); }
  [[nodiscard]] Index rows_wasted() const override {
    return std::min(planes_->rows_wasted(), info().shape.rows);
  }

 private:
  Jobs plan_read(Box box, Bytes rows) override {
    count_read(std::ssize(rows));
    return planes_->read({box.rows.shifted(info().band * info().shape.rows), box.cols}, rows);
  }

  std::shared_ptr<RasterReader> planes_;
};

}  // namespace

ReaderPointer make_plane_reader(std::shared_ptr<RasterReader> planes, Index plane) {
  // The planes are read side by side, and a cache would keep each one's chunks until the end.
  planes->drop_cache();
  RasterInfo info = planes->info();
  info.shape = info.plane_shape();
  info.planes = 1;
  info.band = plane;
  return std::make_unique<PlaneReader>(std::move(info), std::move(planes));
}

ReaderPointer make_box_reader(ReaderPointer samples, Box box) {
  RasterInfo info = samples->info();
  if (box == whole(info.shape)) return samples;
  const Box inside = common_part(box, whole(info.shape));
  info.shape = box.shape();
  if (info.georeferencing) info.georeferencing = grid_of_cells(*info.georeferencing, box, {1, 1});
  if (inside == box)
    return std::make_unique<CroppedReader>(std::move(info), std::move(samples), box);
  check_raster_shape(info.name, info.shape);
  info.files.clear();
  std::vector<Piece> pieces;
  pieces.push_back({std::move(samples), inside, seen_from(box, inside), widen_for_nan(info)});
  std::vector<std::byte> outside = void_sample(info.encoding.type);
  return make_composite_reader(std::move(info), std::move(pieces), std::move(outside));
}

ReaderPointer make_renamed_reader(ReaderPointer samples, RasterInfo info) {
  const Box all = whole(info.shape);
  return std::make_unique<CroppedReader>(std::move(info), std::move(samples), all);
}

ReaderPointer make_void_reader(RasterInfo info) {
  std::vector<std::byte> sample = void_sample(info.encoding.type);
  return make_composite_reader(std::move(info), {}, std::move(sample));
}

ReaderPointer make_scaled_reader(ReaderPointer stored, Scaling scaling) {
  if (scaling == Scaling{}) return stored;
  RasterInfo info = stored->info();
  const std::string terms =
      fmt::format("a scale of {} and an offset of {}", scaling.scale, scaling.offset);
  if (scaling.scale == 0 || !std::isfinite(scaling.scale) || !std::isfinite(scaling.offset))
    throw InputError(fmt::format(
        "{} is said to have {}, which leave no values. Correct its header.", info.name, terms));
  if (is_complex(info.encoding.type)) {
    throw InputError(fmt::format(
        "{} is complex and has a scale or an offset, which are not applied. Save it unscaled.",
        info.name));
  }
  const Encoding encoding = convert_to(SampleType::float64, info);
  info.encoding.no_data = {};
  info.scaling = terms;
  if (info.storage) info.storage->description += ", with " + terms;
  std::vector<Piece> pieces;
  add_whole(pieces, std::move(stored), [=](ConstBytes from, Bytes to) {
    std::vector<double> values = numbers_in(from, encoding);
    for (double& value : values) {
      const bool missing = encoding.no_data.declared && value == encoding.no_data.real;
      value = missing ? std::nan("") : value * scaling.scale + scaling.offset;
    }
    store_numbers(values, SampleType::float64, to);
  });
  return make_composite_reader(std::move(info), std::move(pieces));
}

ReaderPointer make_complex_reader(ReaderPointer real, ReaderPointer imaginary,
                                  const std::string& format) {
  RasterInfo info = real->info();
  const RasterInfo& second = imaginary->info();
  const auto type = complex_of(info.encoding.type);
  if (!type || second.shape != info.shape || second.encoding.type != info.encoding.type ||
      second.encoding.big_endian != info.encoding.big_endian) {
    throw InputError(fmt::format(
        "{}, and {}. The parts of one image must be alike, and int16, float32 or float64.",
        describe_part(info), describe_part(second)));
  }
  const Index size = size_of(info.encoding.type);
  auto* paste = size == 2 ? paste_part<2> : paste_part<4>;
  if (size == 8) paste = paste_part<8>;
  info.format = format;
  info.encoding.type = *type;
  info.encoding.no_data.imag = second.encoding.no_data.real;
  std::vector<Piece> pieces;
  add_whole(pieces, std::move(real), [=](ConstBytes from, Bytes to) { paste(from, to, 0); });
  add_whole(pieces, std::move(imaginary), [=](ConstBytes from, Bytes to) { paste(from, to, 1); });
  return make_composite_reader(std::move(info), std::move(pieces));
}

ReaderPointer make_masked_reader(ReaderPointer samples, ReaderPointer mask) {
  RasterInfo info = samples->info();
  const Encoding flags = mask->info().encoding;
  if (mask->info().shape != info.shape || is_complex(flags.type)) {
    throw InputError(
        fmt::format("{} is {}, but its mask {} is {} {}. Crop the two alike, or remove the mask.",
                    info.name, to_string(info.shape), mask->info().name,
                    to_string(mask->info().shape), name_of(flags.type)));
  }
  std::vector<Piece> pieces;
  add_whole(pieces, std::move(samples), widen_for_nan(info));
  const SampleType type = info.encoding.type;
  add_whole(pieces, std::move(mask), [=, nan = void_sample(type)](ConstBytes from, Bytes to) {
    const std::vector<double> values = numbers_in(from, flags);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (mask_excludes(values[i], flags.no_data)) std::ranges::copy(nan, &to[i * nan.size()]);
    }
  });
  return make_composite_reader(std::move(info), std::move(pieces));
}

ReaderPointer make_screened_reader(ReaderPointer samples, std::function<bool(double)> is_valid) {
  RasterInfo info = samples->info();
  const bool is_half = info.encoding.type == SampleType::float16;
  const SampleType type = is_half ? SampleType::float32 : type_with_nan(info.encoding.type);
  const Encoding stored = convert_to(type, info);
  std::vector<Piece> pieces;
  add_whole(pieces, std::move(samples),
            [=, keeps = std::move(is_valid)](ConstBytes from, Bytes to) {
              std::vector<double> values = numbers_in(from, stored);
              for (double& value : values) value = keeps(value) ? value : std::nan("");
              store_numbers(values, type, to);
            });
  return make_composite_reader(std::move(info), std::move(pieces));
}

ReaderPointer combine_masks(std::vector<ReaderPointer> masks,
                            std::vector<ReaderPointer> exclusions) {
  const RasterInfo& first = (masks.empty() ? exclusions : masks).at(0)->info();
  RasterInfo info{first.name, {}, "masks", first.shape, {SampleType::uint8}};
  std::vector<Piece> pieces;
  const auto add = [&](ReaderPointer reader, bool zero_keeps) {
    const Encoding stored = reader->info().encoding;
    add_whole(pieces, std::move(reader), [=](ConstBytes from, Bytes to) {
      const std::vector<double> values = numbers_in(from, stored);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (zero_keeps ? values[i] != 0 : mask_excludes(values[i], stored.no_data)) to[i] = {};
      }
    });
  };
  for (ReaderPointer& mask : masks) add(std::move(mask), false);
  for (ReaderPointer& exclusion : exclusions) add(std::move(exclusion), true);
  return make_composite_reader(std::move(info), std::move(pieces), {std::byte{1}});
}

}  // namespace halocorr
