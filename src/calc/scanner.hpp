#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace halocorr::calc {

/// The tokens of an expression. White space between them is passed over.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) { advance(0); }

  /// Of the next token.
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] bool at_end() const { return position_ == text_.size(); }

  // Each of these takes the next token if it is of its kind.

  bool symbol(std::string_view wanted);

  /// Empty if there is none.
  std::string_view name();

  struct Number {
    double value;
    bool imaginary;
  };
  std::optional<Number> number();

  /// Throws an `InputError` that shows the text, with a mark under `position`.
  [[noreturn]] void refuse(std::size_t position, std::string_view problem) const;

  /// Likewise for the next token, in place of which `expected` should be.
  [[noreturn]] void refuse_next(std::string_view expected) const;

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(position_); }
  void advance(std::size_t length);

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace halocorr::calc
