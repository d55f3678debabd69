#pragma once

#include <functional>
#include <vector>

#include "analysis/meanfield/solver.hpp"
#include "analysis/meanfield/transport.hpp"

namespace saddlefield::meanfield {

struct Rates {
  double beta, eta;
};

/// Steps the flow on fixed grids.
///
/// The base method lets each player in turn take an implicit Euler step in the other's latest
/// potential, axis by axis. It is stable however stiff the diffusion, and with the faster player
/// last it has the right limit as eta goes to 0 or infinity. Its results with 1, 2, ... substeps
/// are extrapolated, which raises the order and measures the error.
class Stepper {
 public:
  static constexpr int kOrder = 6;

  /// `equilibrium`, which may be null, is on the operator's grids.
  Stepper(PayoffOperator payoff, const GridEquilibrium* equilibrium);

  struct Step {
    Pair<Values> masses;
    double error = 0;     ///< Estimated, in total variation. Infinite if the step broke down.
    double change = 0;    ///< In total variation.
    double rounding = 0;  ///< What `error` may be from rounding alone.
    /// The masses at the start and after every substep, end to end.
    Pair<Values> stages;

    /// Sets `between` to the masses at `share` of the way, and returns an estimate of their error.
    /// It takes no solve, but cannot follow what decays many times over within the step.
    double interpolate(double share, Pair<Values>& between) const;
  };
  /// `rates` takes the time since the step's start.
  Step step(const Pair<Values>& from, double duration, const std::function<Rates(double)>& rates);

  /// From the equilibrium, in total variation; infinite without one.
  [[nodiscard]] double distance(const Pair<Values>& masses) const;

 private:
  struct Worker {
    Pair<std::vector<AxisTransport>> transports;
    Pair<Values> masses, potentials;
  };

  void substeps(Worker& worker, double duration, std::span<const Rates> rates, Side first,
                bool balanced, Pair<Values>& stages) const;

  PayoffOperator payoff_;
  std::vector<Worker> workers_;
  Pair<Values> equilibrium_;
  /// For each axis, the scheme's own small rate at the equilibrium. Near the equilibrium it is
  /// subtracted, which makes that an exact fixed point.
  Pair<std::vector<Values>> defects_;
  /// At each node, the fastest rate of diffusion at unit temperature.
  Pair<Values> stiffness_;
};

}  // namespace saddlefield::meanfield
