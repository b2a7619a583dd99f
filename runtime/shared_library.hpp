#pragma once

#include <string>

namespace halocorr {

/// A library that is loaded only when it is needed, and then stays. Linking cuFFT and NCCL would
/// slow down every start, and keep the program off machines that lack them.
class SharedLibrary {
 public:
  /// Looks where the system does, then in `fallback_folder`. Throws a `RunError` if it is absent.
  SharedLibrary(const std::string& file, const std::string& fallback_folder);

  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string file_;
  void* handle_;
};

/// Declares a member that points to the function `name` of the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration cannot have them.
#define HALOCORR_LOADED(name) decltype(::name)* name = library.find<decltype(::name)>(#name)

}  // namespace halocorr
