// Matching and correlation in memory, checked against what the inputs were made to hold.

#include <cstring>
#include <iostream>
#include <random>

#include "runtime/thread_pool.hpp"
#include "src/in_memory/correlate.hpp"
#include "src/in_memory/match.hpp"

namespace {

using namespace halocorr;
using in_memory::Array;

void print_best_hit(in_memory::Call& call) {
  std::vector<float> values(std::size_t{60} * 80);
  std::ranges::generate(values,
                        [random = std::minstd_rand()]() mutable { return float(random()); });
  const auto at = [&](Index row, Index col) {
    return reinterpret_cast<const std::byte*>(&values[row * 80 + col]);
  };
  const RasterView picture{at(0, 0), {60, 80}, {SampleType::float32}};
  const RasterView ship{at(20, 30), {8, 9}, {SampleType::float32}, 80 - 9};
  const auto hits =
      in_memory::find_objects(call, Array::of(picture, Device::cpu), {Array::of(ship, Device::cpu)},
                              {.metric = Metric::zncc, .best = 5, .maps = true});
  std::cout << "hit at " << hits[0][0].row << "," << hits[0][0].col << " among "
            << call.result("score/0").size() / sizeof(float) << '\n';
}

/// With a period of 1, every segment has a = 3 - 1 and b = 10 - 17.
void print_cross(in_memory::Call& call) {
  const std::vector<std::int16_t> samples{3, 1, 3, 1, 10, 17, 10, 17};
  const auto channel = [&](Index first) {
    return Array::of(
        {reinterpret_cast<const std::byte*>(&samples[first]), {4, 1}, {SampleType::int16}},
        Device::cpu);
  };
  in_memory::correlate(call, channel(0), channel(4), {.cuts = {.period = 1}});
  double cross = 0;
  std::memcpy(&cross, call.result("cross").data(), sizeof cross);
  std::cout << "cross " << cross << '\n';
}

}  // namespace

int main() {
  try {
    ThreadPool pool(2);
    const Stream stream(pool);
    in_memory::Call call(stream, pool);
    print_best_hit(call);
    print_cross(call);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
