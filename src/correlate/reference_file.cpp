#include "src/correlate/reference_file.hpp"

#include <fmt/format.h>

#include "io/files/file.hpp"
#include "io/hdf5/column.hpp"
#include "io/open_raster.hpp"

namespace halocorr {

ReferenceRun open_reference_run(const std::string& parameter, const std::string& path) {
  ReferenceRun run{.name = Message::parameter(parameter) + " " + path};
  Hdf5Contents contents;
  if (is_hdf5_file(File::open_to_read(path).name())) contents = list_hdf5_contents(path);
  if (find_text(contents.attributes, "command") != "correlate")
    run.refuse("is not a result of correlate. Correlate that run first, and name its result");

  const auto number = [&](const char* attribute) {
    const std::vector<double> found = find_numbers(contents.attributes, attribute);
    if (found.size() == 1 && found[0] >= 1 && found[0] <= 0x1p48) return found[0];
    run.refuse(fmt::format(
        "is unfinished or damaged: it has no attribute {}. Name a complete result", attribute));
  };
  run.period = number("period");
  run.segments = static_cast<Index>(number("segments"));
  run.full_blocks = run.segments / static_cast<Index>(number("block_segments"));
  const std::vector<double> scale = find_numbers(contents.attributes, "volts_per_count");
  if (scale.size() == 2) run.scale = {scale[0], scale[1]};

  const auto side = static_cast<Index>(run.period);
  const auto open = [&](const std::string& dataset, Index least_planes) {
    auto reader = open_planes({path + ":/" + dataset}, SampleKind::real);
    if (reader->info().plane_shape() != Shape{side, side} || reader->info().planes < least_planes)
      run.refuse(
          fmt::format("is damaged: /{} has the wrong shape. Correlate that run again", dataset));
    return reader;
  };
  std::map<std::string, std::shared_ptr<RasterReader>> readers;
  for (const std::string name : ReferenceRun::matrix_names) {
    run.totals[name] = read_values(*open(name, 1), whole({side, side}));
    readers["blocks/" + name] = open("blocks/" + name, run.full_blocks);
  }
  const DatasetEntry* const used = contents.find("blocks/used");
  if (used != nullptr && used->shape.size() == 1) {
    readers["blocks/used"] = open_hdf5_column(path, *used);
    if (readers["blocks/used"]->info().shape.rows < run.full_blocks)
      run.refuse("is damaged: /blocks/used is too short. Correlate that run again");
  }
  run.blocks = {side, readers.contains("blocks/used"),
                [readers](const std::string& dataset, Range blocks) {
                  RasterReader& reader = *readers.at(dataset);
                  const Index width = reader.info().shape.cols;
                  return read_values(reader, {blocks.scaled(width), {0, width}});
                }};
  return run;
}

}  // namespace halocorr
