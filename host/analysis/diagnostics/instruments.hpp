#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/diagnostics/layout.hpp"

namespace saddlefield::diagnostics {

/// The best estimators that an experiment's game allows.
struct Instruments {
  meanfield::Pair<std::vector<std::unique_ptr<Estimator>>> estimators;
  Offered offered;
  /// The equilibrium of a player with one or two dimensions.
  meanfield::Pair<std::optional<meanfield::Law>> laws;
  /// The equilibrium's scales, for the verdict.
  meanfield::Pair<Setting::Player> scales;
  bool linear = false;
};

/// Solves the equilibrium, if `wanted` needs it and it exists.
Instruments choose_instruments(const Experiment& experiment, Wanted wanted);

/// Sets the scales of a player whose equilibrium is `law`.
void set_scales(Setting::Player& player, const meanfield::Law& law, const Experiment& experiment,
                Side side);

}  // namespace saddlefield::diagnostics
