#pragma once

#include <vector>

#include "formula/game.hpp"

namespace saddlefield::diagnostics {

/// What `side` gains: the mean of K over `opponents` for y, and minus that for x. This is the most
/// that gradient ascent finds from `start`, and infinite if it runs away.
double climb_from(const formula::Game& game, Side side, const Cloud& opponents,
                  std::vector<double> start);

}  // namespace saddlefield::diagnostics
