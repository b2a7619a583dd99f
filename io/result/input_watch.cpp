#include "io/result/input_watch.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "io/files/file.hpp"
#include "io/result/input_stamps.hpp"

namespace halocorr {
namespace {

using Status = struct stat;

std::uint32_t whole_crc(const std::string& path) {
  const File file = File::open_to_read(path);
  const Range all{0, file.size()};
  std::vector<std::byte> buffer(Index{4} << 20);
  std::uint32_t crc = 0;
  for (Index i = 0; i < ceil_div(all.end, std::ssize(buffer)); ++i) {
    const Range piece = all.piece(i, std::ssize(buffer));
    file.read_at(piece.begin, std::span(buffer).first(piece.size()));
    crc = crc_of(std::span(buffer).first(piece.size()), crc);
  }
  return crc;
}

/// The same on all nodes for one file, and different for a copy, even one that kept its times.
std::string fingerprint_of(const FileState& state) {
  return fmt::format("{} {}.{}", state.stamp(), state.status.st_ctim.tv_sec,
                     state.status.st_ctim.tv_nsec);
}

/// Collective. Files with different fingerprints may be copies, so then all their bytes decide.
void check_same_contents(Communicator& ranks, const std::string& path) {
  const auto state = state_of(path);
  const std::string sampled =
      state ? fmt::format("{} {}", state->status.st_size, state->sampled_crc) : path;
  bool same = ranks.broadcast(sampled) == sampled;
  if (!ranks.any(!same) && state) {
    // Each copy is read by the first rank that has it.
    const std::vector<std::string> all = ranks.all_gather(fingerprint_of(*state));
    const bool reads = std::ranges::find(all, all[ranks.rank()]) - all.begin() == ranks.rank();
    const std::string crc = reads ? std::to_string(whole_crc(state->file)) : "";
    same = ranks.broadcast(crc) == crc || !reads;
  }
  const std::string own = state ? state->stamp() : path;
  const std::string roots = ranks.broadcast(own);
  if (same) return;
  throw InputError(fmt::format(
      "the ranks see different files under the name {}: the first rank's has {}, and another's {}. "
      "Give every node the same inputs.",
      path, roots, own == roots ? "has other bytes outside that sample" : own));
}

bool is_untouched(const FileState& earlier, const File& file) {
  const auto same = [](timespec a, timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
  };
  const Status& then = earlier.status;
  const Status now = file.status();
  const auto has_its_samples = [&] {
    return sampled_crc(file, then.st_size) == earlier.sampled_crc;
  };
  if (now.st_size > then.st_size) return now.st_ino == then.st_ino && has_its_samples();
  if (now.st_size < then.st_size || !same(then.st_mtim, now.st_mtim)) return false;
  // A writer can put the time of modification back, but not that of the last change of status.
  // Other things change that too, and they show in the other fields.
  const bool status_explained = then.st_ino != now.st_ino || then.st_mode != now.st_mode ||
                                then.st_nlink != now.st_nlink || then.st_uid != now.st_uid ||
                                then.st_gid != now.st_gid;
  return status_explained ? has_its_samples() : same(then.st_ctim, now.st_ctim);
}

}  // namespace

InputWatch::InputWatch(Communicator& ranks, std::vector<std::string> files) {
  // Merely viewing a raster leaves these beside it.
  std::erase_if(files, [](const std::string& file) {
    return file.ends_with(".aux.xml") || file.ends_with(".ovr");
  });
  const std::vector<std::string> roots_files = ranks.broadcast_list(files);
  if (roots_files.size() != files.size()) {
    const auto [own, roots] = std::ranges::mismatch(files, roots_files);
    throw InputError(fmt::format(
        "the ranks read different files: not all of them see {}. Give every node the same inputs.",
        files.size() > roots_files.size() ? *own : *roots));
  }
  if (files.empty()) return;

  std::map<std::string, std::optional<FileState>> known;
  std::vector<std::string> stamps;
  std::vector<std::string> fingerprints;
  for (const std::string& path : files) {
    const auto [entry, is_new] = known.try_emplace(path);
    std::optional<FileState>& state = entry->second;
    if (is_new) state = state_of(path);
    if (is_new && state) seen_.push_back(*state);
    stamps.push_back(state ? state->stamp() : path);
    fingerprints.push_back(state ? fingerprint_of(*state) : path);
  }
  const std::vector<std::string> roots = ranks.broadcast_list(fingerprints);
  std::vector<Index> differing(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) differing[i] = fingerprints[i] == roots[i] ? 0 : 1;
  ranks.add_up(differing);
  std::set<std::string> compared;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (differing[i] > 0 && compared.insert(roots_files[i]).second)
      check_same_contents(ranks, files[i]);
  }
  attributes_ = {{"input_files", files}, {"input_stamps", ranks.broadcast_list(stamps)}};
}

void InputWatch::check_unchanged() const {
  for (const FileState& earlier : seen_) {
    const std::string& path = earlier.file;
    // A file that has been moved away is still read through its open descriptor.
    if (Status unused{}; stat(path.c_str(), &unused) != 0) continue;
    // Opening it makes an NFS client ask the server.
    if (is_untouched(earlier, File::open_to_read(path))) continue;
    throw RunError(
        fmt::format("the input {} was changed during the run, so the result could mix two versions "
                    "of it. Run again.",
                    path));
  }
}

}  // namespace halocorr
