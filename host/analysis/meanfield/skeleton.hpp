#pragma once

#include <array>
#include <optional>

#include "analysis/meanfield/grid.hpp"
#include "numerics/cross_approximation.hpp"

namespace saddlefield::meanfield {

/// A few rows and columns of a grid with two axes, whose crossings determine a family of functions
/// on all of it. A smooth coupling needs some 20 of each, however fine the densities make the grid.
class Skeleton {
 public:
  /// Gives members of the family along an axis, as columns: each a random function on a random
  /// line.
  using Fibres = std::function<Matrix(std::size_t axis, std::mt19937_64& random)>;

  /// Empty if it would not save half of the nodes.
  static std::optional<Skeleton> find(const Grid& grid, const Fibres& fibres,
                                      const CompressionGoal& goal);

  /// The grid's nodes at the crossings.
  [[nodiscard]] const Indices& nodes() const { return nodes_; }
  /// A function at every node, from its values at the crossings.
  [[nodiscard]] Vector spread(const Vector& values) const;
  /// The transpose: masses at the crossings that give each function the same sum.
  [[nodiscard]] Vector gather(std::span<const double> masses) const;
  /// The matrix whose quadratic form is the sum of a function's square under `masses`.
  [[nodiscard]] Matrix gram(std::span<const double> masses) const;
  /// Whether it needs most of the rows or columns, and so would grow with the grid.
  [[nodiscard]] bool fills_an_axis() const;
  /// The multiplications in `spread`.
  [[nodiscard]] std::size_t cost() const { return weights_[0].rows() * weights_[1].size(); }

 private:
  Skeleton(RowBasis first, RowBasis second);
  [[nodiscard]] Eigen::Map<const Matrix> as_table(std::span<const double> masses) const;

  std::array<Matrix, 2> weights_;
  Indices nodes_;
};

}  // namespace saddlefield::meanfield
