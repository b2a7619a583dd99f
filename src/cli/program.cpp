#include "src/cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "decomposition/stop_signals.hpp"
#include "io/hdf5/start.hpp"
#include "runtime/mpi_session.hpp"
#include "src/cli/command_line.hpp"
#include "src/cli/common_options.hpp"

namespace halocorr::cli {
namespace {

ExitStatus print(const Error& error) {
  static_cast<void>(std::fprintf(stderr, "halocorr: %s\n", error.what()));
  return error.status();
}

/// Stop signals are caught from the start, before the command is known. One that cannot be
/// continued gives them back their usual effect.
void stop_catching(std::optional<StopSignals>& signals) {
  const int received = StopSignals::received();
  signals.reset();
  if (received != 0 && std::raise(received) != 0) throw RunError("cannot pass a signal on.");
}

void dispatch(Communicator& ranks, const std::vector<Command>& commands,
              const std::vector<std::string>& words, Stopwatch clock,
              std::optional<StopSignals>& signals) {
  const Invocation invocation = parse_command_line(commands, words);
  Console console(ranks.is_root(), invocation.arguments.flag("quiet"));
  if (invocation.command == nullptr) return console.print(invocation.text);
  for (const std::string& warning : invocation.warnings) console.warn(warning);
  if (!stops_on_request(*invocation.command) || !invocation.arguments.text("output"))
    stop_catching(signals);
  try {
    invocation.command->run(
        {ranks, console, invocation.arguments, quote_command_line(words), clock});
  } catch (const InputError& error) {
    if (const auto place = invocation.arguments.place_blamed_by(error))
      throw InputError(*place + ": " + error.what());
    throw;
  }
}

ExitStatus run_on_all_ranks(const std::vector<Command>& commands,
                            const std::vector<std::string>& words, Stopwatch clock) {
  ExitStatus status = ExitStatus::done;
  std::optional<StopSignals> signals;
  try {
    signals.emplace();
    Communicator ranks;
    try {
      ranks.together([&] { dispatch(ranks, commands, words, clock, signals); });
    } catch (const AgreedError& error) {
      status = ranks.is_root() ? print(error) : error.status();
    }
    ranks.close();
  } catch (...) {
    abort_mpi(print(as_error(std::current_exception())));
  }
  // A signal that comes now must not hide the status.
  StopSignals::hold();
  finish_mpi();
  return status;
}

/// A write past a limit on file size, or to a log whose reader has gone, should only fail. Every
/// later thread inherits the mask, which holds even where MPI's plug-ins install handlers of
/// their own for these signals.
void block_write_signals() {
  sigset_t signals;
  if (sigemptyset(&signals) != 0 || sigaddset(&signals, SIGXFSZ) != 0 ||
      sigaddset(&signals, SIGPIPE) != 0 || pthread_sigmask(SIG_BLOCK, &signals, nullptr) != 0) {
    throw RunError("cannot block SIGXFSZ and SIGPIPE.");
  }
  // Threads that libraries started before `main` do not have the mask.
  if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || std::signal(SIGPIPE, SIG_IGN) == SIG_ERR) {
    throw RunError("cannot ignore SIGXFSZ and SIGPIPE.");
  }
}

/// If a standard stream is closed, the next file to be opened would take its place, and its output.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, so that using it still fails.
    const int flags = stream == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", flags) != stream)
      throw RunError("cannot open /dev/null.");
  }
}

}  // namespace

ExitStatus run_program(const std::vector<Command>& commands,
                       const std::vector<std::string>& words) {
  const Stopwatch clock;
  try {
    reserve_standard_streams();
    reserve_standard_output();
    block_write_signals();
    StopSignals::hold();
    // CUDA's default of eight work queues takes longer to set up and take down, and is no faster.
    default_environment("CUDA_DEVICE_MAX_CONNECTIONS", "4");
    start_hdf5();
    start_mpi();
    return run_on_all_ranks(commands, words, clock);
  } catch (const LoneTaskError& error) {
    if (error.first_task()) return print(error);
    // Slurm may kill the step when one task exits, so the first gets time to speak.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return error.status();
  } catch (...) {
    return print(as_error(std::current_exception()));
  }
}

}  // namespace halocorr::cli
