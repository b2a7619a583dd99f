#include "io/text/stack_lists.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <span>

#include "io/files/paths.hpp"
#include "io/open_raster.hpp"
#include "io/text/text_file.hpp"
#include "runtime/error.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

namespace fs = std::filesystem;

constexpr Index most_list_bytes = Index{16} << 20;

std::optional<std::string> file_named(const std::string& raster) {
  const std::string file = split_raster_name(raster).file;
  return is_present(file) ? file : find_beside(file, ".vrt");
}

std::string resolve(const std::string& list, const Line& line, bool may_be_gone) {
  std::string_view text = line.text;
  for (const std::string_view written :
       {text, trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))))}) {
    text = unquoted(written);
    if (lower_case(text) == "none") return "none";
    std::string here(text);
    std::string beside = fs::path(list).parent_path() / here;
    const auto first = file_named(here);
    const auto second = file_named(beside);
    std::error_code unexamined;
    if (first && second && !fs::equivalent(*first, *second, unexamined)) {
      throw InputError(fmt::format(
          "{}, line {}: {} and {} both exist. Give the full path of the one that is meant.", list,
          line.number, here, beside));
    }
    if (first) return here;
    if (second) return beside;
  }
  if (may_be_gone || is_gdal_name(std::string(text))) return std::string(text);
  throw InputError(fmt::format(
      "{}, line {}: there is no file {}, here or beside the list. Give one path a line.", list,
      line.number, printable(text.substr(0, 300))));
}

/// A line of GAMMA's RSLC_tab has an image and its parameter file, and perhaps that of its bursts.
ListedImage image_on(const std::string& list, const Line& line, bool may_be_gone) {
  const std::string text = replaced(line.text.substr(0, line.text.find(" #")), no_break_space, " ");
  const auto words = split_words(text, " \t");
  if (words.size() < 2 || words.size() > 3 || !lower_case(unquoted(words[1])).ends_with("par") ||
      is_present(text) || is_present(fs::path(list).parent_path() / text))
    return {resolve(list, line, may_be_gone)};
  const auto column = [&](std::size_t i) {
    return resolve(list, {line.number, std::string(words[i])}, may_be_gone);
  };
  ListedImage image{column(0), column(1)};
  if (image.header == image.name + ".par") image.header.clear();
  return image;
}

/// A spreadsheet saves a formula that failed as a word that starts like a comment. Passing over its
/// line would leave out an image or a pair unnoticed.
std::vector<Line> read_stack_list(const std::string& path) {
  constexpr std::array errors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  const std::string text = read_text_file(path, most_list_bytes);
  Index number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string_view cell = unquoted(line.substr(0, line.find_first_of(",;\t")));
    if (std::ranges::count(errors, cell) == 0) continue;
    throw InputError(fmt::format(
        "{}, line {}: {} is a spreadsheet's error. Correct the cell, or remove the line.", path,
        number, cell));
  }
  return significant_lines(text);
}

std::vector<Line> read_file_list(const std::string& list) {
  std::vector<Line> lines = read_stack_list(list);
  if (lines.empty())
    throw InputError(fmt::format("{} lists no files. Give one path a line.", list));
  return lines;
}

enum class Role : std::uint8_t { reference, secondary, other };

/// What each column of a heading names. Words such as `date` in `reference_date` are left out.
std::vector<Role> roles_in(const std::vector<std::string>& heading) {
  constexpr std::array fillers{"yyyymmdd", "date", "index", "image",       "scene", "time",
                               "slc",      "idx",  "id",    "acquisition", "epoch"};
  constexpr std::array references{"reference", "ref",  "primary", "master",
                                  "mst",       "main", "first",   "date1"};
  constexpr std::array secondaries{"secondary", "sec", "slave", "slv", "repeat", "second", "date2"};
  std::vector<Role> roles;
  for (const std::string& word : heading) {
    std::string name = lower_case(word);
    for (const std::string_view filler : fillers) {
      if (name.ends_with(filler)) name.resize(name.size() - filler.size());
    }
    if (name.empty()) continue;
    const Role other = std::ranges::count(secondaries, name) > 0 ? Role::secondary : Role::other;
    roles.push_back(std::ranges::count(references, name) > 0 ? Role::reference : other);
  }
  return roles;
}

/// numpy.savetxt writes a heading as a comment, and comments are passed over.
void warn_of_heading_in_comment(const std::string& path, std::span<const std::string_view> lines,
                                Observer& observer) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!lines[i].starts_with('#')) continue;
    const std::vector<Role> roles = roles_in(dates_or_indices_in(lines[i].substr(1)));
    if (roles.size() < 2 || roles[0] != Role::secondary || roles[1] != Role::reference) continue;
    observer.warn(fmt::format(
        "{}, line {} is a comment, so the first column is the reference. If it is the secondary, "
        "remove the #.",
        path, i + 1));
  }
}

}  // namespace

std::vector<std::string> expand_lists(const std::vector<std::string>& names,
                                      std::vector<std::string>& files, bool may_be_gone) {
  std::vector<std::string> rasters;
  for (const std::string& name : names) {
    if (!name.starts_with('@') || is_present(name)) {
      rasters.push_back(name);
      continue;
    }
    const std::string list = files.emplace_back(name.substr(1));
    for (const Line& line : read_file_list(list))
      rasters.push_back(resolve(list, line, may_be_gone));
  }
  return rasters;
}

std::vector<ListedImage> expand_image_lists(const std::vector<std::string>& names,
                                            std::vector<std::string>& files, bool may_be_gone) {
  std::vector<ListedImage> images;
  for (const std::string& name : names) {
    const bool is_marked = name.starts_with('@') && !is_present(name);
    if (!is_marked && !lower_case(name).ends_with("slc_tab")) {
      images.push_back({name});
      continue;
    }
    const std::string list = files.emplace_back(name.substr(is_marked ? 1 : 0));
    for (const Line& line : read_file_list(list))
      images.push_back(image_on(list, line, may_be_gone));
  }
  return images;
}

std::optional<Date> date_in_path(const std::string& name, bool look_in_folders) {
  const RasterName parts = split_raster_name(name);
  if (const auto date = find_date(parts.dataset)) return date;
  for (fs::path path = fs::absolute(parts.file).lexically_normal(); path.has_filename();
       path = path.parent_path()) {
    const auto date = find_date(path.filename().string());
    if (date || !look_in_folders) return date;
  }
  return std::nullopt;
}

std::vector<std::string> dates_or_indices_in(std::string_view line) {
  std::vector<std::string> words;
  for (std::string_view word :
       split_words(line.substr(0, line.find('#')), " \t,;_:|\"'()[]\xC2\xA0")) {
    // A dash within a date is its own. A dash after one, or after a number, parts two.
    if (word.starts_with('-') && parse_date(word.substr(1))) word.remove_prefix(1);
    while (!word.empty() && word != "-") {
      const std::size_t length = parse_date(word.substr(0, 10)) && word.find('-', 10) <= 10 ? 10
                                 : parse_date(word) ? word.size()
                                                    : word.find('-', 1);
      words.emplace_back(word.substr(0, length));
      word = length < word.size() ? word.substr(length + 1) : "";
    }
  }
  return words;
}

DateTable read_date_table(const std::string& path) {
  DateTable table;
  for (const Line& line : read_stack_list(path)) {
    std::vector<std::string> words = dates_or_indices_in(line.text);
    if (words.empty()) continue;
    const bool is_heading = table.rows.empty() && !find_date(line.text) &&
                            std::isalpha(static_cast<unsigned char>(words[0][0])) != 0;
    (is_heading ? table.headings : table.rows).push_back({line.number, std::move(words)});
  }
  return table;
}

bool is_itab(const std::vector<DateTable::Row>& rows) {
  const auto is_number = [](const std::string& word) {
    return parse_count(word) && !parse_date(word);
  };
  return !rows.empty() && std::ranges::all_of(rows, [&](const DateTable::Row& row) {
    return row.words.size() == 4 && std::ranges::all_of(row.words, is_number) &&
           parse_count(row.words[3]) <= 1;
  });
}

std::vector<DateTable::Row> read_pair_list(const std::string& path, Observer& observer) {
  auto [headings, rows] = read_date_table(path);
  if (rows.empty()) return rows;
  const std::string text = read_text_file(path, most_list_bytes);
  std::vector<std::string_view> top = split(text, '\n');
  top.resize(rows[0].line - 1);
  if (headings.empty()) warn_of_heading_in_comment(path, top, observer);
  const bool has_more_columns =
      std::ranges::any_of(rows, [](const DateTable::Row& row) { return row.words.size() > 2; });
  // A title may come before or after the names of the columns. The last line to name them counts.
  std::ranges::reverse(headings);
  for (const auto& [number, words] : headings) {
    const std::vector<Role> roles = roles_in(words);
    const bool has_cells = top.at(number - 1).find_first_of(",;\t") != std::string_view::npos;
    const bool names_columns =
        roles.size() == 2 || (roles.size() > 2 && (has_more_columns || has_cells));
    if (names_columns && roles[0] == Role::reference && roles[1] == Role::secondary) break;
    if (roles.empty() || roles[0] != Role::secondary) continue;
    if (!names_columns || roles[1] != Role::reference) {
      observer.warn(
          fmt::format("{}, line {} is taken for a title, so the first column is the reference. If "
                      "it is the secondary, use the heading 'secondary reference'.",
                      path, number));
      continue;
    }
    observer.note(
        fmt::format("using the second column of {} as the reference: line {} names the secondary "
                    "first, so the columns are swapped.",
                    path, number));
    for (DateTable::Row& row : rows) {
      if (row.words.size() > 1) std::swap(row.words[0], row.words[1]);
    }
    break;
  }
  return rows;
}

}  // namespace halocorr
