#include "runtime/mpi_session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "runtime/mpi_check.hpp"
#include "runtime/text.hpp"

namespace halocorr {
namespace {

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

/// `srun --pty` gives its terminal to the first task alone, and what is typed there runs once.
bool is_in_pty_shell() {
  return is_set("SLURM_PTY_PORT") && environment_count("SLURM_PROCID").value_or(0) == 0;
}

/// The tasks that `srun` started. A batch script also sees SLURM_NTASKS, but is not a step, and
/// `mpirun` uses a step only to start its daemons.
long slurm_step_tasks() {
  if (is_set("OMPI_COMM_WORLD_SIZE") || is_set("HYDI_CONTROL_FD") || is_in_pty_shell()) return 1;
  const bool in_step = is_set("SLURM_STEP_ID") || is_set("SLURM_STEPID") ||
                       environment_count("SLURM_PROCID").value_or(0) > 0;
  return environment_count("SLURM_STEP_NUM_TASKS")
      .value_or(in_step ? environment_count("SLURM_NTASKS").value_or(1) : 1);
}

void refuse_lone_tasks() {
  const long tasks = slurm_step_tasks();
  if (tasks <= 1) return;
  // Tasks that are started from such a shell inherit its mark, and the first of them goes ahead.
  const long speaker = is_set("SLURM_PTY_PORT") ? 1 : 0;
  throw LoneTaskError(
      fmt::format("Slurm started {} tasks, but each is alone in MPI and would do all of the work. "
                  "Start them with srun --mpi=pmix.",
                  tasks),
      environment_count("SLURM_PROCID").value_or(0) == speaker);
}

/// A process on its own has no use for Open MPI's helper daemon or its search for networks, which
/// take longer than a small job.
void prefer_quick_start() {
  default_environment("OMPI_MCA_ess_singleton_isolated", "1");
  default_environment("OMPI_MCA_pml", "ob1");
  default_environment("OMPI_MCA_btl", "self");
  // To list the machine's devices, hwloc would start and stop every GPU driver that it finds.
  default_environment("HWLOC_COMPONENTS", "-opencl,-gl,-cuda,-nvml");
  // Without the daemon, all such processes would share one, and remove it under one another.
  default_environment("OMPI_MCA_orte_create_session_dirs", "0");
}

/// Starts MPI, and returns its level of thread support. In a Slurm step that has no process
/// manager, such as a shell, Open MPI would abort for lack of one, so the step is hidden from it.
int initialise([[maybe_unused]] bool launched) {
  constexpr const char* step = "SLURM_STEP_ID";
  std::optional<std::string> hidden;
#ifdef OPEN_MPI
  if (const char* const value = std::getenv(step); value != nullptr && !launched) hidden = value;
#endif
  if (hidden && unsetenv(step) != 0)
    throw RunError(fmt::format("cannot unset {}: {}.", step, system_message(errno)));
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "start");
  if (hidden) default_environment(step, hidden->c_str());
  return provided;
}

}  // namespace

bool started_by_launcher() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD",
                                        "SLURM_PMI2_PROC_MAPPING"},
                             is_set);
}

std::optional<long> environment_count(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? std::nullopt : parse_count(text);
}

void default_environment(const char* name, const char* value) {
  if (setenv(name, value, 0) == 0) return;
  throw RunError(fmt::format("cannot set {}: {}.", name, system_message(errno)));
}

void start_mpi() {
  const bool launched = started_by_launcher();
#ifdef OPEN_MPI
  // Before MPI_Init, in which Open MPI would abort every task with a page of its own advice.
  if (!launched) refuse_lone_tasks();
#endif
  if (!launched) prefer_quick_start();
  // Nothing here uses shared file pointers, and these two components crash on long paths.
  default_environment("OMPI_MCA_sharedfp", "^sm,lockedfile");

  const int provided = initialise(launched);
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "set its error handler");
  if (provided < MPI_THREAD_FUNNELED) {
    throw RunError("this MPI does not allow threads. Use one that has MPI_THREAD_FUNNELED.");
  }
  int size = 0;
  check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &size), "count the ranks");
  if (size == 1) refuse_lone_tasks();
}

std::string mpi_library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "name its version");
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

void finish_mpi() { check_mpi(MPI_Finalize(), "finish"); }

void abort_mpi(ExitStatus status) {
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

}  // namespace halocorr
