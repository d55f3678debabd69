#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "io/checkpoint.hpp"
#include "io/experiment_file.hpp"
#include "run/driver.hpp"
#include "run/pacing.hpp"
#include "run/record.hpp"
#include "run/sweep.hpp"
#include "run/sweep_dealer.hpp"
#include "run/sweep_ledger.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// What starting one point showed.
struct Probe {
  io::Value experiment;  ///< Described, for run.json.
  int threads = 0;
  bool on_gpu = false;
  double seconds = 0;  ///< The cost model's figure for the point; 0 for a flow.
  double bytes = 0;
};

/// Starts the first point that can, which also compiles the kernels once for all the workers.
/// A fault that points all over the product share is the document's, and is thrown.
Probe probe_sweep(const SweepGrid& grid) {
  const std::size_t tries = std::min<std::size_t>(grid.size(), 64);
  std::exception_ptr first_fault;
  for (std::size_t k = 0; k < tries; ++k) {
    try {
      const std::size_t index = k * (grid.size() - 1) / std::max<std::size_t>(tries - 1, 1);
      Job job{.command = grid.command, .source = grid.document_at(grid.point(index))};
      job.experiment = io::read_experiment(job.source);
      Probe probe{io::describe_experiment(job.experiment, job.source),
                  job.experiment.compute.threads};
      probe.experiment.add("sweep", grid.document()["sweep"]);
      const std::unique_ptr<Process> process = start_process(job);
      const io::Value facts = process->facts();
      if (grid.command == "flow") return probe;
      probe.on_gpu = facts["device"].text() == "cuda";
      probe.seconds =
          facts["seconds_per_step"].real() * static_cast<double>(process->total_steps());
      probe.bytes = facts["memory_bytes"].real();
      return probe;
    } catch (const InputError&) {
      if (!first_fault) first_fault = std::current_exception();
    } catch (const NumericalError&) {
      if (!first_fault) first_fault = std::current_exception();
    }
  }
  std::rethrow_exception(first_fault);
}

/// The lines that a worker walks side by side. Threads and ranks play no part in it, so the
/// batches, and with them the bytes, are the same on any number of those.
std::size_t lines_per_task(const SweepGrid& grid, const Probe& probe) {
  constexpr std::size_t kLinesOnGpu = 256;
  constexpr double kMostLines = 64;
  constexpr double kFewestTasks = 32;
  constexpr double kBatchSeconds = 0.5;
  if (probe.on_gpu) return kLinesOnGpu;
  if (grid.command == "flow") return 1;
  const double lines = std::min(kBatchSeconds / std::max(probe.seconds, 1e-9),
                                static_cast<double>(grid.lines()) / kFewestTasks);
  return static_cast<std::size_t>(std::clamp(lines, 1.0, kMostLines));
}

/// Whole points a thread scale best. Threads are shared out only when the points are few or large.
void share_threads(Deal& deal, const Probe& probe, const cluster::World& world) {
  constexpr double kBytesForAllWorkers = 4e9;
  const int threads = probe.threads > 0 ? probe.threads : omp_get_max_threads();
  const double workers = std::min(std::ceil(static_cast<double>(deal.tasks) / world.size()),
                                  kBytesForAllWorkers / std::max(probe.bytes, 1.0));
  deal.workers = probe.on_gpu ? 1 : static_cast<int>(std::clamp<double>(workers, 1, threads));
  deal.threads = threads / deal.workers;
}

/// The first rank's entries, on every rank.
Entries share_entries(const Entries& entries, const cluster::World& world) {
  if (world.size() == 1) return entries;
  io::Value list = io::Value::list();
  for (const auto& [id, entry] : entries) list.push_back(entry);
  std::string text = io::to_json(list, -1);
  world.broadcast(text);
  list = io::parse_json(text, {});
  Entries shared;
  for (const io::Value& entry : list.items()) shared[entry["id"].text()] = entry;
  return shared;
}

/// Returns false if it was stopped.
bool run_points(const SweepGrid& grid, const Probe& probe, SweepLedger& ledger,
                const commands::Options& options, const Stopwatch& total) {
  const cluster::World world = world_of(options);
  const Entries known = share_entries(ledger.entries(), world);
  const std::size_t lines = lines_per_task(grid, probe);
  Deal deal{.tasks = (grid.lines() + lines - 1) / lines};
  share_threads(deal, probe, world);
  deal.work = [&](std::size_t task, const Emit& emit, const Stop& stop) {
    const PointRunner runner(grid, options.output, deal.threads, probe.on_gpu, stop);
    LineWalker(grid, runner, options.output, known, emit)
        .walk(task * lines, std::min((task + 1) * lines, grid.lines()));
  };
  Watch watch(options, "points");
  constexpr double kPublishSeconds = 5;
  double next_publishing = kPublishSeconds;
  deal.collect = [&](const std::vector<io::Value>& emitted) {
    if (!world.is_root()) return watch.cancelled();
    ledger.add(emitted);
    if (const double now = total.seconds(); now > next_publishing && !emitted.empty()) {
      ledger.publish("running", now);
      next_publishing = now + std::max(kPublishSeconds, 100 * (total.seconds() - now));
    }
    return watch.poll(static_cast<double>(ledger.done()), static_cast<double>(grid.size()));
  };
  return deal_tasks(deal, world);
}

/// Names the first failures. If no point finished, the sweep itself has failed.
void report_failures(const Entries& entries, const commands::Options& options) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<const io::Value*> failed;
  for (const auto& [id, entry] : entries) {
    if (!entry["error"].is_null()) failed.push_back(&entry);
  }
  if (failed.size() == entries.size()) {
    const std::string message = "every point failed. The first: " + (*failed[0])["error"].text();
    if ((*failed[0])["numerical"].flag()) throw NumericalError(message);
    throw InputError(message);
  }
  for (std::size_t k = 0; k < std::min(failed.size(), kMostNamed) && options.message; ++k) {
    options.message(fmt::format("Point {} failed ({} of {}): {}", (*failed[k])["id"].text(), k + 1,
                                failed.size(), (*failed[k])["error"].text()));
  }
}

/// Whether the folder holds this very sweep, unfinished.
bool is_stopped_sweep(const std::filesystem::path& folder, const SweepGrid& grid) {
  try {
    const io::Value saved = io::read_checkpoint(folder / io::kCheckpointName);
    const bool recorded = std::filesystem::exists(folder / "run.json");
    return io::to_json(saved) == io::to_json(grid.save()) &&
           (!recorded || io::StoredRun(folder).record()["status"].text() != "finished");
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

commands::Result run_sweep(const SweepGrid& grid, const io::OutputFolder* folder, bool resumed,
                           const commands::Options& options) {
  const Stopwatch total;
  const Probe probe = probe_sweep(grid);
  if (folder != nullptr && !resumed) {
    folder->clear();
    io::write_checkpoint(folder->path() / io::kCheckpointName, grid.save());
  }
  SweepLedger ledger(grid, folder, store_inputs(probe.experiment, folder));
  ledger.publish("running", 0);
  const bool is_root = world_of(options).is_root();
  bool finished = false;
  try {
    finished = run_points(grid, probe, ledger, options, total);
    if (finished && is_root) report_failures(ledger.entries(), options);
  } catch (const std::exception& error) {
    despite_faults([&] { ledger.publish("failed", total.seconds(), error.what()); });
    throw;
  }
  const io::Value record = ledger.publish(finished ? "finished" : "interrupted", total.seconds());
  if (!finished) {
    throw Interrupted(fmt::format("interrupted after {} of {} points.{}", ledger.done(),
                                  grid.size(), how_to_resume(options.output)));
  }
  if (!is_root) return {};
  commands::Result result{io::to_json(record), ledger.in_words(), ledger.arrays()};
  if (folder != nullptr) {
    if (const std::string fault = try_report(*folder); !fault.empty())
      Watch(options, "").say(fault);
    result.text += fmt::format("Results: {}\n", (options.output / "summary.csv").string());
  }
  return result;
}

}  // namespace saddlefield::run

namespace saddlefield::commands {

Result sweep(const Document& document, const Options& options) {
  const run::SweepGrid grid(document.root());
  std::optional<io::OutputFolder> folder;
  bool resumed = false;
  if (!options.output.empty() && run::world_of(options).is_root()) {
    folder.emplace(options.output, io::OutputFolder::Existing::kKeep);
    resumed = !options.force && run::is_stopped_sweep(options.output, grid);
    if (!resumed && !options.force) folder->refuse_results();
    if (resumed && options.message) options.message("Going on with the sweep that was stopped.");
  }
  return run::run_sweep(grid, folder ? &*folder : nullptr, resumed, options);
}

}  // namespace saddlefield::commands
