#pragma once

#include <cstddef>
#include <memory>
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
  /// may be signed: V = K q for x, and U = K'p for y. Costs about `stored_numbers` operations.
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
  [[nodiscard]] std::size_t stored_numbers() const;
  /// False when the coupling is a plain table.
  [[nodiscard]] bool is_factored() const;
  /// If factored, the coupling is factor(x) factor(y)'.
  [[nodiscard]] std::size_t rank() const;
  /// Column-major: `rank` functions at the side's nodes.
  [[nodiscard]] std::span<const double> factor(Side side) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// The mean of K over `opponents` at each of `side`'s nodes, in time linear in the particles.
/// It is as accurate as the opponent's grid resolves K where they are.
Values cloud_potential(const formula::Game& game, const PayoffOperator& payoff, Side side,
                       const Cloud& opponents);

}  // namespace saddlefield::meanfield
