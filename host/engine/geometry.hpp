#pragma once

#include <array>

#include "engine/clouds.hpp"
#include "plan/plan.hpp"

namespace saddlefield::engine {

/// How the work of a step is cut among teams. It fixes the order of every sum, so it depends on the
/// plan and the clouds' sizes alone, and never on threads or replicas.
struct Geometry {
  struct Player {
    Index chunk_size = 0;
    int chunks = 1;
    int bands = 1;
    Index band_size = 0;
    int slots = 1;
    Index tile = 0;  ///< The side of a tile of matrix products.
  };

  Geometry(const plan::Plan& plan, const Shapes& shapes);

  [[nodiscard]] int all_diagonals() const { return std::min(player[0].bands, player[1].bands); }
  [[nodiscard]] int tiles_per_diagonal() const {
    return std::max(player[0].bands, player[1].bands);
  }

  std::array<Player, 2> player;
  int diagonals_per_launch = 1;
};

}  // namespace saddlefield::engine
