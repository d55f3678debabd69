#pragma once

#include "analysis/meanfield/law.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::meanfield {

struct InitialDensity {
  Grid grid;
  Values masses;
  /// The standard deviation of the blur that gave atoms or edges a density; 0 if there was none.
  double blur = 0;
};

/// The law of a player's first particles, on a grid that carries it to `tolerance` with at most
/// `max_nodes`. `length` is the domain's own scale. Requires a law other than the equilibrium.
InitialDensity initial_density(const Player& player, double length, double tolerance,
                               std::size_t max_nodes);

}  // namespace saddlefield::meanfield
