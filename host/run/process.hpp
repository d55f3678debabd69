#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/diagnostics/columns.hpp"
#include "analysis/diagnostics/verdict.hpp"
#include "cluster/world.hpp"
#include "io/csv.hpp"
#include "io/stored_run.hpp"
#include "io/value.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::run {

/// Receives arrays one at a time, by the names of their files, so that one copy at most is alive.
using ArraySink = std::function<void(const std::string&, Array)>;
/// Whether to stop.
using Stop = std::function<bool()>;

/// What a process found out at the end of its run.
struct Conclusion {
  io::Value record;      ///< Members for run.json, such as `verdict`.
  std::string headline;  ///< The same in a line.
};

/// What the driver advances: particles, a flow or two coupled copies.
/// Its bytes at a step do not depend on the earlier calls, or on being saved and restored.
class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process() = default;

  /// With `dynamics.dt` and `output.every` settled.
  [[nodiscard]] virtual const Experiment& experiment() const = 0;
  [[nodiscard]] virtual std::uint64_t total_steps() const = 0;
  [[nodiscard]] virtual std::uint64_t step() const = 0;
  [[nodiscard]] virtual double time() const = 0;
  virtual void advance(std::uint64_t steps) = 0;

  [[nodiscard]] virtual const diagnostics::Columns& columns() const = 0;
  [[nodiscard]] virtual std::vector<double> row() = 0;
  /// Members for run.json: `method`, `device`, and `notes` and `seconds` where there are any.
  [[nodiscard]] virtual io::Value facts() const = 0;
  /// Judges the rows of a finished run. Throws Interrupted if `stop` says so. Every rank calls it,
  /// but the first alone has the rows and gets an answer.
  [[nodiscard]] virtual Conclusion conclude(const io::Table& rows, const Stop& stop) = 0;

  /// The players as they are now; a snapshot leaves out all but the first replica.
  virtual void export_players(const ArraySink& sink, bool snapshot) const = 0;
  virtual void export_equilibrium(const ArraySink& sink) const = 0;
  /// For Start::saved.
  [[nodiscard]] virtual io::Value save() const = 0;
  /// For Start::warm.
  [[nodiscard]] virtual io::Value warm_state() const = 0;
};

/// How a process begins. With neither state, it begins from the experiment's initial laws.
struct Start {
  io::Value saved;  ///< Goes on from `step`.
  std::uint64_t step = 0;
  io::Value warm;  ///< Begins at time 0 from the end of a process with other parameters.
  cluster::World world;
};

/// `source` is the document, for the tables that an Experiment does not hold.
std::unique_ptr<Process> start_particles(Experiment experiment, Start start);
std::unique_ptr<Process> start_flow(Experiment experiment, const io::Value& source, Start start);
std::unique_ptr<Process> start_coupled(const Experiment& experiment, const io::Value& source,
                                       Start start);

/// A table of arrays from a saved state, and back. Move a large one in, to have its memory freed.
io::Value state_to_value(std::map<std::string, Array> state);
std::map<std::string, Array> state_from_value(io::Value value);

void export_cloud(const ArraySink& sink, const std::string& name, Cloud cloud);
void export_law(const ArraySink& sink, const std::string& name, io::GridLaw law);
/// Under "equilibrium/", where there are any.
void export_equilibrium_laws(const ArraySink& sink, std::optional<io::GridLaw> x,
                             std::optional<io::GridLaw> y);

Conclusion conclusion_of(const diagnostics::Verdict& verdict);

inline void append_row(io::Table& table, const std::vector<double>& row) {
  table.cells.insert(table.cells.end(), row.begin(), row.end());
}

/// The next step that has a row.
std::uint64_t next_row_step(const Process& process);
/// Runs a process to its end, and gives its rows from the present one on.
io::Table rows_to_end(Process& process, const Stop& stop);

/// Throws Interrupted if `stop` says so.
void stop_if_asked(const Stop& stop);

}  // namespace saddlefield::run
