#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "analysis/meanfield/law.hpp"
#include "analysis/meanfield/payoff_operator.hpp"
#include "formula/game.hpp"
#include "saddlefield/equilibrium.hpp"

namespace saddlefield::meanfield {

/// The regularised equilibrium on a pair of grids.
struct GridEquilibrium {
  double beta = 1;
  PayoffOperator payoff;
  Pair<GibbsLaw> laws;      ///< p* and q*, on the operator's grids.
  Pair<Values> potentials;  ///< V* = K q* and U* = K'p*.
  double expected_payoff = 0;
  double value = 0;     ///< E[K] + (H(p*) - H(q*)) / beta.
  double residual = 0;  ///< beta times the largest misfit of a potential, on the grids.
  /// The estimated error of the densities in total variation, from a finer quadrature.
  double error = 0;
};

/// How hard to try. Work is bounded by sizes, never by the clock, so results repeat.
struct Effort {
  /// The error to aim for.
  double tolerance = 1e-10;
  /// Once the grids may grow no more, the largest error that still counts as an answer.
  double acceptable = 1e-3;
  std::size_t max_nodes = 1U << 18;    ///< On each player's grid.
  std::size_t max_numbers = 1U << 26;  ///< In the payoff operator.
  /// Polled between solves; true throws Interrupted. May be empty.
  std::function<bool()> cancelled;

  /// For the reference of a run, far below any sampling floor, and quick to fail.
  static Effort for_diagnostics(const formula::Game& game);
};

/// Throws InputError, starting with `place`, if beta is infinite.
void require_finite(double beta, const std::string& place = "beta");
/// Throws InputError unless beta is finite and both players have grids.
void require_grids(const formula::Game& game, double beta);
/// Whether a player has more than one dimension.
bool has_plane(const formula::Game& game);
/// -beta V for x, or beta U for y. It keeps references to `game` and `opponents`.
Exponent response_exponent(const formula::Game& game, double beta, Side side,
                           const Cloud& opponents);

/// Newton's method with continuation in beta, on grids that refine themselves.
///
/// Every failure is an Error whose message is a reason in words: InputError if beta is infinite or
/// a player has no grid, NoEquilibrium, or NumericalError if `effort` does not reach.
GridEquilibrium solve_on_grids(const formula::Game& game, double beta, const Effort& effort = {});

/// The closed form, if both players live in the whole space and the payoff is quadratic.
/// Throws NoEquilibrium if such a game has none. Requires a finite beta.
std::optional<Pair<Gaussian>> gaussian_equilibrium(const formula::Game& game, double beta);

/// `side`'s Gibbs response to `opponents`, given their `potential` at the nodes of `grid`: the law
/// proportional to exp(-beta V) for x, or exp(beta U) for y, on a grid of its own. `opponents` is
/// used only where the response leaves a window, and its weights may be signed. Empty if the
/// response cannot be normalised.
std::optional<GibbsLaw> gibbs_response(const formula::Game& game, double beta, Side side,
                                       const Grid& grid, std::span<const double> potential,
                                       const Cloud& opponents, double tolerance = 1e-6);

}  // namespace saddlefield::meanfield
