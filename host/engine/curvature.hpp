#pragma once

#include <array>
#include <span>
#include <vector>

#include "formula/game.hpp"

namespace saddlefield::engine {

/// Second derivatives of the payoff at some of a player's points, along the stiffest direction
/// that a few power iterations find. On a sphere they include its own curvature. Kinks add nothing.
struct Curvature {
  /// The mean over the opponents: positive where the player's potential is convex.
  std::vector<double> convexity;
  /// The mean size, which bounds the convexity under a reweighting of like opponents.
  std::vector<double> size;
  /// The mean size of the change in the opponent's gradient. Empty unless asked for.
  std::vector<double> coupling;
};

/// Finite differences at up to `rows` of `points`, against up to `columns` of `opponents`.
Curvature measure_curvature(const formula::Game& game, Side side, const Cloud& points,
                            const Cloud& opponents, std::size_t rows, std::size_t columns,
                            bool with_coupling);

/// The value below which `fraction` of `values` lie; 0 if there are none.
double quantile(std::vector<double> values, double fraction);

/// Removes from each row of `vectors` what points out of a sphere at that row of `points`.
void make_tangent(const Domain& domain, std::span<const double> points, std::span<double> vectors);

/// Up to `most` evenly spaced particles, without weights.
Cloud thinned(const Cloud& cloud, std::size_t most);

}  // namespace saddlefield::engine
