#pragma once

#include "analysis/meanfield/solver.hpp"

namespace saddlefield::meanfield {

/// `side`'s Gibbs law in a potential, on the grid as it is.
GibbsLaw gibbs_law(const Grid& grid, Side side, double beta, std::span<const double> potential);

struct NewtonResult {
  GridEquilibrium equilibrium;  ///< Its `error` is the part that the residual accounts for.
  int iterations = 0;
};

/// Newton's method on the potentials with Armijo's backtracking, on fixed grids. It stops at a
/// residual of `tolerance`, or when rounding or the iteration limit allows no better.
NewtonResult newton(const PayoffOperator& payoff, double beta, Pair<Values> start,
                    double tolerance);

}  // namespace saddlefield::meanfield
