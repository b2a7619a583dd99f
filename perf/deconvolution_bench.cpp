// deconvolution_bench CUBE.bin PLANES SIDE RESIDUAL.bin FIRST LAST: times both steps on a float32
// cube that is on the GPU, with wavelengths from FIRST to LAST, and writes the residual.

#include <fstream>

#include "kernels/deconvolution/deconvolution.hpp"
#include "perf/bench_main.hpp"
#include "perf/gpu_timing.hpp"
#include "runtime/transfer.hpp"

namespace halocorr::perf {
namespace {

float* floats(const Buffer& buffer) { return reinterpret_cast<float*>(buffer.data()); }

nlohmann::json measure(const std::vector<std::string>& words) {
  const Index planes = std::stol(words.at(1));
  const Index side = std::stol(words.at(2));
  DeconvolutionParameters parameters{{side, side}, {}, middle_of(side), middle_of(side)};
  for (Index i = 0; i < planes; ++i) {
    const double along = static_cast<double>(i) / static_cast<double>(planes - 1);
    parameters.wavelengths.push_back(
        std::lerp(std::stod(words.at(4)), std::stod(words.at(5)), along));
  }
  const Deconvolver deconvolver(parameters);

  std::vector<char> host(planes * side * side * sizeof(float));
  if (!std::ifstream(words.at(0), std::ios::binary).read(host.data(), std::ssize(host)))
    throw std::runtime_error("cannot read " + words[0]);
  const gpu::Description card = gpu::open(0);
  const Stream stream = Stream::on_gpu();
  const Range grid_rows{0, deconvolver.grid().rows};
  const Buffer cube = upload(stream, std::as_bytes(std::span(host)));
  const Buffer residual(Memory::gpu, std::ssize(host));
  const Buffer collapsed(Memory::gpu, side * side * Index{sizeof(float)});
  const Buffer holes(Memory::gpu, sizeof(int));
  const Buffer fits(Memory::gpu,
                    grid_rows.size() * deconvolver.fit_row_size() * Index{sizeof(float)});
  const Buffer scratch(Memory::gpu,
                       std::max(deconvolver.scratch_bytes(Deconvolver::Step::fit, grid_rows.size()),
                                deconvolver.scratch_bytes(Deconvolver::Step::subtract, side)));

  const RasterView stored{cube.data(), {planes * side, side}, {SampleType::float32}};
  const double ms = median_ms(stream, 11, [&] {
    deconvolver.fit(stream, stored, grid_rows, nullptr, floats(fits),
                    reinterpret_cast<int*>(holes.data()), scratch.bytes());
    deconvolver.subtract(
        stream, stored, floats(fits),
        {.rows = {0, side}, .residual = floats(residual), .collapsed = floats(collapsed)},
        scratch.bytes());
  });
  host = download<char>(stream, residual);
  if (!std::ofstream(words.at(3), std::ios::binary).write(host.data(), std::ssize(host)).flush())
    throw std::runtime_error("cannot write " + words[3]);
  return {{"gpu", card.name}, {"halocorr_ms", ms}};
}

}  // namespace
}  // namespace halocorr::perf

int main(int argc, char** argv) {
  return halocorr::perf::print_figures(argc, argv, halocorr::perf::measure);
}
