#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnostics/columns.hpp"
#include "analysis/diagnostics/verdict.hpp"
#include "io/stored_run.hpp"
#include "saddlefield/experiment.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::diagnostics {

/// One replica at one step.
struct Sample {
  CloudView x, y;
  std::vector<double> observables;  ///< From Simulation::observables.
};

/// Turns clouds into the rows of diagnostics.csv.
///
/// The columns depend on the game, beta, the counts, the replicas and `output.diagnostics`, never
/// on the run's length. A row depends on its arguments alone, so there is nothing to checkpoint,
/// and is the same bytes on any thread count. An observer owns scratch memory: use one a thread.
class Observer {
 public:
  /// Solves the equilibrium and measures the sampling floors. Throws InputError for an unknown
  /// name in `output.diagnostics`, or an `observe` name that a column already has. A diagnostic
  /// that does not apply to the game is left out, with a note.
  explicit Observer(const Experiment& experiment);
  Observer(Observer&&) noexcept;
  Observer& operator=(Observer&&) noexcept;
  ~Observer();

  [[nodiscard]] const Columns& columns() const;

  /// One value a column. With several replicas, a column holds their mean and `<name>_se` its
  /// standard error.
  [[nodiscard]] std::vector<double> row(std::uint64_t step, double time,
                                        std::span<const Sample> replicas);

  /// The cost model's figure for a row of all replicas on one core, to compare with
  /// PlanSummary::seconds_per_step. It depends on the experiment alone.
  [[nodiscard]] double seconds_per_row() const;

  /// The equilibrium that the distances refer to, if it was solved on a grid.
  [[nodiscard]] std::optional<io::GridLaw> equilibrium(Side side) const;

  /// For `judge`. It stays valid after the observer is gone.
  [[nodiscard]] Setting setting() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saddlefield::diagnostics
