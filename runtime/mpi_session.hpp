#pragma once

#include <optional>

#include "runtime/error.hpp"

namespace halocorr {

/// Whether `mpirun`, `srun` or the like started this process as a rank.
bool started_by_launcher();

/// The environment variable `name` as a whole number.
std::optional<long> environment_count(const char* name);

/// Sets the environment variable `name`, unless the user has. Call it before any thread starts.
void default_environment(const char* name, const char* value);

/// Several Slurm tasks that MPI does not join up, each of which would do all of the work.
class LoneTaskError : public InputError {
 public:
  LoneTaskError(const std::string& message, bool first) : InputError(message), first_(first) {}

  /// Whether this is the task that should tell the user.
  [[nodiscard]] bool first_task() const { return first_; }

 private:
  bool first_;
};

/// Starts MPI for a process in which one thread makes every MPI call.
void start_mpi();

/// The name and version of the MPI library.
std::string mpi_library();

/// Collective.
void finish_mpi();

/// Ends every rank at once.
[[noreturn]] void abort_mpi(ExitStatus status);

}  // namespace halocorr
