#pragma once

#include <string>
#include <vector>

#include "io/text/dates.hpp"
#include "io/text/text_lines.hpp"
#include "runtime/observer.hpp"

// The text files that describe a stack.

namespace halocorr {

/// `names`, with each `@FILE` replaced by the rasters that the file lists, one to a line. A
/// relative path there starts from the working folder or from the list's own. Adds the lists to
/// `files`. Rasters that `may_be_gone` need not exist.
std::vector<std::string> expand_lists(const std::vector<std::string>& names,
                                      std::vector<std::string>& files, bool may_be_gone = false);

struct ListedImage {
  std::string name;
  std::string header;  ///< The second column of GAMMA's RSLC_tab, unless it is found anyway.
};

/// The same for the images of a stack, whose lists may also be GAMMA's.
std::vector<ListedImage> expand_image_lists(const std::vector<std::string>& names,
                                            std::vector<std::string>& files, bool may_be_gone);

/// The first date in a raster's dataset name or file name, or else in the nearest folder above it.
std::optional<Date> date_in_path(const std::string& name, bool look_in_folders);

/// The words of a line of dates or indices. They may be parted by spaces, commas, semicolons,
/// underscores, colons or dashes, and followed by a comment.
std::vector<std::string> dates_or_indices_in(std::string_view line);

/// A list of dates or pairs.
struct DateTable {
  struct Row {
    Index line;
    std::vector<std::string> words;
  };
  std::vector<Row> headings;  ///< The lines of words that come before the first row.
  std::vector<Row> rows;
};

DateTable read_date_table(const std::string& path);

/// Whether the rows are those of GAMMA's itab: two indices from 1, the pair's number, and 1 or 0 to
/// use it or not.
bool is_itab(const std::vector<DateTable::Row>& rows);

/// The rows of a list of pairs, each with its reference first. The first two columns change places
/// only under a heading whose columns are named as the secondary and then the reference.
std::vector<DateTable::Row> read_pair_list(const std::string& path, Observer& observer);

}  // namespace halocorr
