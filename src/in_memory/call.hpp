#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/error.hpp"
#include "src/in_memory/band.hpp"

namespace halocorr::in_memory {

/// The rows of a kernel's work. They may also be whole planes, or units of a record.
struct Bands {
  Index rows;
  Index halo = 0;      ///< The rows that two neighbouring bands both read.
  Index multiple = 1;  ///< Every band starts at a multiple of this.
  Index most = std::numeric_limits<Index>::max();  ///< Rows in a band.
};

/// Takes from the band all that some rows need, and returns the function that computes them. It is
/// also called to count memory, and then that function is dropped.
using BandWork = std::function<std::function<void()>(Range rows, Band& band)>;

/// One computation on arrays in memory: its stream, its working memory and its results. A derived
/// class can supply the memory, and hear the warnings.
class Call {
 public:
  using Block = std::shared_ptr<std::byte>;

  /// `workers` rearrange host arrays on their way to a GPU. `memory` caps the working memory of a
  /// band, and `results` is the device in whose memory the results are left.
  Call(const Stream& stream, ThreadPool& workers, std::optional<Index> memory = {},
       Device results = Device::cpu)
      : stream_(stream), workers_(workers), memory_(memory), results_device_(results) {}
  virtual ~Call() = default;

  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] std::optional<Index> memory() const { return memory_; }

  /// Cuts the rows into bands that fit the memory, and computes them in order. A GPU may still be
  /// working on the last one when this returns.
  void for_each_band(const Bands& bands, const BandWork& work);

  /// For work of several passes under a cap on memory. It runs `passes` with a `for_each_band` that
  /// only counts, so that a refusal comes at once and gives a size that suits them all.
  void rehearse(const std::function<void()>& passes);

  /// Room for a result of two or more dimensions.
  Planes add_result(const std::string& name, SampleType type, const std::vector<Index>& shape);

  /// A result that was computed on the host.
  void add_result(const std::string& name, SampleType type, const std::vector<Index>& shape,
                  ConstBytes values);

  /// The bytes of a result, unless a derived class has supplied its memory.
  [[nodiscard]] ConstBytes result(const std::string& name) const {
    return results_.at(name).bytes();
  }

  /// Uninitialised memory that the work in the stream may use until the block is dropped.
  virtual Block allocate(Device device, Index bytes);

  /// The same, for a plane that one pass leaves to the next. It is on the device of the results.
  std::pair<Block, Planes> allocate_plane(Index rows, Index row_bytes);

  /// A copy on the stream's device.
  Block upload(ConstBytes bytes);

  /// The samples of an array, in host memory and without padding. It waits for the stream.
  std::vector<std::byte> download(const Array& array);

  /// Something that is allowed, and probably not what the user wants.
  virtual void warn(const Message& /*message*/) {}

 protected:
  virtual std::byte* room_for_result(const std::string& name, SampleType type,
                                     const std::vector<Index>& shape);

  /// What `allocate` can still give on a GPU, if that is known.
  [[nodiscard]] virtual std::optional<Index> free_gpu_bytes() const;

 private:
  [[nodiscard]] Index bytes_for(Range rows, const BandWork& work) const;
  [[nodiscard]] Index bytes_in_middle(const Bands& bands, Index multiples,
                                      const BandWork& work) const;
  void require_memory(Index bytes) const;
  [[nodiscard]] Index rows_in_band(const Bands& bands, const BandWork& work) const;

  const Stream& stream_;
  ThreadPool& workers_;
  std::optional<Index> memory_;
  Device results_device_;
  std::optional<Index> rehearsed_bytes_;  ///< Present during `rehearse`.
  Block scratch_;
  Index scratch_bytes_ = 0;
  std::map<std::string, Buffer> results_;
};

}  // namespace halocorr::in_memory
