#pragma once

#include <string>
#include <vector>

#include "analysis/meanfield/solver.hpp"

namespace saddlefield::diagnostics {

/// What one player, the replier, faces when its opponent has a given law.
struct Reply {
  const formula::Game& game;
  Side replier;
  const meanfield::Grid& grid;
  /// The mean of K over the opponent's law, at the nodes of `grid`.
  meanfield::Values potential;
  /// The opponent's law, with signed weights. It is used only past the edge of a window.
  Cloud opponents;

  /// The most that the replier can gain: the potential's maximum for y, minus its minimum for x.
  [[nodiscard]] double best_gain() const;
  /// KL from `law`, on `grid`, to the Gibbs response; infinite if there is no response.
  [[nodiscard]] double divergence_from(const meanfield::Law& law, double beta) const;
  /// The same from the replier's equilibrium, and accurate however near that the response is.
  [[nodiscard]] double divergence_from(const meanfield::GridEquilibrium& equilibrium) const;
};

/// The probe is the payoff against one fixed point of no special symmetry. These give it at the
/// nodes of `side`'s grid, its standard deviation under `law`, and the words for its column.
meanfield::Values probe_values(const formula::Game& game, Side side, const meanfield::Grid& grid);
double probe_spread(const formula::Game& game, Side side, const meanfield::Law& law);
std::string probe_method(const formula::Game& game, Side side);

}  // namespace saddlefield::diagnostics
