#include "src/sar/stack_pairs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/files/paths.hpp"
#include "io/text/stack_lists.hpp"
#include "runtime/compose.hpp"
#include "runtime/error.hpp"
#include "runtime/option_values.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

class PairChooser {
 public:
  PairChooser(Index images, const std::vector<Date>& dates, std::optional<double> max_days)
      : images_(images), dates_(dates), max_days_(max_days) {}

  void add_sequential(Index reach) {
    for (Index first = 0; first < images_; ++first) {
      for (Index second = first + 1; second < images_ && second - first <= reach; ++second)
        add({first, second});
    }
  }

  void add_from_reference(const std::string& word) {
    const Index reference = index_of(word, compose("`pairs` reference").marked());
    for (Index other = 0; other < images_; ++other) {
      if (other != reference) add({reference, other});
    }
  }

  void add_from_file(const std::string& path, const std::vector<Index>& listed,
                     Observer& observer) {
    std::vector<DateTable::Row> rows = read_pair_list(path, observer);
    if (is_itab(rows)) {
      observer.note(fmt::format(
          "using the pairs of {} as those of GAMMA's itab, which counts the images from 1.", path));
      rows = from_itab(path, rows, listed);
    }
    std::map<Pair, Index> lines;
    for (const auto& [number, words] : rows) {
      const std::string place = fmt::format("{}, line {}", path, number);
      // A baseline may follow two dates. More columns of indices are a table of another kind.
      const bool annotated =
          words.size() > 2 && parse_date(words[0]) && parse_date(words[1]) && !parse_date(words[2]);
      if (words.size() != 2 && !annotated) {
        throw InputError(fmt::format(
            "{}: '{}' is not a pair. Give two dates or indices a line, such as 20180813 20180819.",
            place, printable(fmt::format("{}", fmt::join(words, " ")).substr(0, 100))));
      }
      const Pair pair{index_of(words[0], place), index_of(words[1], place)};
      if (pair.reference == pair.secondary) {
        throw InputError(
            fmt::format("{}: {} is paired with itself. Remove the line.", place, words[0]));
      }
      if (const auto [earlier, is_new] = lines.emplace(pair, number); !is_new) {
        throw InputError(
            fmt::format("{}: the pair is already on line {}. Remove one.", place, earlier->second));
      }
      add(pair);
    }
    if (lines.empty())
      throw InputError(path + " lists no pairs. Give two dates or indices a line.");
  }

  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  /// An itab with one reference pairs that with itself too. Such a line is passed over.
  [[nodiscard]] std::vector<DateTable::Row> from_itab(const std::string& path,
                                                      const std::vector<DateTable::Row>& rows,
                                                      const std::vector<Index>& listed) const {
    std::vector<DateTable::Row> used;
    for (const auto& [line, words] : rows) {
      if (parse_count(words[3]) == 0) continue;
      DateTable::Row pair{line};
      for (const std::string& word : {words[0], words[1]}) {
        const Index number = parse_count(word).value_or(0);
        if (number < 1 || number > images_) {
          throw InputError(fmt::format(
              "{}, line {}: there is no image {}. An itab counts the images from 1 to {}.", path,
              line, word, images_));
        }
        pair.words.push_back(std::to_string(listed.empty() ? number - 1 : listed.at(number - 1)));
      }
      if (pair.words[0] != pair.words[1]) used.push_back(pair);
    }
    return used;
  }

  void add(Pair pair) {
    if (max_days_) {
      const auto days = std::chrono::abs(dates_.at(pair.secondary) - dates_.at(pair.reference));
      if (static_cast<double>(days.count()) > *max_days_) return;
    }
    if (std::ssize(pairs_) == max_pairs) {
      throw InputError(compose("`pairs` gives more than {} pairs. Choose fewer.", max_pairs));
    }
    pairs_.push_back(pair);
  }

  [[nodiscard]] Index index_of(const std::string& word, const std::string& place) const {
    if (const auto date = parse_date(word)) {
      const auto found = std::ranges::find(dates_, *date);
      if (found != dates_.end()) return found - dates_.begin();
      if (dates_.empty()) {
        throw InputError(
            compose("{}: {} is a date, but not every input has one. Give `dates`, or indices.",
                    place, word));
      }
      throw InputError(
          fmt::format("{}: the date {} is not in the stack, whose {} dates run from {} to {}. Add "
                      "its image, or leave it out.",
                      place, to_string(*date), dates_.size(), to_string(dates_.front()),
                      to_string(dates_.back())));
    }
    const auto index = parse_count(word);
    if (index && *index < images_) return *index;
    throw InputError(fmt::format(
        "{}: '{}' is neither a date nor an index in the stack. Give YYYYMMDD, or 0 to {}.", place,
        printable(word.substr(0, 100)), images_ - 1));
  }

  Index images_;
  const std::vector<Date>& dates_;
  std::optional<double> max_days_;
  std::vector<Pair> pairs_;
};

std::string kind_of(const std::string& rule) { return lower_case(split(rule, ':')[0]); }

}  // namespace

bool names_pair_file(const std::string& rule) {
  const std::string kind = kind_of(rule);
  return kind != "all" && kind != "sequential" && kind != "reference";
}

std::vector<Pair> choose_pairs(const std::string& rule, Index images,
                               const std::vector<Date>& dates, std::optional<double> max_days,
                               Observer& observer, const std::vector<Index>& listed) {
  if (max_days && dates.empty()) {
    throw InputError(
        compose("`max-days` needs the date of every input, and not all have one. Give `dates`."));
  }
  PairChooser chooser(images, dates, max_days);
  const std::string kind = kind_of(rule);
  const auto parts = split(rule, ':');
  const Index reach = parts.size() == 1 ? 1 : parse_count(parts[1]).value_or(0);
  if (kind == "all" && parts.size() == 1) {
    chooser.add_sequential(images);
  } else if (kind == "sequential" && parts.size() <= 2 && reach > 0) {
    chooser.add_sequential(reach);
  } else if (kind == "reference" && parts.size() == 2) {
    chooser.add_from_reference(std::string(parts[1]));
  } else if (names_pair_file(rule) && is_present(rule)) {
    chooser.add_from_file(rule, listed, observer);
  } else {
    refuse_value("pairs", rule, "sequential:N, reference:K, all, or a file that exists");
  }
  if (chooser.pairs().empty()) {
    throw InputError(
        compose("`max-days` {} leaves no pairs. Allow more days.", max_days.value_or(0)));
  }
  return chooser.pairs();
}

}  // namespace halocorr
