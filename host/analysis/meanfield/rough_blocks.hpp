#pragma once

#include "analysis/meanfield/grid.hpp"
#include "formula/game.hpp"
#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {

/// For two players with one axis each. Where a kink or a ridge of K crosses a pair of panels, the
/// values at the nodes integrate badly, and refining both grids along it would take a huge table.
/// This corrects `table` there to the polynomial that has the integrals of K, so that the grids
/// need only resolve the densities and the potentials, which are smooth.
void project_rough_blocks(const formula::Game& game, const Pair<Grid>& grids, double tolerance,
                          Matrix& table);

}  // namespace saddlefield::meanfield
