#include "io/formats/npy.hpp"

#include <random>

#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

TEST(NpyHeader, ReadsWhatOtherWritersMake) {
  const NpyHeader header =
      parse_npy_header(R"({"shape":(3L,4L),"fortran_order":True,"descr":">c16"})", "a.npy");
  EXPECT_EQ(header.shape, (std::vector<Index>{3, 4}));
  EXPECT_TRUE(header.fortran_order);
  EXPECT_EQ(header.encoding.type, SampleType::complex128);
  EXPECT_TRUE(header.encoding.big_endian);
}

TEST(NpyHeader, RefusesTypesThatAreNotSamples) {
  for (const std::string descr : {"'|O'", "'<U8'", "'<f16'", "''", "[('x', '<f4'), ('y', '<f4')]",
                                  "[('r', '<i2'), ('i', '>i2')]", "[('r', '<f4', (2,))]", "[]"}) {
    const std::string text = "{'descr': " + descr + ", 'fortran_order': False, 'shape': (1, 1)}";
    EXPECT_TRUE(
        fails([&] { parse_npy_header(text, "a.npy"); }, ExitStatus::bad_input, "a.npy holds"))
        << descr;
  }
}

TEST(NpyHeader, OursReadsBackForEveryTypeAndAlignsTheSamples) {
  for (int code = 0; code <= static_cast<int>(SampleType::complex128); ++code) {
    const auto type = static_cast<SampleType>(code);
    const std::string preamble = npy_preamble({13509, 21632}, type);
    const NpyHeader header = parse_npy_header(preamble.substr(10), "a.npy");
    EXPECT_EQ(header.encoding.type, type);
    EXPECT_EQ(header.shape, (std::vector<Index>{13509, 21632}));
    EXPECT_EQ(preamble.size() % 64, 0);
  }
}

TEST(NpyHeader, DamagedTextIsReadOrRefusedByName) {
  const std::string sound =
      "{'descr': [('r', '<i2'), ('i', '<i2')], 'fortran_order': False, 'shape': (5, 7), }";
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = sound;
    text.replace(random() % text.size(), random() % 4,
                 sound.substr(random() % sound.size(), random() % 4));
    text.resize(trial % 3 == 0 ? random() % text.size() : text.size());
    try {
      EXPECT_EQ(size_of(parse_npy_header(text, "a.npy").encoding.type) % 2, 0) << text;
    } catch (const InputError& error) {
      ASSERT_TRUE(std::string_view(error.what()).starts_with("a.npy")) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 10000);
}

}  // namespace
}  // namespace halocorr::test
