#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "formula/game.hpp"
#include "plan/plan.hpp"

namespace saddlefield::plan {

/// Whether the particles carry weights, by their algorithm or from the start.
bool is_weighted(const Experiment& experiment);

/// The recipes that an experiment allows, cheapest first. A run takes the first that is accurate
/// enough for its clouds. Plans are built on demand.
class Ladder {
 public:
  /// Throws InputError if the payoff cannot go by a forced method.
  Ladder(const Experiment& experiment, formula::Game game, bool on_gpu);

  [[nodiscard]] std::size_t size() const { return recipes_.size(); }
  [[nodiscard]] const Recipe& recipe(std::size_t rung) const { return recipes_[rung]; }
  [[nodiscard]] const Plan& plan(std::size_t rung) const { return plan(recipes_[rung]); }

  /// Modelled seconds for a step that sweeps what could be expanded. Infinite if that is forbidden.
  [[nodiscard]] double swept_seconds() const { return swept_seconds_; }
  /// Why cheaper-looking methods are not on the ladder, in sentences.
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  const Plan& plan(const Recipe& recipe) const;
  [[nodiscard]] double seconds(const Recipe& recipe) const;
  void add_separable();
  void add_spectral(bool separates);
  void add_swept(bool separates);

  formula::Game game_;
  Setting setting_;
  std::array<std::size_t, 2> counts_;
  Arithmetic pair_arithmetic_;
  bool averages_;
  std::vector<Recipe> recipes_;
  double swept_seconds_ = HUGE_VAL;
  std::vector<std::string> remarks_;
  mutable std::vector<std::unique_ptr<const Plan>> plans_;
};

}  // namespace saddlefield::plan
