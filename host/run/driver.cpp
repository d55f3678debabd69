#include "run/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/checkpoint.hpp"
#include "io/experiment_file.hpp"
#include "run/pacing.hpp"
#include "run/record.hpp"
#include "run/row_log.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// Default checkpoints are this far apart, or further if they would cost over a hundredth of a run.
constexpr double kCheckpointSeconds = 30;
constexpr double kRunPerCheckpoint = 100;
/// The guess at a disk's speed, until a checkpoint has been timed.
constexpr double kDiskBytesPerSecond = 200e6;
/// The rows that a verdict reads; a longer file is thinned.
constexpr std::size_t kJudgedRows = 50'000;

class Driver {
 public:
  Driver(Job job, const io::OutputFolder* folder, const commands::Options& options)
      : job_(std::move(job)),
        world_(job_.start.world),
        folder_(folder),
        options_(options),
        watch_(options, "steps") {
    if (job_.snapshots.is_null()) job_.snapshots = io::Value::list();
    job_.default_every |= !job_.experiment.output.every;
    for (const char* part :
         {"compile", "setup", "stepping", "diagnostics", "verdict", "checkpoints", "output"}) {
      add_seconds(part, 0);
    }
  }

  Outcome run() {
    start();
    try {
      open_outputs();
      step_to_end();
      return finish();
    } catch (const Interrupted&) {
      save_state();
      publish("interrupted");
      throw Interrupted(fmt::format("interrupted at step {} of {}.{}", process_->step(),
                                    process_->total_steps(), how_to_resume(options_.output)));
    } catch (const std::exception& error) {
      record_failure(error.what());
      throw;
    }
  }

 private:
  void add_seconds(const char* part, double seconds) {
    io::Value& total = job_.seconds.at(part);
    total = (total.is_number() ? total.real() : 0) + seconds;
  }

  /// Charges the time since the last call to `part`.
  double charge(const char* part) {
    const double seconds = lap_.seconds();
    lap_.restart();
    add_seconds(part, seconds);
    return seconds;
  }

  /// An empty folder gets its run.json before the compiler runs, so that a run killed even then
  /// can be resumed. Earlier results are replaced only after the job has proved able to start.
  void start() {
    const bool fresh = folder_ != nullptr && !job_.resumed && !folder_->holds_results();
    try {
      if (fresh) announce("running");
      charge("output");
      process_ = start_process(job_);
    } catch (const std::exception&) {
      // A signal may have reached the compiler too.
      const bool cancelled = options_.cancelled && options_.cancelled();
      if (fresh && !cancelled) folder_->clear();
      if (cancelled) throw Interrupted("interrupted before the first step.");
      throw;
    }
    if (process_->step() > process_->total_steps()) {
      throw InputError(fmt::format("the run is already at step {}, past the {} steps asked for.",
                                   process_->step(), process_->total_steps()));
    }
    add_seconds("setup", -compile_seconds());
    charge("setup");
    if (folder_ != nullptr && !fresh && !job_.resumed) folder_->clear();
    described_ = io::describe_experiment(process_->experiment(), job_.source);
    stored_ = store_inputs(described_, fresh ? nullptr : folder_);
    job_.source = {};
  }

  void announce(std::string_view status) const {
    io::Value record = new_record(job_.command, status);
    record.add("steps", 0);
    record.add("experiment",
               store_inputs(io::describe_experiment(job_.experiment, job_.source), folder_));
    write_record(*folder_, record);
  }

  void open_outputs() {
    publish("running");
    const std::vector<std::string>& names = process_->columns().names;
    if (folder_ == nullptr) {
      log_.emplace(names);
    } else {
      log_.emplace(names, folder_->path() / "diagnostics.csv", process_->step());
      if (log_->lost_rows()) {
        watch_.say("diagnostics.csv was missing or changed, so its rows start again from here.");
      }
    }
    for (const std::string& note : notes()) watch_.say(note);
    checkpoint_seconds_ =
        static_cast<double>(process_->facts()["memory_bytes"].integer()) / kDiskBytesPerSecond;
    // A kill must not undo an extension.
    if (job_.resumed) checkpoint();
  }

  /// The first step, from `step` on, that has a snapshot.
  [[nodiscard]] std::uint64_t snapshot_from(std::uint64_t step) {
    const std::size_t count = process_->experiment().output.snapshots;
    for (; next_snapshot_ < count; ++next_snapshot_) {
      const std::uint64_t at = snapshot_step(next_snapshot_, count, process_->total_steps());
      if (at >= step) return at;
    }
    return UINT64_MAX;
  }

  void observe() {
    const std::uint64_t step = process_->step();
    if (step % process_->experiment().output.every.value_or(1) == 0 ||
        step == process_->total_steps()) {
      const std::vector<double> row = process_->row();
      charge("diagnostics");
      if (world_.is_root()) log_->append(row);
    }
    const std::vector<io::Value>& taken = job_.snapshots.items();
    if (snapshot_from(step) == step && (taken.empty() || taken.back()["step"] != io::Value(step))) {
      const std::string prefix = io::snapshot_prefix(taken.size());
      process_->export_players(sink(prefix), true);
      job_.snapshots.push_back(io::Value::table({{"step", step}, {"time", process_->time()}}));
    }
  }

  /// Writes to the folder, and keeps what belongs in the result.
  ArraySink sink(const std::string& prefix) {
    return [this, prefix](const std::string& name, Array array) {
      if (folder_ != nullptr) folder_->write_array(prefix + name, array);
      if (options_.arrays && (prefix.empty() || folder_ == nullptr) && world_.is_root()) {
        kept_.push_back({prefix + name, std::move(array)});
      }
    };
  }

  void step_to_end() {
    const std::optional<std::uint64_t> spacing = process_->experiment().output.checkpoint_every;
    const std::uint64_t first = process_->step();
    const std::uint64_t total = process_->total_steps();
    for (Pacer pacer;;) {
      observe();
      const std::uint64_t step = process_->step();
      const bool cancelled = watch_.poll(static_cast<double>(step), static_cast<double>(total));
      if (step == total) return;
      const bool overdue = since_checkpoint_.seconds() >
                           std::max(kCheckpointSeconds, kRunPerCheckpoint * checkpoint_seconds_);
      // What hangs on a clock or a signal must be agreed among the ranks.
      std::array<double, 3> agreed{cancelled ? 1.0 : 0.0, overdue ? 1.0 : 0.0,
                                   static_cast<double>(pacer.steps())};
      world_.all_reduce_max(agreed);
      if (agreed[0] != 0) throw Interrupted("");
      if (spacing ? step % *spacing == 0 && step != first : agreed[1] != 0) checkpoint();
      keep_folder_current();
      const std::uint64_t target =
          std::min({step + static_cast<std::uint64_t>(agreed[2]), next_row_step(*process_),
                    snapshot_from(step + 1), next_multiple(step, spacing.value_or(total))});
      charge("output");
      process_->advance(target - step);
      pacer.took(target - step, charge("stepping"));
    }
  }

  /// For someone who watches the folder.
  void keep_folder_current() {
    constexpr double kFlushSeconds = 0.25;
    constexpr double kPublishSeconds = 5;
    if (since_flush_.seconds() < kFlushSeconds) return;
    since_flush_.restart();
    log_->flush();
    if (since_publishing_.seconds() >= kPublishSeconds) publish("running");
  }

  /// The rows reach the disk first, so that a checkpoint never runs ahead of them.
  void checkpoint() {
    if (options_.output.empty()) return;
    charge("output");
    const io::Value state = process_->save();
    if (folder_ != nullptr) {
      log_->sync();
      io::write_checkpoint(folder_->path() / io::kCheckpointName,
                           io::Value::table({{"command", job_.command},
                                             {"experiment", described_},
                                             {"step", process_->step()},
                                             {"default_every", job_.default_every},
                                             {"snapshots", job_.snapshots},
                                             {"seconds", seconds()},
                                             {"state", state}}));
    }
    checkpoint_seconds_ = charge("checkpoints");
    since_checkpoint_.restart();
  }

  /// Every rank takes part, so it must not be repeated by one that is interrupted alone afterwards.
  void save_state() {
    if (std::exchange(saved_, true)) return;
    checkpoint();
    if (options_.output.empty() && !options_.arrays) return;
    process_->export_players(sink(""), false);
    process_->export_equilibrium(sink(""));
    charge("output");
  }

  Outcome finish() {
    save_state();
    io::Table rows = log_->table(kJudgedRows);
    charge("output");
    const Conclusion conclusion = process_->conclude(rows, [&] { return watch_.cancelled(); });
    if (!world_.is_root()) return {};
    charge("verdict");
    results_ = conclusion.record;
    results_.add("final", last_row(rows));
    publish("finished");
    if (folder_ != nullptr) {
      if (const std::string fault = try_report(*folder_); !fault.empty()) watch_.say(fault);
      if (options_.arrays) rows = log_->table(SIZE_MAX);
    }
    return {record_, conclusion.headline, std::move(rows), std::move(kept_), std::move(process_)};
  }

  /// The last checkpoint stays as it is.
  void record_failure(std::string_view message) noexcept {
    results_ = io::Value::table({{"error", message}});
    despite_faults([&] { publish("failed"); });
    despite_faults([&] {
      if (log_) log_->sync();
      if (folder_ != nullptr) try_report(*folder_);
    });
  }

  [[nodiscard]] double compile_seconds() const {
    const io::Value seconds = process_->facts()["seconds"]["compile"];
    return seconds.is_number() ? seconds.real() : 0;
  }

  [[nodiscard]] io::Value seconds() const {
    io::Value parts = job_.seconds;
    parts.erase("total");
    parts.at("compile") = parts["compile"].real() + compile_seconds();
    double total = 0;
    for (const io::Member& part : parts.members()) total += part.value.real();
    parts.add("total", total);
    return parts;
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> notes = process_->columns().notes;
    const io::Value facts = process_->facts();
    for (const io::Value& note : facts["notes"].items()) notes.push_back(note.text());
    constexpr std::uint64_t kFewRows = 16;
    const std::uint64_t every = process_->experiment().output.every.value_or(1);
    if (job_.default_every && every > kFewRows && process_->total_steps() < kFewRows * every) {
      notes.push_back(
          fmt::format("Rows are {} steps apart, since each costs many steps. For more, set "
                      "output.every, or make them cheap with output.diagnostics = [].",
                      every));
    }
    return notes;
  }

  void publish(std::string_view status) {
    record_ = new_record(job_.command, status);
    record_.add("steps", process_->step());
    record_.add("total_steps", process_->total_steps());
    record_.add("time", process_->time());
    record_.add("dt", process_->experiment().dynamics.dt.value_or(Schedule{}).value);
    record_.add("verdict",
                io::Value::table({{"kind", "undecided"},
                                  {"evidence", io::Value::list({"The run has not finished."})}}));
    merge(record_, results_);
    merge(record_, process_->facts());
    record_.add("ranks", world_.size());
    record_.at("seconds") = seconds();
    record_.at("notes") = notes();
    const diagnostics::Columns& columns = process_->columns();
    for (std::size_t k = 0; k < columns.names.size(); ++k) {
      record_.at("columns").add(columns.names[k], columns.estimators[k]);
    }
    record_.add("snapshots", job_.snapshots);
    record_.add("experiment", stored_);
    if (folder_ != nullptr) write_record(*folder_, record_);
    since_publishing_.restart();
  }

  Job job_;
  cluster::World world_;
  const io::OutputFolder* folder_;
  const commands::Options& options_;
  Watch watch_;
  std::unique_ptr<Process> process_;
  std::optional<RowLog> log_;
  /// The experiment with its arrays, for checkpoints, and with their files, for run.json.
  io::Value described_, stored_;
  io::Value record_, results_;
  std::vector<commands::NamedArray> kept_;
  std::size_t next_snapshot_ = 0;
  bool saved_ = false;
  double checkpoint_seconds_ = 0;
  Stopwatch lap_, since_checkpoint_, since_flush_, since_publishing_;
};

}  // namespace

std::unique_ptr<Process> start_process(Job& job) {
  if (job.command == "flow") {
    return start_flow(std::move(job.experiment), job.source, std::move(job.start));
  }
  if (job.command == "couple")
    return start_coupled(job.experiment, job.source, std::move(job.start));
  return start_particles(std::move(job.experiment), std::move(job.start));
}

Outcome drive(Job job, const io::OutputFolder* folder, const commands::Options& options) {
  return Driver(std::move(job), folder, options).run();
}

Job job_from_checkpoint(const io::Value& checkpoint) {
  return {.command = checkpoint["command"].text(),
          .source = checkpoint["experiment"],
          .start = {.saved = checkpoint["state"],
                    .step = static_cast<std::uint64_t>(checkpoint["step"].integer())},
          .resumed = true,
          .default_every = checkpoint["default_every"].flag(),
          .snapshots = checkpoint["snapshots"],
          .seconds = checkpoint["seconds"]};
}

commands::Result result_of(Outcome outcome, const commands::Options& options) {
  if (!outcome.process) return {};
  commands::Result result{io::to_json(outcome.record),
                          run_in_words(outcome.record, outcome.rows, outcome.headline),
                          std::move(outcome.arrays)};
  if (!options.output.empty()) {
    result.text += fmt::format("Results: {}\n", (options.output / "report.html").string());
  }
  if (!options.arrays) return result;
  for (const std::string& name : outcome.rows.names) {
    result.arrays.push_back(
        {"diagnostics/" + name, {{outcome.rows.rows()}, outcome.rows.column(name)}});
  }
  return result;
}

cluster::World world_of(const commands::Options& options) {
  return options.across_ranks ? cluster::World::all() : cluster::World();
}

bool take_part(Job& job, const commands::Options& options) {
  if (job.command != "run") return world_of(options).is_root();
  job.start.world = world_of(options);
  return true;
}

}  // namespace saddlefield::run
