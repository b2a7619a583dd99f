#include "src/match/hit_store.hpp"

namespace halocorr {

HitStore::HitStore(Metric metric, Selection selection, Index objects)
    : keeps_all_(selection.threshold && !selection.first),
      shortlists_(metric, selection.threshold, selection.threshold ? 1 : selection.best, objects) {}

Index HitStore::working_bytes(Index positions) const {
  // A list grows by half before it is shortened, and a vector may have room for twice as many.
  const Index listed = shortlists_.objects() * std::min(shortlists_.length(), positions);
  return 3 * listed * Index{sizeof(Hit)} + HitSpool::held_bytes;
}

std::optional<Wish> HitStore::wish(Index object, Index row) const {
  const std::lock_guard lock(mutex_);
  return shortlists_.wish(object, row);
}

void HitStore::take(Index object, std::span<const Hit> hits) {
  const std::lock_guard lock(mutex_);
  if (keeps_all_) return spool_.add(object, hits);
  shortlists_.take(object, hits);
}

void HitStore::visit_shortlists(const HitVisitor& visit) const {
  for (Index object = 0; object < shortlists_.objects(); ++object) {
    const std::span hits = shortlists_.hits(object);
    for (Index start = 0; start < std::ssize(hits); start += hits_at_once)
      visit(object, hits.subspan(start, std::min(hits_at_once, std::ssize(hits) - start)));
  }
}

void HitStore::checkpoint(const Ranges& rows, std::vector<Int128>& sums) {
  const std::lock_guard lock(mutex_);
  if (keeps_all_) return spool_.checkpoint(rows, sums);
  for (Index object = 0; object < shortlists_.objects(); ++object) {
    std::vector<Hit> kept;
    std::ranges::copy_if(shortlists_.hits(object), std::back_inserter(kept),
                         [&](const Hit& hit) { return covers(rows, hit.row); });
    append_bytes(sums, std::as_bytes(std::span(kept)));
  }
}

void HitStore::restore(std::span<const Int128> sums) {
  if (keeps_all_) return spool_.restore(sums);
  for (Index object = 0; object < shortlists_.objects(); ++object)
    take(object, take_values<Hit>(sums));
}

Index HitStore::combine(Communicator& ranks) {
  Index count = 0;
  if (keeps_all_) {
    count = spool_.size();
    ranks.add_up({&count, 1});
    return count;
  }
  if (ranks.size() > 1) {
    visit_shortlists([&](Index object, std::span<const Hit> hits) { spool_.add(object, hits); });
    shortlists_.clear();
    spool_.replay(ranks, [&](Index object, std::span<const Hit> hits) { take(object, hits); });
  }
  shortlists_.finish();
  for (Index object = 0; object < shortlists_.objects(); ++object)
    count += std::ssize(shortlists_.hits(object));
  return count;
}

void HitStore::replay(Communicator& ranks, const HitVisitor& visit) const {
  if (keeps_all_) return spool_.replay(ranks, visit);
  visit_shortlists(visit);
}

}  // namespace halocorr
