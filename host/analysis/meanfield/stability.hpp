#pragma once

#include <cstddef>
#include <functional>

#include "analysis/meanfield/solver.hpp"
#include "saddlefield/equilibrium.hpp"

namespace saddlefield::meanfield {

/// The `count` slowest modes of the flow linearised at `equilibrium`. Grids are refined until the
/// leading eigenvalue is right to `tolerance` times its modulus, or can grow no more;
/// `Spectrum::error` says what was reached. Rates below about 1e-13 are rounding.
Spectrum linear_stability(const GridEquilibrium& equilibrium, double eta, std::size_t count = 1,
                          double tolerance = 1e-3, const std::function<bool()>& cancelled = {});

/// The same in closed form, for a game that has a `gaussian_equilibrium`.
Spectrum gaussian_stability(const formula::Game& game, double eta, std::size_t count = 1);

}  // namespace saddlefield::meanfield
