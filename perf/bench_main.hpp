#pragma once

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace halocorr::perf {

/// The `main` of a benchmark: prints what `measure` makes of the arguments, or its error.
inline int print_figures(int argc, char** argv,
                         nlohmann::json (*measure)(const std::vector<std::string>&)) noexcept {
  try {
    std::cout << measure({argv + 1, argv + argc}).dump() << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace halocorr::perf
