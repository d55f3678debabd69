#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/output_folder.hpp"
#include "run/process.hpp"
#include "saddlefield/commands.hpp"

namespace saddlefield::run {

/// A run, flow or coupling to carry out.
struct Job {
  std::string command;  ///< "run", "flow" or "couple".
  Experiment experiment;
  io::Value source;  ///< The document, for the tables that an Experiment does not hold.
  Start start;
  /// Whether the folder's files belong to this job. Otherwise they are replaced, but only once the
  /// job has proved able to start.
  bool resumed = false;
  /// Whether `output.every` was left out, so that an extension chooses it again.
  bool default_every = false;
  /// From the checkpoint: run.json's `snapshots` and `seconds` so far.
  io::Value snapshots, seconds;
};

struct Outcome {
  io::Value record;  ///< run.json.
  std::string headline;
  io::Table rows;  ///< All of them if `options.arrays`; otherwise perhaps thinned.
  /// If `options.arrays`: the players, the equilibrium and, for a run in memory, the snapshots.
  std::vector<commands::NamedArray> arrays;
  std::unique_ptr<Process> process;  ///< Null on every rank but the first.
};

/// Takes the job's experiment and its start.
std::unique_ptr<Process> start_process(Job& job);

/// Advances the job's process to its end, with its rows, snapshots, checkpoints, verdict and
/// report. `folder` is null for a run in memory, and on every rank but the first.
Outcome drive(Job job, const io::OutputFolder* folder, const commands::Options& options);

/// Reads back what `drive` saved as a checkpoint, but for the experiment, which is in `source`.
Job job_from_checkpoint(const io::Value& checkpoint);

/// The result of a command that drove one job.
commands::Result result_of(Outcome outcome, const commands::Options& options);

/// The ranks that `options` asks for.
cluster::World world_of(const commands::Options& options);

/// Shards the job over those ranks if it can be. Returns whether this rank has a part in it.
bool take_part(Job& job, const commands::Options& options);

}  // namespace saddlefield::run
