#include "run/sweep_points.hpp"

#include <algorithm>

#include "io/checkpoint.hpp"
#include "io/experiment_file.hpp"
#include "run/driver.hpp"
#include "run/pacing.hpp"
#include "run/particles.hpp"
#include "run/record.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// A point that the cost model gives longer than this gets a folder, and so checkpoints.
constexpr double kLongPointSeconds = 30;
/// The coordinates in a batch: within the caches of a CPU core, or enough to fill a GPU.
constexpr std::size_t kBatchCoordinatesOnCpu = 1 << 18;
constexpr std::size_t kBatchCoordinatesOnGpu = 1 << 26;

std::size_t coordinate_count(const Experiment& experiment) {
  return experiment.dynamics.replicas *
         (experiment.x.n * experiment.x.domain.dim + experiment.y.n * experiment.y.domain.dim);
}

io::Value new_entry(const SweepPoint& point, std::string_view status) {
  return io::Value::table(
      {{"id", point.id}, {"values", io::Value::list(point.labels)}, {"status", status}});
}

void mark_failed(Trial& trial, std::string_view message, bool numerical) {
  trial.entry = new_entry(trial.point, "failed");
  trial.entry.add("error", message);
  trial.entry.add("numerical", numerical);
}

/// Does `action`. A fault that is the point's own marks it as failed.
template <class Action>
void attempt_point(Trial& trial, const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    mark_failed(trial, error.what(), false);
  } catch (const NumericalError& error) {
    mark_failed(trial, error.what(), true);
  }
}

/// A point of a batch, while it runs.
struct Lane {
  Trial* trial;
  std::size_t first;
  std::size_t replicas;
  std::unique_ptr<Particles> particles;
  io::Table rows;

  [[nodiscard]] bool failed() const { return !trial->entry.is_null(); }
  [[nodiscard]] bool running() const {
    return !failed() && particles->step() < particles->total_steps();
  }
};

void advance_lanes(Simulation& simulation, std::vector<Lane>& lanes, const Stop& stop) {
  std::vector<std::uint64_t> targets(simulation.replicas());
  std::vector<std::uint64_t> row_steps(lanes.size());
  for (Pacer pacer; std::any_of(lanes.begin(), lanes.end(), std::mem_fn(&Lane::running));) {
    stop_if_asked(stop);
    for (std::size_t r = 0; r < targets.size(); ++r) targets[r] = simulation.step(r);
    std::uint64_t longest = 0;
    for (std::size_t k = 0; k < lanes.size(); ++k) {
      const Lane& lane = lanes[k];
      row_steps[k] = lane.running() ? next_row_step(*lane.particles) : 0;
      if (!lane.running()) continue;
      const std::uint64_t steps = std::min(row_steps[k] - lane.particles->step(), pacer.steps());
      std::fill_n(&targets[lane.first], lane.replicas, lane.particles->step() + steps);
      longest = std::max(longest, steps);
    }
    const Stopwatch stopwatch;
    simulation.advance_to(targets);
    pacer.took(longest, stopwatch.seconds());
    for (std::size_t k = 0; k < lanes.size(); ++k) {
      if (row_steps[k] == 0) continue;
      Lane& lane = lanes[k];
      attempt_point(*lane.trial, [&] {
        if (const auto failure = lane.particles->failure()) throw NumericalError(*failure);
        if (lane.particles->step() == row_steps[k]) append_row(lane.rows, lane.particles->row());
      });
    }
  }
}

}  // namespace

void PointRunner::run(const std::vector<Trial*>& trials) const {
  std::vector<std::vector<Ready>> batches;
  const std::size_t capacity = on_gpu_ ? kBatchCoordinatesOnGpu : kBatchCoordinatesOnCpu;
  for (Trial* trial : trials) {
    attempt_point(*trial, [&] {
      Experiment experiment = io::read_experiment(grid_.document_at(trial->point));
      experiment.compute.threads = threads_;
      if (grid_.command == "run") start_warm(experiment, trial->start);
      auto batch = std::find_if(batches.begin(), batches.end(), [&](const auto& others) {
        return (others.size() + 1) * coordinate_count(experiment) <= capacity &&
               grid_.command == "run" && can_share_batch(others.front().experiment, experiment);
      });
      if (batch == batches.end()) batch = batches.emplace(batch);
      batch->push_back({trial, std::move(experiment)});
    });
  }
  for (const std::vector<Ready>& batch : batches) {
    const bool batched = grid_.command == "run" && !(grid_.keep && !folder_.empty());
    if (batched && batch.size() > 1 && run_batch(batch)) continue;
    for (const Ready& ready : batch) {
      if (batched && run_batch({&ready, 1})) continue;
      const bool quick_flow = grid_.command == "flow" && ready.experiment.x.domain.dim == 1 &&
                              ready.experiment.y.domain.dim == 1;
      attempt_point(*ready.trial, [&] { run_alone(ready, grid_.keep || !quick_flow); });
    }
  }
}

bool PointRunner::run_batch(std::span<const Ready> batch) const {
  std::vector<Experiment> experiments;
  for (const Ready& ready : batch) experiments.push_back(ready.experiment);
  std::shared_ptr<Simulation> simulation;
  attempt_point(*batch.front().trial,
                [&] { simulation = std::make_shared<Simulation>(experiments); });
  if (!simulation) {
    // The fault may be any point's, so each must now try alone.
    if (batch.size() > 1) batch.front().trial->entry = {};
    return batch.size() == 1;
  }
  std::uint64_t steps = 0;
  for (std::size_t r = 0; r < simulation->replicas(); ++r) {
    steps = std::max(steps, simulation->total_steps(r));
  }
  const double seconds = simulation->plan().seconds_per_step * static_cast<double>(steps);
  if (!folder_.empty() && seconds > kLongPointSeconds * (on_gpu_ ? 100 : 1)) return false;

  std::vector<Lane> lanes;
  for (std::size_t k = 0, first = 0; k < batch.size(); first += lanes[k++].replicas) {
    Lane& lane = lanes.emplace_back(Lane{batch[k].trial, first, experiments[k].dynamics.replicas});
    attempt_point(*lane.trial, [&] {
      lane.particles =
          std::make_unique<Particles>(std::move(experiments[k]), simulation, Share{.first = first});
      lane.rows = {lane.particles->columns().names, lane.particles->row()};
    });
  }
  advance_lanes(*simulation, lanes, stop_);
  for (Lane& lane : lanes) {
    if (lane.failed()) continue;
    attempt_point(*lane.trial, [&] {
      io::Value results = lane.particles->conclude(lane.rows, stop_).record;
      results.add("final", last_row(lane.rows));
      record(*lane.trial, results, *lane.particles);
    });
  }
  return true;
}

void PointRunner::run_alone(const Ready& ready, bool in_folder) const {
  Trial& trial = *ready.trial;
  commands::Options options{.arrays = false, .cancelled = stop_};
  std::optional<io::OutputFolder> folder;
  Job job{grid_.command};
  if (in_folder && !folder_.empty()) {
    options.output = folder_ / "points" / trial.point.id;
    folder.emplace(options.output, io::OutputFolder::Existing::kKeep);
    const std::filesystem::path checkpoint = options.output / io::kCheckpointName;
    if (std::filesystem::exists(checkpoint))
      job = job_from_checkpoint(io::read_checkpoint(checkpoint));
  }
  job.experiment = ready.experiment;
  job.source = grid_.document_at(trial.point);
  job.start.warm = trial.start;
  const Outcome outcome = drive(std::move(job), folder ? &*folder : nullptr, options);
  record(trial, outcome.record, *outcome.process);
}

void PointRunner::record(Trial& trial, const io::Value& results, const Process& process) const {
  if (grid_.warm) trial.end = process.warm_state();
  io::Value verdict = results["verdict"];
  verdict.erase("evidence");
  trial.entry = new_entry(trial.point, "finished");
  trial.entry.add("verdict", std::move(verdict));
  trial.entry.add("final", results["final"]);
}

}  // namespace saddlefield::run
