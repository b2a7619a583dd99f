#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "runtime/error.hpp"

namespace halocorr::test {

/// Whether `action` throws an `Error` with that status and with `words` in its message.
inline testing::AssertionResult fails(const std::function<void()>& action, ExitStatus status,
                                      std::string_view words) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == status &&
        std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "status " << static_cast<int>(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace halocorr::test
