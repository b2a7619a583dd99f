#pragma once

#include "src/sar/common_area.hpp"
#include "src/sar/earlier_result.hpp"

namespace halocorr {

/// Unwrapped pairs with their dates, open and on one grid.
class UnwrappedPairs {
 public:
  /// The indices of one pair's rasters.
  struct Entry {
    Pair pair;  ///< Among the `dates`, in the input's order.
    Index phase;
    std::optional<Index> component;
    std::optional<Index> coherence;
  };

  UnwrappedPairs(const std::vector<RasterSource>& inputs,
                 const std::vector<RasterSource>& coherences, const AreaChoice& choice,
                 Observer& observer);

  [[nodiscard]] const RasterSet& rasters() const { return rasters_; }
  [[nodiscard]] Shape shape() const { return rasters_.info(0).shape; }
  [[nodiscard]] const std::vector<Date>& dates() const { return dates_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::string name_of(const Entry& entry) const;

  /// One coherence for all pairs, in place of their own.
  [[nodiscard]] std::optional<Index> common_coherence() const { return common_coherence_; }
  [[nodiscard]] bool has_temporal_coherence() const { return is_temporal_; }
  [[nodiscard]] bool has_coherence() const;

  /// The first input, if it is a result.
  [[nodiscard]] const std::optional<EarlierResult>& result() const { return result_; }

  /// Each file once.
  [[nodiscard]] std::vector<std::string> files() const;

  /// Leaves out the pairs that have no valid cell, with a warning. It reads each pair until it
  /// finds one.
  void drop_void_pairs(Observer& observer);

 private:
  using DatesOfPair = std::array<Date, 2>;

  void add_result(const EarlierResult& result, Observer& observer);
  void add_raster(ReaderPointer raster, Observer& observer);
  void add_coherences(const std::vector<RasterSource>& sources, Observer& observer);
  void number_dates();
  void check_wavelengths() const;

  CommonArea area_;
  RasterSet rasters_{"All pairs must be on one grid, with the same looks."};
  std::vector<Entry> entries_;
  std::vector<DatesOfPair> pair_dates_;  ///< Of the entries, until their dates are numbered.
  std::vector<Date> dates_;
  std::optional<Index> common_coherence_;
  bool is_temporal_ = false;
  std::optional<EarlierResult> result_;
};

/// Describes the first gap that the pairs leave between their dates, if there is one.
std::optional<std::string> find_gap(const std::vector<Pair>& pairs, const std::vector<Date>& dates);

}  // namespace halocorr
