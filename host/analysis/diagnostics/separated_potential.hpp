#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "formula/game.hpp"
#include "formula/program.hpp"

namespace saddlefield::diagnostics {

/// One player's potential in a separable game, up to a constant. It sees the opponent's cloud only
/// through a few coefficients, so a value costs the same at any size of that cloud.
class SeparatedPotential {
 public:
  /// Empty unless the whole payoff separates. `typical_x` is a point of x's domain.
  static std::optional<SeparatedPotential> of(const formula::Game& game, Side side,
                                              std::span<const double> typical_x);

  [[nodiscard]] std::vector<double> coefficients(const Cloud& opponents) const;
  /// At each row of `points`.
  [[nodiscard]] std::vector<double> values(std::span<const double> points,
                                           std::span<const double> coefficients) const;
  [[nodiscard]] std::vector<double> gradient(std::span<const double> point,
                                             std::span<const double> coefficients) const;

  /// The operations for one opponent's share of the coefficients, and for one value.
  [[nodiscard]] double cost_per_opponent() const { return features_.cost(); }
  [[nodiscard]] double cost_per_value() const { return value_.cost(); }

 private:
  struct Entry {
    std::size_t own, other;
    double value;
  };

  SeparatedPotential(Side side, std::size_t rank, formula::Evaluator features,
                     formula::Evaluator value, formula::Evaluator gradient);
  [[nodiscard]] std::vector<double> evaluate(const formula::Evaluator& evaluator,
                                             std::span<const double> points,
                                             std::span<const double> coefficients) const;

  Side side_;
  std::size_t rank_;
  formula::Evaluator features_;  ///< The opponent's.
  /// These read the coefficients in place of the opponent's coordinates.
  formula::Evaluator value_, gradient_;
  std::vector<Entry> entries_;
};

}  // namespace saddlefield::diagnostics
