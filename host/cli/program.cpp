#include "cli/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <thread>

#include "cli/arguments.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cluster/session.hpp"
#include "io/value.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::cli {
namespace {

constexpr int kNumericalStatus = 3;
constexpr int kInterruptedStatus = 130;

struct Failure {
  int status;
  std::string message;
};

/// Of the exception being handled.
Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {2, error.what()};
  } catch (const NumericalError& error) {
    return {kNumericalStatus, error.what()};
  } catch (const Interrupted& error) {
    return {kInterruptedStatus, error.what()};
  } catch (const std::bad_alloc&) {
    return {1, "out of memory. `saddlefield plan` says how much an experiment needs."};
  } catch (const std::exception& error) {
    return {1, error.what()};
  }
}

bool print(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

/// What belongs on standard output.
std::string perform(const Arguments& arguments, const cluster::Session& session) {
  const cluster::World& world = session.world();
  if (arguments.command == nullptr) return arguments.help;
  if (!world.is_root() && !arguments.command->resumable) return "";
  const StopSignals signals(arguments.command->resumable);
  ProgressBar bar;
  commands::Options options{.output = arguments.output,
                            .force = arguments.force,
                            .arrays = false,
                            .across_ranks = world.size() > 1,
                            .cancelled = StopSignals::received};
  if (world.is_root() && !arguments.quiet) {
    options.progress = [&](const commands::Progress& progress) { bar.show(progress); };
    options.message = [&](std::string_view message) { bar.say(message); };
  }
  if (session.lacks_mpi()) bar.say("This build has no MPI, so each rank works alone.");
  const commands::Result result = arguments.command->perform(arguments, options);
  return arguments.json ? result.json + '\n' : result.text;
}

void report_failure(const Failure& failure, bool json, const cluster::Session& session) {
  const cluster::World& world = session.world();
  const bool interrupted = failure.status == kInterruptedStatus;
  if (interrupted && !world.is_root()) return;
  // A fault that all ranks share is told once: the first rank ends the job during this pause.
  // After a blow-up it first draws the report.
  const std::chrono::seconds pause(failure.status == kNumericalStatus ? 20 : 1);
  if (!world.is_root()) std::this_thread::sleep_for(pause);
  const std::string rank = world.is_root() ? "" : fmt::format(" (rank {})", world.rank());
  print(stderr, fmt::format("saddlefield{}: {}\n", rank, failure.message));
  if (json) {
    const io::Value object = io::Value::table({{"status", interrupted ? "interrupted" : "failed"},
                                               {"exit_status", failure.status},
                                               {"error", failure.message}});
    print(stdout, io::to_json(object) + '\n');
  }
  if (!interrupted) session.end_job(failure.status);
}

}  // namespace

int main(int argc, char** argv) {
  const std::span<char*> line(argv, static_cast<std::size_t>(argc));
  const std::vector<std::string> words(line.begin() + std::min(argc, 1), line.end());
  const cluster::Session session(fmt::format("{}", fmt::join(words, "\n")));
  try {
    const std::string text = perform(parse_arguments(argc, argv), session);
    if (session.world().is_root() && !print(stdout, text)) {
      throw Error("cannot write to standard output.");
    }
    return 0;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    report_failure(failure, std::count(words.begin(), words.end(), "--json") > 0, session);
    return failure.status;
  }
}

}  // namespace saddlefield::cli
