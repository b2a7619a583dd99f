#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace halocorr {

enum class ExitStatus : std::uint8_t { done = 0, failure = 1, bad_input = 2, stopped = 75 };

/// Sentences for the user that may name parameters, which each interface spells in its own way.
/// `compose` makes one.
class Message {
 public:
  using Spelling = std::function<std::string(const std::string& parameter)>;

  /// In `marked`, the name of each parameter stands between two of these.
  static constexpr char mark = '\0';

  /// The name between its marks.
  static std::string parameter(const std::string& name) { return mark + name + mark; }

  explicit Message(std::string marked) : marked_(std::move(marked)) {}

  [[nodiscard]] const std::string& marked() const { return marked_; }
  [[nodiscard]] std::string spelled(const Spelling& spelling) const;

  /// Those that the first sentence names, such as `min-valid`. Later sentences give advice.
  [[nodiscard]] std::vector<std::string> parameters_at_fault() const;

  /// With the parameters spelled as options of the command line.
  operator std::string() const;  // NOLINT(google-explicit-constructor): observers take plain text.

 private:
  std::string marked_;
};

/// Hears warnings, for code that serves more than one interface.
using Warn = std::function<void(const Message& warning)>;

/// An error for the user. Its message names the thing, the cause and the fix.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : Error(status, Message(message)) {}
  Error(ExitStatus status, const Message& message)
      : std::runtime_error(std::string(message)),
        status_(status),
        message_(std::make_shared<Message>(message)) {}

  [[nodiscard]] ExitStatus status() const { return status_; }
  [[nodiscard]] const Message& message() const { return *message_; }

 private:
  ExitStatus status_;
  std::shared_ptr<const Message> message_;  ///< Shared, so that copying an error cannot fail.
};

/// Bad usage or input: running the same command again cannot succeed.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
  explicit InputError(const Message& message) : Error(ExitStatus::bad_input, message) {}
};

/// A failure while running.
class RunError : public Error {
 public:
  explicit RunError(const std::string& message) : Error(ExitStatus::failure, message) {}
  explicit RunError(const Message& message) : Error(ExitStatus::failure, message) {}
};

/// Any exception as an `Error`. Those that are not ours count as failures while running.
Error as_error(const std::exception_ptr& exception);

/// The system's words for an `errno` value.
std::string system_message(int code);

}  // namespace halocorr
