#include "io/hdf5/chunk_index.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace halocorr::hdf5 {
namespace {

/// A dataset of 80x300 in chunks of 1x3, of which a fifth were never written.
class ChunkIndexTest : public testing::TestWithParam<H5F_libver_t> {
 protected:
  void SetUp() override {
    if (H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 12) GTEST_SKIP() << "HDF5 1.12 has no list";
    const Id access = check.own(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_libver_bounds(access.get(), GetParam(), H5F_LIBVER_LATEST));
    const Id file = check.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()));
    const Id creation = check.own(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation.get(), 2, std::array<hsize_t, 2>{1, 3}.data()));
    check(H5Pset_deflate(creation.get(), 1));
    const Id space =
        check.own(H5Screate_simple(2, std::array<hsize_t, 2>{80, 300}.data(), nullptr));
    const Id dataset = check.own(H5Dcreate2(file.get(), "x", H5T_NATIVE_UINT8, space.get(),
                                            H5P_DEFAULT, creation.get(), H5P_DEFAULT));
    std::mt19937 random(1);
    const std::array<char, 9> stored{};
    for (hsize_t i = 0; i < 8000; ++i) {
      const hsize_t chunk = i * 3001 % 8000;
      if (random() % 5 == 0) continue;
      check(H5Dwrite_chunk(dataset.get(), H5P_DEFAULT, random() % 2,
                           std::array{chunk / 100, chunk % 100 * 3}.data(), 1 + random() % 9,
                           stored.data()));
    }
  }

  void TearDown() override { std::filesystem::remove(path); }

  [[nodiscard]] Id open() const {
    return check.own(H5Dopen2(open_file(path).get(), "x", H5P_DEFAULT));
  }

  Check check = Check::writing("the test's file");
  std::string path = testing::TempDir() + "chunks-" + std::to_string(getpid()) + ".h5";
};

TEST_P(ChunkIndexTest, AgreesWithTheLibraryOrIsAbsent) {
  const Id dataset = open();
  const auto index = ChunkIndex::read(check, dataset.get(), File::open_to_read(path));
  ASSERT_EQ(index.has_value(), H5_VERSION_GE(1, 14, 0) || GetParam() != H5F_LIBVER_V110);
  for (hsize_t chunk = 0; index && chunk < 8000; chunk += 7) {
    const std::vector position{chunk / 100, chunk % 100 * 3};
    StoredChunk known{};
    check(H5Dget_chunk_info_by_coord(dataset.get(), position.data(), &known.skipped_filters,
                                     &known.address, &known.size));
    const StoredChunk* const found = index->find(position);
    ASSERT_EQ(found == nullptr, known.address == HADDR_UNDEF);
    if (found == nullptr) continue;
    EXPECT_EQ(std::tie(found->address, found->size, found->skipped_filters),
              std::tie(known.address, known.size, known.skipped_filters));
  }
}

TEST_P(ChunkIndexTest, IsAbsentIfItsNodesAreNotThoseThatTheLibrarySees) {
  if (H5_VERSION_GE(1, 14, 0) || GetParam() == H5F_LIBVER_V110)
    GTEST_SKIP() << "no nodes are read directly";
  const Id dataset = open();
  const std::string copy = path + ".copy";
  const std::string whole = File::open_to_read(path).head(Index{1} << 24);
  // The signature, the level, the count of entries, a chunk's size, and a position.
  for (const std::size_t field : {0, 5, 6, 24, 39}) {
    std::string damaged = whole;
    damaged.at(whole.rfind(std::string("TREE\1\0", 6)) + field) ^= 1;
    write_whole_file(copy, std::as_bytes(std::span(damaged)));
    EXPECT_FALSE(ChunkIndex::read(check, dataset.get(), File::open_to_read(copy))) << field;
  }
  std::filesystem::remove(copy);
}

INSTANTIATE_TEST_SUITE_P(Forms, ChunkIndexTest,
                         testing::Values(H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110));

}  // namespace
}  // namespace halocorr::hdf5
