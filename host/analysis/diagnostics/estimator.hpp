#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "analysis/diagnostics/statistics.hpp"
#include "analysis/meanfield/solver.hpp"

namespace saddlefield::diagnostics {

/// What one player's law adds to a row. Here p is that law, and B its opponent's Gibbs response.
template <class T>
struct PerMeasure {
  T w1{}, w2{}, kl{};  ///< From p to its equilibrium.
  /// KL(opponent's equilibrium | B). Over both players, kl + response_kl sums to beta NI.
  T response_kl{};
  /// The most that the opponent can gain against p. Over both players it sums to the gap.
  T best_reply{};
  /// The mean over p of the payoff against one fixed point.
  T probe{};
};
using Readings = PerMeasure<double>;

/// The diagnostics that an experiment asks for.
struct Wanted {
  bool w1 = true, w2 = true, kl = true, ni = true, gap = true;

  [[nodiscard]] bool needs_kl() const { return kl || ni; }
  [[nodiscard]] bool needs_distances() const { return w1 || w2 || needs_kl(); }
};

/// Measures some of the readings of one player's cloud. Safe to share among threads.
class Estimator {
 public:
  Estimator() = default;
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;
  virtual ~Estimator() = default;

  virtual void read(Statistics& cloud, Readings& readings) const = 0;

  /// How each reading is made; empty for one that this estimator leaves alone.
  PerMeasure<std::string> method;
  /// The mean readings of n independent draws from the equilibrium.
  Readings floor;
  /// The cost model's figure for `read` on one core.
  double seconds = 0;
};

/// A player's equilibrium on a grid.
struct GridTarget {
  meanfield::GibbsLaw law;
  /// At any points of the domain, past the grid's window too.
  meanfield::Exponent log_density;
};

/// W1, W2 and KL for a player with one axis.
std::unique_ptr<Estimator> line_estimator(GridTarget target, std::size_t n, Wanted wanted);
/// W1, W2 and KL for a player with two axes.
std::unique_ptr<Estimator> plane_estimator(GridTarget target, std::size_t n, Wanted wanted);
/// Lower bounds on W1, W2 and KL to a Gaussian of any dimension.
std::unique_ptr<Estimator> gaussian_estimator(const Gaussian& target, std::size_t n, Wanted wanted);

/// The opponent's replies to `side`'s cloud in a quadratic game, in closed form. `saddle` is the
/// equilibrium at beta = 1; `beta` may be infinite.
std::unique_ptr<Estimator> quadratic_reply_estimator(const formula::QuadraticForm& form,
                                                     const meanfield::Pair<Gaussian>& saddle,
                                                     double beta, Side side, std::size_t n);
/// The replies on the operator's grids. Without `equilibrium`, only the best one.
std::unique_ptr<Estimator> grid_reply_estimator(
    const formula::Game& game, const meanfield::PayoffOperator& payoff,
    std::shared_ptr<const meanfield::GridEquilibrium> equilibrium, Side side, std::size_t n,
    Wanted wanted);
/// A lower bound on the best reply, in any dimension.
std::unique_ptr<Estimator> search_reply_estimator(const formula::Game& game, Side side,
                                                  std::size_t n);

}  // namespace saddlefield::diagnostics
