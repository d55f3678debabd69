#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/csv.hpp"
#include "io/value.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::diagnostics {

/// What a run's rows say about its long-time behaviour.
struct Verdict {
  enum class Kind : std::uint8_t { kConverged, kCycling, kMetastable, kUndecided };

  Kind kind = Kind::kUndecided;
  /// The column that `rate`, or `period` and `amplitude`, belong to.
  std::string signal;
  /// Converged: the signal fell like exp(-rate t). Empty if the rows show no fall to fit.
  std::optional<double> rate;
  std::optional<double> period;
  /// Cycling: half the signal's range over a period.
  std::optional<double> amplitude;
  /// The reasons, a sentence each.
  std::vector<std::string> evidence;
};

/// "converged", "cycling", "metastable" or "undecided".
std::string kind_name(Verdict::Kind kind);
/// run.json's `verdict`: kind, evidence, and whichever of the other fields are set.
io::Value to_value(const Verdict& verdict);
/// One line for a terminal, such as "cycling, with period 7.48 and amplitude 0.817 in sin_x".
/// A verdict with no figure gives its evidence.
std::string headline(const Verdict& verdict);

/// A request to go on from the end of a run at half its step, to tell a cycle of the game from
/// one of the integrator.
struct Rerun {
  double time = 0;         ///< For how long.
  double row_spacing = 0;  ///< The most time between rows.
  /// Particles a player that resolve the cycle; more are not needed.
  std::size_t particles = 0;
  /// For `output.diagnostics`. Usually empty.
  std::vector<std::string> diagnostics;
  /// Gives a plain algorithm its trial step, so that it spirals inwards where it spiralled
  /// outwards.
  bool damped = false;
};

/// Gives the rows of a rerun. For particles, run
/// `half_step_experiment` with an Observer of its own. For a flow, go on with half the step.
/// A NumericalError that it throws becomes evidence; any other exception passes through.
using HalfStep = std::function<io::Table(const Rerun&)>;

/// The experiment that answers `rerun`, with `every` set and one replica. The run of `experiment`
/// ended at `end_time`, with the clouds `x` and `y` in its first replica; its first step was `dt`.
Experiment half_step_experiment(const Experiment& experiment, const Rerun& rerun, double dt,
                                double end_time, Cloud x, Cloud y);

/// What the verdict must know beside the rows. An observer's `setting()` gives it.
struct Setting {
  /// The scales are those of the equilibrium, and 0 where there is none.
  struct Player {
    Domain domain;
    std::size_t n = 0;  ///< 0 in a flow.
    double spread = 0;  ///< A standard deviation.
    /// The mean curvature of the player's potential, times its speed.
    double stiffness = 0;
    /// About how long the player takes to share out its mass, across any barriers.
    double relaxation_time = 0;
    /// The standard deviation of the payoff behind the `probe_` column.
    double probe_spread = 0;
    double width = 0;          ///< The standard deviation within one well.
    std::size_t substeps = 1;  ///< The steps that it takes in one dt.
  };

  Player x, y;
  std::size_t replicas = 1;
  bool noisy = true;  ///< Whether beta is finite.
  /// Noise spreads a player for ever, so no state recurs.
  bool escapes = false;
  /// The gap of an equilibrium in quadratic wells: half the dimensions over beta. 0 if beta varies.
  double thermal_gap = 0;
  /// A strictly convex-concave quadratic game, whose flow has no cycle.
  bool linear = false;
  std::string moment_prefix;  ///< What stands before "mean_x" and "var_x".
  /// The names of the `observe` columns.
  std::vector<std::string> observables;
};

/// Judges the rows of a run or a flow. It calls `half_step` only on seeing a cycle or a sign of
/// one, and at most twice; if `half_step` is empty, a cycle stays undecided.
Verdict judge(const io::Table& rows, const Setting& setting, const HalfStep& half_step);

}  // namespace saddlefield::diagnostics
