#pragma once

#include <vector>

#include "runtime/communicator.hpp"

namespace halocorr {

/// Collective. Each rank's plain values, in rank order.
template <typename T>
std::vector<std::vector<T>> gather_values(Communicator& ranks, const std::vector<T>& own) {
  std::vector<std::vector<T>> all;
  for (const std::string& bytes :
       ranks.all_gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(T)})) {
    std::vector<T>& values = all.emplace_back(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  }
  return all;
}

}  // namespace halocorr
