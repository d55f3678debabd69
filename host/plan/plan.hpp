#pragma once

#include <array>
#include <vector>

#include "formula/model.hpp"
#include "formula/program.hpp"
#include "kernels/common/layout.hpp"
#include "plan/recipe.hpp"
#include "plan/separate.hpp"

namespace saddlefield::plan {

/// What a plan depends on, beside the formulas. No run-time value is part of it.
struct Setting {
  std::array<Domain, 2> domains;
  bool weighted = false;
  bool on_gpu = false;
};

/// The programs that the kernels run for one recipe.
///
/// Uniform nodes take the model's parameters followed by the coordinates of a typical x particle.
struct Plan {
  struct Player {
    formula::Program
        features;  ///< `pair_features` values, then `moments`, of which the first is 1.
    formula::Program gradient;
    formula::Program observables;  ///< The first is 1.
    int pair_features = 0;
    int unit = -1;
    int moments = 1;
    int sums = 0;
    std::vector<kernels::Tally> tallies;
    std::vector<int> axes;  ///< The coordinates that the spectral term depends on.
  };

  Plan(const formula::Model& model, Setting setting, Recipe recipe);

  [[nodiscard]] bool sweeps() const { return slopes.outputs > 0; }
  [[nodiscard]] bool expands() const {
    return recipe.is_spectral() && separation.rest != Graph::kZero;
  }
  [[nodiscard]] bool uses_cublas() const { return uses_products && setting.on_gpu; }
  /// Separable features on the side that has fewer.
  [[nodiscard]] std::size_t rank() const;
  [[nodiscard]] std::size_t pair_bytes() const {
    return recipe.arithmetic == Arithmetic::kDouble ? 8 : 4;
  }

  Setting setting;
  Recipe recipe;
  Graph graph;
  Separation separation;
  std::array<Player, 2> player;
  formula::Program slopes;
  std::vector<kernels::Form> forms;
  /// Whether the forms are so wide that the sweep is best made of large matrix products.
  bool uses_products = false;
};

}  // namespace saddlefield::plan
