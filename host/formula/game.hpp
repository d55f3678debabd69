#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "saddlefield/experiment.hpp"

namespace saddlefield::formula {

struct Model;

/// K = x'Qx/2 + x'Py - y'Ry/2 + a'x + b'y + c, with row-major matrices.
struct QuadraticForm {
  std::vector<double> q, p, r, a, b;
  double c = 0;
};

/// An experiment's formulas, evaluated plainly in double precision: the oracle for every compiled
/// plan. Points are the rows of row-major arrays. Cheap to copy, and safe to share among threads.
class Game {
 public:
  /// Throws InputError for a faulty formula, or one that is not periodic on its torus.
  explicit Game(const Experiment& experiment);

  [[nodiscard]] const Domain& domain(Side side) const;

  /// K(x_i, y_j), row-major with a row for each x_i.
  [[nodiscard]] std::vector<double> table(std::span<const double> xs,
                                          std::span<const double> ys) const;
  /// K(x_i, y_i).
  [[nodiscard]] std::vector<double> values(std::span<const double> xs,
                                           std::span<const double> ys) const;
  /// The gradient of K at (x_i, y_i) with respect to `side`, a row a point. Not projected.
  [[nodiscard]] std::vector<double> gradients(Side side, std::span<const double> xs,
                                              std::span<const double> ys) const;
  /// The mean of K over `opponents`, at each of `side`'s points.
  [[nodiscard]] std::vector<double> potential(Side side, std::span<const double> points,
                                              const Cloud& opponents) const;
  /// The gradient of `potential`, a row a point. Not projected.
  [[nodiscard]] std::vector<double> potential_gradient(Side side, std::span<const double> points,
                                                       const Cloud& opponents) const;

  [[nodiscard]] std::size_t observable_count() const;
  [[nodiscard]] Side observable_side(std::size_t index) const;
  /// The `index`th `observe` formula at each point of its player.
  [[nodiscard]] std::vector<double> observe(std::size_t index,
                                            std::span<const double> points) const;

  /// The coefficients, if the payoff is a polynomial of degree at most 2.
  [[nodiscard]] std::optional<QuadraticForm> quadratic() const;
  /// Whether the payoff uses abs, relu, min, max or norm.
  [[nodiscard]] bool has_kinks() const;
  /// The arithmetic operations in one value of K, for cost models.
  [[nodiscard]] std::size_t operation_count() const;

  /// The formula graph, for the planner.
  [[nodiscard]] const Model& model() const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace saddlefield::formula
