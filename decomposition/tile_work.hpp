#pragma once

#include <optional>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/exact.hpp"
#include "runtime/observer.hpp"
#include "runtime/stream.hpp"
#include "runtime/thread_pool.hpp"

namespace halocorr {

/// The sizes of a tile's buffers in bytes. Any of them may be 0.
struct Footprint {
  std::vector<Index> inputs;   ///< Read, then uploaded.
  std::vector<Index> outputs;  ///< Downloaded, then written.
  Index scratch = 0;           ///< On the device that computes.
};

/// A run of whole units, and its buffers in the memory of the stage that is looking at it.
struct Tile {
  Range units;
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  Bytes scratch;
  ConstBytes constants;

  /// The units of the tile before, if the input that the two share is kept and need not be read.
  std::optional<Range> follows;
};

/// A stretch of one of a tile's inputs.
struct InputPiece {
  std::size_t input;
  Range bytes;
  std::function<void(Bytes)> read;  ///< Into any memory of that size, on any thread.
};

/// What the planner should know of a kind of work.
struct TileTraits {
  Index halo_units = 0;              ///< How many units' input a tile needs besides its own.
  Index units_decoded_together = 1;  ///< As a row of a file's chunks is.
  bool reads_plainly = false;        ///< Whether reading only copies bytes.
  Index least_piece_bytes = 0;       ///< Above 0 if the work implements `pieces`.
  bool keeps_halos = false;          ///< Whether the work implements `shared_input`.
  bool is_uneven = false;            ///< Whether some stretches of units cost far less than others.
  Index tile_multiple = 1;           ///< Tiles of a multiple of so many units waste the least.
  double operations_per_unit = 0;    ///< A rough count, by which tiles are kept short in time.
};

/// How much of a tile's input has come. The next tile starts where `units` ends.
struct Arrival {
  Range units;
  bool is_last = false;
};

/// What a command gives the pipeline. Its work is cut into *units*, such as rows of a result, that
/// depend on the parameters alone, and what it computes for a unit must not depend on the tile.
///
/// `read` and `retire` are called on the pipeline's own thread, in the order of the tiles, and may
/// call MPI and HDF5. The others are called on any thread, for several tiles at once.
class TileWork {
 public:
  virtual ~TileWork() = default;

  [[nodiscard]] virtual TileTraits traits() const { return {}; }

  /// How much work the user would call these units, for progress and the report.
  [[nodiscard]] virtual Index amount(Range units) const { return units.size(); }

  /// Enough for any tile of `units`, halo included.
  [[nodiscard]] virtual Footprint footprint(Device device, Index units) const = 0;

  /// Host memory that every tile's kernels read. It goes to the device once, as a stage starts.
  [[nodiscard]] virtual ConstBytes constants() const { return {}; }

  /// For each input, the bytes of the `earlier` tile's buffer with which the next tile's begins.
  [[nodiscard]] virtual std::vector<Range> shared_input(Range /*earlier*/, Range /*units*/) const {
    return {};
  }

  /// Host memory that the work allocates for itself, with `units` in flight on `threads`.
  [[nodiscard]] virtual Index own_bytes(Device /*device*/, Index /*units*/, int /*threads*/) const {
    return 0;
  }

  /// Called when memory is short, to give up whatever only makes the work faster.
  virtual void economise(Observer& /*observer*/) {}

  /// Jobs that fill the tile's inputs.
  virtual Jobs read(const Tile& /*tile*/) { return {}; }

  /// What `read` would read, in pieces of at most `most_bytes`. A GPU may be fed with these
  /// instead. The tile then has no inputs on the host, and `fill_if_void` is not called.
  [[nodiscard]] virtual std::vector<InputPiece> pieces(const Tile& /*tile*/,
                                                       Index /*most_bytes*/) const {
    return {};
  }

  /// For input of unknown length, after the jobs of `read`, which must not wait long for more.
  /// Called for one tile at a time.
  virtual Arrival arrived(const Tile& tile) { return {tile.units}; }

  /// If the tile's inputs hold nothing to compute with, fills its outputs on the host and returns
  /// true. Only the inputs that were read are there, not those that are kept.
  [[nodiscard]] virtual bool fill_if_void(const Tile& /*tile*/) const { return false; }

  virtual void compute(const Stream& stream, const Tile& tile) const = 0;

  virtual void write(const Tile& /*tile*/) const {}

  /// The last look at a tile's outputs: the place to add them to accumulators.
  virtual void retire(const Tile& /*tile*/) {}

  /// Between tiles, on the pipeline's thread. Writes whatever is held back of the retired tiles,
  /// and returns their accumulators.
  virtual std::vector<Int128> checkpoint() { return {}; }

  /// After the last tile. Adds what `checkpoint` returned in an earlier attempt.
  virtual void restore(std::span<const Int128> /*sums*/) {}
};

}  // namespace halocorr
