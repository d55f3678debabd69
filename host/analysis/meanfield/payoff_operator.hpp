#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "analysis/meanfield/grid.hpp"
#include "formula/game.hpp"

namespace saddlefield::meanfield {

/// The table K(x_i, y_j) over two grids, as one-player terms plus a coupling. The coupling is
/// stored at low rank when it has one. Cheap to copy, and safe to share among threads.
class PayoffOperator {
 public:
  /// The entries are right to about `tolerance`, or to rounding, unless the coupling would take
  /// more than `max_numbers` to store: see `shortfall`. Throws NumericalError if the payoff is
  /// not finite at a node.
  PayoffOperator(const formula::Game& game, Pair<Grid> grids, double tolerance,
                 std::size_t max_numbers);

  [[nodiscard]] const Pair<Grid>& grids() const;
  [[nodiscard]] const Grid& grid(Side side) const { return grids()[side]; }

  /// At each of `side`'s nodes, the sum of K over the opponent's nodes with the given masses, which
  /// may be signed: V = K q for x, and U = K'p for y.
  [[nodiscard]] Values potential(Side side, std::span<const double> opponent_masses) const;
  /// The same, into `result`.
  void potential(Side side, std::span<const double> opponent_masses,
                 std::span<double> result) const;

  /// The greatest entry less the least, roughly.
  [[nodiscard]] double range() const;
  /// About what rounding does to an entry.
  [[nodiscard]] double rounding() const;
  /// If the rank was cut short of the tolerance, the largest error that was seen; otherwise 0.
  [[nodiscard]] double shortfall() const;
  /// The multiplications in one `potential`.
  [[nodiscard]] std::size_t cost() const;
  /// About how many numbers the coupling would take on grids with so many nodes.
  [[nodiscard]] std::size_t numbers_for(Pair<std::size_t> nodes) const;
  /// Whether the coupling compressed so badly that it grows with the grids, as across a kink.
  [[nodiscard]] bool is_rough() const;

  /// The coupling is the sum of this many products of a feature of x and a feature of y. Empty if
  /// it is only a table.
  [[nodiscard]] std::optional<std::size_t> rank() const;
  /// The sum of each feature under `masses`.
  [[nodiscard]] Values feature_sums(Side side, std::span<const double> masses) const;
  /// The features' covariance matrix under the law with `masses`.
  [[nodiscard]] Values feature_covariance(Side side, std::span<const double> masses) const;
  /// A combination of the features, at each node.
  [[nodiscard]] Values combine_features(Side side, std::span<const double> coefficients) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// K between one point of `side` and each of the opponent's `others`.
std::vector<double> payoff_slice(const formula::Game& game, Side side,
                                 std::span<const double> point, std::span<const double> others);

/// The mean of K over `opponents` at each of `side`'s nodes, in time linear in the particles.
/// It is as accurate as the opponent's grid resolves K where they are.
Values cloud_potential(const formula::Game& game, const PayoffOperator& payoff, Side side,
                       const Cloud& opponents);

}  // namespace saddlefield::meanfield
