#pragma once

#include "analysis/meanfield/grid.hpp"
#include "formula/game.hpp"

/// Grids to start from, before any density is known.
namespace saddlefield::meanfield {

/// The grid from which refinement starts.
Grid first_grid(const Domain& domain);
/// `first_grid` for each player, but with a window moved to the Gaussian equilibrium if there is
/// one, or away from where the payoff is so large that rounding would hide its shape.
Pair<Grid> starting_grids(const formula::Game& game, double beta);
/// Refines `grids` until they see the payoff's narrow peaks.
Pair<Grid> reveal_payoff(const formula::Game& game, Pair<Grid> grids, double beta,
                         double tolerance);

}  // namespace saddlefield::meanfield
