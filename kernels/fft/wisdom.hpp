#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace halocorr {

/// Hides FFTW's wisdom from the plans that are made while it exists, and then puts it back. Even
/// FFTW_ESTIMATE reuses the plans that other code in the process has measured, and those give other
/// bits. The arguments are FFTW's functions for one precision.
template <auto Export, auto Forget, auto Import>
class WisdomAside {
 public:
  WisdomAside() : saved_(Export(), &std::free) {
    if (!saved_) throw std::bad_alloc();
    Forget();
  }
  WisdomAside(const WisdomAside&) = delete;
  WisdomAside& operator=(const WisdomAside&) = delete;
  ~WisdomAside() {
    Forget();
    // A failure costs the wisdom's owner no more than the time to measure again.
    static_cast<void>(Import(saved_.get()));
  }

 private:
  std::unique_ptr<char, void (*)(void*)> saved_;
};

}  // namespace halocorr
