#include "runtime/text.hpp"

#include <random>

#include "runtime/option_values.hpp"
#include "tests/support/errors.hpp"

namespace halocorr::test {
namespace {

TEST(Text, ShapesAllowCapitalsAndSpaces) {
  EXPECT_EQ(parse_shape("looks", "3x9"), (Shape{3, 9}));
  EXPECT_EQ(parse_shape("looks", " 3 X 9 "), (Shape{3, 9}));
}

TEST(Text, BadShapeNamesTheOption) {
  for (const char* text :
       {"", "5", "5x", "x5", "1x2x3", "-1x5", "2.5x5", "99999999999999999999x1"}) {
    EXPECT_TRUE(fails([&] { parse_shape("looks", text); }, ExitStatus::bad_input, "--looks"))
        << text;
  }
}

TEST(Text, BoxEndsMayBeLeftOut) {
  EXPECT_EQ(parse_box("region", "1:2, 3:4"), (Box{{1, 2}, {3, 4}}));
  EXPECT_EQ(parse_box("region", ":2,3:"), (Box{{0, 2}, {3, open_end}}));
  EXPECT_THROW(parse_box("region", "1:2"), InputError);
  EXPECT_THROW(parse_box("region", "1,2"), InputError);
}

TEST(Text, SizesAreBinaryUnlessTheUnitIsDecimal) {
  EXPECT_EQ(parse_bytes("memory", "64MiB"), 67108864);
  EXPECT_EQ(parse_bytes("memory", "2G"), 2147483648);
  EXPECT_EQ(parse_bytes("memory", "1.5 kib"), 1536);
  EXPECT_EQ(parse_bytes("memory", "500MB"), 500000000);
  EXPECT_EQ(parse_bytes("memory", "4096"), 4096);
  for (const char* text : {"", "M", "0", "-1G", "1X", "1Gigs", "nan", "inf", "1e30T"}) {
    EXPECT_THROW(parse_bytes("memory", text), InputError) << text;
  }
}

TEST(Text, PrintedSizeIsEnoughWhenGivenBack) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 10000; ++i) {
    const auto bytes = static_cast<Index>(random() >> (20 + i % 43)) + 1;
    const Index again = parse_bytes("memory", format_bytes(bytes));
    ASSERT_GE(again, bytes);
    ASSERT_LE(again, bytes + bytes / 9);
  }
}

TEST(Text, SizeThatFallsShortNeverReadsAsTheOneNeeded) {
  EXPECT_EQ(format_bytes_below(1500000, 1570000), "1500000B");
  EXPECT_EQ(format_bytes_below(1500000, 1580000), "1.5MiB");
}

TEST(Text, PrintableKeepsAccentsAndEscapesTheRest) {
  EXPECT_EQ(printable("Zürich 東京 🛰"), "Zürich 東京 🛰");
  EXPECT_EQ(printable("a\nb\xFC"), "a\\x0ab\\xfc");
  EXPECT_EQ(printable("\xED\xA0\x80\xC3"), "\\xed\\xa0\\x80\\xc3");
}

TEST(Text, DurationsAreSecondsOrAsSlurmWritesThem) {
  EXPECT_EQ(parse_duration("", " 1.5 "), 1.5);
  EXPECT_EQ(parse_duration("", "90:05"), 5405);
  EXPECT_EQ(parse_duration("", "100:02:03"), 360123);
  EXPECT_EQ(parse_duration("", "2-01:00:00"), 176400);
  for (const char* text : {"", "-1", "1:60", "1:2:3:4", "1-2", "1-2:30", "-1:00:00", "1::2", "inf"})
    EXPECT_THROW(parse_duration("time-limit", text), InputError) << text;
}

}  // namespace
}  // namespace halocorr::test
