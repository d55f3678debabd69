#pragma once

#include <cstddef>
#include <optional>

#include "analysis/meanfield/law.hpp"
#include "formula/game.hpp"
#include "saddlefield/equilibrium.hpp"

namespace saddlefield::meanfield {

/// Draws particles from the equilibrium: on a grid, or from a Gaussian in any dimension.
class EquilibriumSampler {
 public:
  /// Throws as `solve_on_grids` does.
  EquilibriumSampler(const formula::Game& game, double beta);

  /// Each particle takes its draws 0, 1, ... up to its dimension plus one.
  [[nodiscard]] Cloud sample(Side side, std::size_t n, const Uniforms& uniforms) const;

 private:
  std::optional<Pair<Gaussian>> gaussians_;
  std::optional<Pair<GibbsLaw>> laws_;
};

}  // namespace saddlefield::meanfield
