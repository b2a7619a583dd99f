#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>

namespace halocorr {

enum class ExitStatus : std::uint8_t { done = 0, failure = 1, bad_input = 2, stopped = 75 };

/// An error for the user. Its message names the thing, the cause and the mend.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Bad usage or input: running the same command again cannot succeed.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
};

/// A failure while running.
class RunError : public Error {
 public:
  explicit RunError(const std::string& message) : Error(ExitStatus::failure, message) {}
};

/// Any exception as an `Error`. Those that are not ours count as failures while running.
Error as_error(const std::exception_ptr& exception);

/// The system's words for an `errno` value.
std::string system_message(int code);

}  // namespace halocorr
