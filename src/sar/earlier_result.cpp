#include "src/sar/earlier_result.hpp"

#include <fmt/format.h>

#include "io/files/paths.hpp"
#include "io/raster/sample_values.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

std::string maker_of(const Hdf5Contents& contents) {
  const std::string command = find_text(contents.attributes, "command");
  return command == "mosaic" ? find_text(contents.attributes, "mosaic_of") : command;
}

}  // namespace

std::unique_ptr<RasterReader> open_layer(const std::string& result, const std::string& layer,
                                         Index plane) {
  return open_raster({.name = result + ":/" + layer, .band = plane + 1}, SampleKind::any);
}

std::optional<EarlierResult> EarlierResult::open(const RasterSource& source,
                                                 const std::vector<std::string>& commands) {
  if (!is_regular_file(source.name) || !is_hdf5_file(source.name)) return std::nullopt;
  Hdf5Contents contents = list_hdf5_contents(source.name);
  if (find_text(contents.attributes, "halocorr_version").empty() ||
      (!commands.empty() && std::ranges::count(commands, maker_of(contents)) == 0))
    return std::nullopt;
  return EarlierResult(source.name, std::move(contents));
}

EarlierResult::EarlierResult(std::string path, Hdf5Contents contents)
    : path_(std::move(path)), contents_(std::move(contents)) {
  for (const std::string& text : read_hdf5_labels(path_, "/dates")) {
    const std::optional<Date> date = parse_date(text);
    if (!date || (!dates_.empty() && *date <= dates_.back())) refuse_damaged("/dates");
    dates_.push_back(*date);
  }
  const std::vector<std::string> indices = read_hdf5_labels(path_, "/pairs");
  const auto index_at = [&](std::size_t place) {
    const std::optional<Index> index =
        place < indices.size() ? parse_count(indices[place]) : std::nullopt;
    if (!index || *index >= (dates_.empty() ? max_dates : std::ssize(dates_)))
      refuse_damaged("/pairs");
    return *index;
  };
  for (std::size_t i = 0; i < indices.size(); i += 2)
    pairs_.push_back({index_at(i), index_at(i + 1)});
}

std::string EarlierResult::command() const { return maker_of(contents_); }

void EarlierResult::refuse_damaged(const std::string& part) const {
  throw InputError(
      fmt::format("{0} of {1} is not as halocorr wrote it. Make the result again, or name "
                  "one of its layers as {1}:/layer.",
                  part, path_));
}

std::unique_ptr<RasterReader> EarlierResult::planes(const std::string& layer) const {
  auto reader = open_planes({path_ + ":/" + layer});
  const RasterInfo& info = reader->info();
  if (!pairs_.empty() && !info.outer_shape.empty() && info.planes != std::ssize(pairs_) &&
      info.planes != std::ssize(dates_))
    refuse_damaged("/" + layer);
  return reader;
}

std::vector<Index> EarlierResult::counts(const std::string& name, std::size_t size,
                                         Index least) const {
  const auto found = std::ranges::find(attributes(), name, &Attributes::value_type::first);
  std::vector<Index> values;
  if (found != attributes().end()) {
    if (const auto* one = std::get_if<Index>(&found->second)) values = {*one};
    if (const auto* several = std::get_if<std::vector<Index>>(&found->second)) values = *several;
  }
  if (values.size() != size || std::ranges::min(values) < least)
    refuse_damaged("the attribute " + name);
  return values;
}

CellGrid EarlierResult::cell_grid() const {
  const std::vector<Index> looks = counts("looks", 2);
  return {parse_box("region", find_text(attributes(), "region")), {looks[0], looks[1]}};
}

void EarlierResult::pass_on_grid(ResultLayout& layout) const {
  const CellGrid grid = cell_grid();
  if (grid.cells() != Shape{layout.axes.at(0).length, layout.axes.at(1).length})
    refuse_damaged("the shape");
  place_cells(layout, grid);
  for (const std::string name : {"looks", "input_shape", "region"}) pass_on(name, layout);
}

void EarlierResult::pass_on(const std::string& attribute, ResultLayout& layout) const {
  std::erase_if(layout.attributes, [&](const auto& each) { return each.first == attribute; });
  const auto own = std::ranges::find(attributes(), attribute, &Attributes::value_type::first);
  if (own != attributes().end()) layout.attributes.push_back(*own);
}

void copy_layer(RasterReader& from, const RowWriter& to) {
  const RasterInfo& info = from.info();
  const Range all{0, info.shape.rows};
  const Index step = ceil_div(Index{1} << 15, info.shape.cols);
  for (Index band = 0; band < ceil_div(all.size(), step); ++band) {
    const Box box{all.piece(band, step), {0, info.shape.cols}};
    const std::vector<double> values = read_values(from, box);
    std::vector<std::byte> stored(values.size() * sizeof(float));
    store_numbers(values, SampleType::float32, stored);
    to.write(box.rows, stored);
  }
}

}  // namespace halocorr
