#pragma once

#include "analysis/meanfield/solver.hpp"

namespace saddlefield::meanfield {

/// How far `side`'s exponent moves when the opponent's quadrature is refined and K is read from the
/// formula. The inverse of the Newton matrix expands no vector, so this bounds the laws' change.
double quadrature_error(const formula::Game& game, const GridEquilibrium& solution, Side side,
                        double tolerance);

}  // namespace saddlefield::meanfield
