#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "runtime/error.hpp"

namespace halocorr {

/// As `fmt::format`, where the pattern has the names of parameters between backquotes. Backquotes
/// in the values, which may be a user's text, mean nothing.
template <typename... Values>
Message compose(fmt::format_string<const Values&...> pattern, const Values&... values) {
#if FMT_VERSION >= 100000
  const fmt::string_view view = pattern.get();
#else
  const fmt::string_view view = pattern;
#endif
  std::string marked(view.data(), view.size());
  std::ranges::replace(marked, '`', Message::mark);
  return Message(fmt::vformat(marked, fmt::make_format_args(values...)));
}

}  // namespace halocorr
