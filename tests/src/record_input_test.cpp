#include "src/correlate/record_input.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "io/formats/npy.hpp"

namespace halocorr::test {
namespace {

class RecordPieces : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Returns the path of a file of int16, in which no value is like another of any file.
  std::string save(Index count, const std::string& header = "") {
    std::vector<std::int16_t> values(count);
    std::iota(values.begin(), values.end(), next_value_);
    next_value_ = static_cast<std::int16_t>(next_value_ + count);
    const std::string path = folder_ + std::to_string(next_value_);
    std::ofstream(path, std::ios::binary)
        << header << std::string_view(reinterpret_cast<const char*>(values.data()), 2 * count);
    return path;
  }

  std::string save_in_rows(Index samples) {
    return save(2 * samples, npy_preamble({2, samples}, SampleType::int16));
  }

 private:
  std::string folder_ = testing::TempDir() + "records-" + std::to_string(getpid()) + "/";
  std::int16_t next_value_ = 1;
};

using Buffers = std::vector<std::vector<std::byte>>;

Buffers zeros_for(const RecordInput& input, Range samples) {
  Buffers buffers;
  for (const Index size : input.buffer_bytes(samples.size())) buffers.emplace_back(size);
  return buffers;
}

TEST_F(RecordPieces, TogetherAreWhatAWholeReadGives) {
  const std::vector<RecordChoice> choices{
      {.names = {save(2000)}},
      {.names = {save(3000)}, .options = {.channels = 3}, .start = 7},
      {.names = {save(1000)}, .options = {.type = SampleType::int8}},
      {.names = {save(1000), save(1000)}, .options = {.channels = 1}},
      {.names = {save_in_rows(1000)}, .start = 7},
      {.names = {save(701), save(1299)}, .join = true},
      {.names = {save_in_rows(300), save_in_rows(700)}, .join = true}};
  constexpr Range samples{11, 990};
  Observer observer;
  for (const RecordChoice& choice : choices) {
    const std::unique_ptr<RecordInput> input = open_record_files(choice, observer);
    ASSERT_TRUE(input->reads_in_pieces()) << choice.names[0];
    Buffers whole = zeros_for(*input, samples);
    for (const Job& job : input->read(samples, {whole.begin(), whole.end()})) job();
    for (const Index most_bytes : {2, 5, 999, 2000, 9999}) {
      Buffers joined = zeros_for(*input, samples);
      for (const InputPiece& piece : input->pieces(samples, most_bytes)) {
        ASSERT_LE(piece.bytes.size(), most_bytes);
        piece.read(Bytes(joined.at(piece.input)).subspan(piece.bytes.begin, piece.bytes.size()));
      }
      EXPECT_EQ(joined, whole) << choice.names[0] << " in pieces of " << most_bytes;
    }
  }
}

TEST_F(RecordPieces, AreNotOfferedForPlanarCaptures) {
  const RecordChoice choice{.names = {save(2000)},
                            .options = {.capture_samples = 100, .layout = CaptureLayout::planar}};
  Observer observer;
  EXPECT_FALSE(open_record_files(choice, observer)->reads_in_pieces());
}

}  // namespace
}  // namespace halocorr::test
