#include "src/deconvolve/cube_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files/paths.hpp"
#include "io/fits/image_file.hpp"
#include "io/fits/spectral_axis.hpp"
#include "io/hdf5/contents.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/compose.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

/// Numbers in any layout of lines, after a heading if there is one.
std::vector<double> read_wavelength_list(const std::string& path) {
  const std::string head = File::open_to_read(path).head(9);
  if (head == "SIMPLE  =" || head.starts_with("\x93NUMPY") || head.starts_with("\x89HDF")) {
    throw InputError(
        compose("`wavelengths` {} is not a text file. Save its numbers with numpy.savetxt.", path));
  }
  std::vector<double> values;
  const std::vector<Line> lines = read_list(path);
  for (const Line& line : lines) {
    const std::string text = line.text.substr(0, line.text.find('#'));
    for (const std::string_view word : split_words(text, " \t,;")) {
      if (const auto value = parse_number(unquoted(word))) {
        values.push_back(*value);
      } else if (&line == lines.data() && values.empty()) {
        break;
      } else {
        throw InputError(fmt::format("{}, line {}: '{}' is not a number. Give wavelengths alone.",
                                     path, line.number, printable(word.substr(0, 40))));
      }
    }
  }
  return values;
}

/// As `simulate cube` and `deconvolve` store them.
std::vector<double> wavelengths_in_hdf5(const std::string& path) {
  std::vector<double> values;
  for (const std::string& label : read_hdf5_labels(path, "/wavelength"))
    values.push_back(parse_number(label).value_or(0));
  return values;
}

std::vector<Index> outer_sides(const RasterInfo& info) {
  std::vector<Index> sides = info.array_shape();
  if (sides.size() != 3 && sides.size() != 4) {
    throw InputError(fmt::format(
        "{} is {}, but a cube has 3 dimensions, or 4 with exposures. Is it the right file?",
        info.name, fmt::join(sides, "x")));
  }
  sides.resize(sides.size() - 2);
  return sides;
}

/// Of a 4-D cube, from the slowest: by a FITS header, or by the dimension scales of HDF5.
std::optional<Index> marked_axis(const RasterInfo& info, const std::optional<fits::Unit>& unit) {
  if (unit) {
    const auto axis = fits::find_spectral_axis(*unit);
    return axis ? std::optional<Index>(4 - *axis) : std::nullopt;
  }
  if (info.format != "hdf5") return std::nullopt;
  const std::string& file = info.files.front();
  const auto axis = find_hdf5_axis(file, info.name.substr(file.size() + 1), "/wavelength");
  return axis && *axis < 2 ? axis : std::nullopt;
}

/// Among `sides`. Without a word from the user or the file it is the first, unless that has
/// one plane, or a list of wavelengths fits only the second.
Index choose_axis(const DeconvolveRequest& request, std::optional<Index> marked,
                  const std::vector<Index>& sides, Index listed, Observer& observer) {
  if (request.wavelength_axis) {
    check_count("wavelength-axis", request.wavelength_axis, 0, std::ssize(sides) - 1);
    return *request.wavelength_axis;
  }
  if (sides.size() == 1) return 0;
  if (marked) return *marked;
  const Index axis = sides[0] == 1 || (listed != sides[0] && listed == sides[1]) ? 1 : 0;
  observer.note(compose(
      "using the axis of {} as wavelength, and that of {} as exposures; see `wavelength-axis`.",
      sides[axis], sides[1 - axis]));
  return axis;
}

}  // namespace

std::optional<std::vector<double>> parse_wavelength_range(const std::string& text, Index count) {
  const auto ends = split(text, ':');
  const auto first = parse_number(ends.front());
  const auto last = parse_number(ends.back());
  if (ends.size() != 2 || !first || !last) return std::nullopt;
  std::vector<double> values(count, *first);
  for (Index i = 1; i < count; ++i)
    values[i] = std::lerp(*first, *last, static_cast<double>(i) / static_cast<double>(count - 1));
  return values;
}

CubeInput open_cube(const DeconvolveRequest& request, Observer& observer) {
  CubeInput cube{open_planes(request.cube, SampleKind::real)};
  const RasterInfo& info = cube.reader->info();
  const std::vector<Index> sides = outer_sides(info);
  const RasterName name = split_raster_name(request.cube.name);
  cube.files = info.files;
  tell_remarks(info, observer);

  std::optional<fits::Unit> unit;
  if (info.format == "fits") {
    const File file = File::open_to_read(name.file);
    unit = fits::find_image(file, name.dataset);
    const fits::Unit primary = fits::read_unit(file, 0);
    cube.cards = descriptive_cards(*unit, primary.data == unit->data ? nullptr : &primary);
  }
  const bool is_list =
      !request.wavelengths.empty() && !parse_wavelength_range(request.wavelengths, 1);
  if (is_list) {
    if (!is_present(request.wavelengths))
      refuse_value("wavelengths", request.wavelengths, "FIRST:LAST, or a text file that exists");
    cube.wavelengths = read_wavelength_list(request.wavelengths);
    cube.files.push_back(request.wavelengths);
  } else if (info.format == "hdf5") {
    cube.wavelengths = wavelengths_in_hdf5(name.file);
  }

  const Index axis =
      choose_axis(request, marked_axis(info, unit), sides, std::ssize(cube.wavelengths), observer);
  const Index planes = sides[axis];
  if (planes > max_planes) {
    throw InputError(fmt::format("the count of wavelengths, {} is out of range. Give 1 to {}.",
                                 planes, max_planes));
  }
  cube.has_exposures = sides.size() == 2;
  cube.wavelength_is_slowest = cube.has_exposures && axis == 0;
  cube.exposures = info.planes / planes;
  if (auto range = parse_wavelength_range(request.wavelengths, planes)) {
    cube.wavelengths = std::move(*range);
  } else if (!is_list && unit) {
    const auto fits_axis = static_cast<int>(std::ssize(sides) + 2 - axis);
    cube.wavelengths = read_wavelengths(*unit, fits_axis);
    cube.wavelength_unit = trim(unit->header.text(fmt::format("CUNIT{}", fits_axis)).value_or(""));
  }
  if (std::ssize(cube.wavelengths) == planes) return cube;
  if (cube.wavelengths.empty() && !is_list) {
    throw InputError(compose(
        "{} states no wavelengths{}. Give `wavelengths` FIRST:LAST, or a text file of them.",
        info.name, unit ? " (CRVAL, with CDELT or CD)" : ""));
  }
  throw InputError(fmt::format("{} lists {} wavelengths, but {} has {} planes. Give one for each.",
                               is_list ? request.wavelengths : name.file, cube.wavelengths.size(),
                               info.name, planes));
}

}  // namespace halocorr
