#include "analysis/meanfield/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/meanfield/first_grids.hpp"
#include "analysis/meanfield/newton.hpp"
#include "analysis/meanfield/quadrature_error.hpp"
#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/window.hpp"

namespace saddlefield::meanfield {
namespace {

/// The accuracy of the stages on the way to beta.
constexpr double kRoughly = 3e-3;
constexpr int kMaxWindows = 24;
/// A player that is not confined by this many ever wider windows' opponents never will be.
constexpr int kMaxUnconfinedWindows = 3;
/// What is worth aiming for with a kink along x = y. On lines, it is per unit of beta.
constexpr double kKinkedLineTolerance = 3e-10;
constexpr double kKinkedPlaneTolerance = 1e-6;
constexpr std::size_t kMaxSolverLineNodes = 1U << 14;
constexpr std::size_t kMaxLineTable = 1U << 24;

class GridSolver {
 public:
  GridSolver(const formula::Game& game, double beta, Effort effort)
      : game_(game), beta_(beta), effort_(std::move(effort)) {
    if (has_plane(game)) return;
    effort_.max_nodes = std::min(effort_.max_nodes, kMaxSolverLineNodes);
    effort_.max_numbers = std::min(effort_.max_numbers, kMaxLineTable);
  }

  GridEquilibrium solve(const Pair<Grid>& first) {
    find_windows(first);
    double tolerance = effort_.tolerance;
    move_to(grids(), beta_, tolerance);
    bool resolved = adapt(beta_, tolerance);
    GridEquilibrium best = checked();
    while (resolved && !is_final(best)) {
      const Pair<Grid> before = grids();
      resolved = adapt(beta_, tolerance /= 30);
      if (grids() == before && !(resolved && halve_where_heavy(tolerance))) break;
      const GridEquilibrium next = checked();
      const bool stalled = next.error > best.error / 2 && best.error < 1e3 * effort_.tolerance;
      if (next.error < best.error) best = next;
      if (stalled) break;
    }
    if (!(best.error <= effort_.acceptable)) out_of_reach(beta_, best.error);
    return best;
  }

 private:
  [[nodiscard]] const Pair<Grid>& grids() const { return now_->payoff.grids(); }

  [[noreturn]] void out_of_reach(double beta, double error) const {
    throw NumericalError(
        fmt::format("The equilibrium is out of reach: at beta = {:.4g}, grids of {} and {} nodes "
                    "leave an error of about {:.1g}, and may grow no more. Lower beta, or smooth "
                    "the payoff's kinks and peaks.",
                    beta, grids().x.size(), grids().y.size(), error));
  }

  [[nodiscard]] double quadrature_errors(double tolerance) const {
    return quadrature_error(game_, *now_, Side::kX, tolerance) +
           quadrature_error(game_, *now_, Side::kY, tolerance);
  }

  /// The present solution, with its whole error.
  [[nodiscard]] GridEquilibrium checked() const {
    GridEquilibrium solution = *now_;
    solution.error += quadrature_errors(goal(effort_.tolerance));
    return solution;
  }

  [[nodiscard]] bool is_final(const GridEquilibrium& solution) const {
    const double rounding = 100 * beta_ * solution.payoff.rounding() + 3 * solution.residual;
    return solution.error <= std::max(goal(effort_.tolerance), rounding);
  }

  [[nodiscard]] double goal(double tolerance) const {
    if (!game_.has_kinks() || !now_->payoff.is_rough()) return tolerance;
    return std::max(tolerance,
                    has_plane(game_) ? kKinkedPlaneTolerance : kKinkedLineTolerance * beta_);
  }

  /// Solves on other grids, starting from the present potentials.
  int move_to(const Pair<Grid>& next, double beta, double tolerance) {
    Pair<Values> start;
    for (const Side side : kSides) {
      start[side] = grids()[side].interpolate(now_->potentials[side], next[side]);
    }
    // The table serves every beta up to the last.
    const PayoffOperator payoff(game_, next, 0.3 * tolerance / std::max(1.0, beta_),
                                effort_.max_numbers);
    for (const Side side : kSides) {
      if (!next[side].is_window()) continue;
      const Values response = payoff.potential(
          side,
          next[opponent(side)].deposit(now_->laws[opponent(side)].masses, grids()[opponent(side)]));
      const std::size_t dim = next[side].domain().dim;
      for (std::size_t i = 0; i < response.size(); ++i) {
        const auto point = std::span(next[side].points()).subspan(i * dim, dim);
        if (!grids()[side].contains(point)) start[side][i] = response[i];
      }
    }
    return iterate(payoff, beta, std::move(start), tolerance);
  }

  int iterate(const PayoffOperator& payoff, double beta, Pair<Values> start, double tolerance) {
    if (effort_.cancelled && effort_.cancelled()) throw Interrupted("Interrupted.");
    NewtonResult result =
        newton(payoff, beta, std::move(start), tolerance < kRoughly ? 1e-3 * tolerance : 0.01);
    now_ = std::move(result.equilibrium);
    return result.iterations;
  }

  [[nodiscard]] bool fits(const Pair<std::vector<Axis>>& axes) const {
    const std::size_t x = node_count(axes.x);
    const std::size_t y = node_count(axes.y);
    if (std::max(x, y) > effort_.max_nodes) return false;
    if (now_->payoff.numbers_for({x, y}) <= effort_.max_numbers) return true;
    // A smooth table will compress on finer grids.
    return !now_->payoff.rank() && !game_.has_kinks() && has_plane(game_);
  }

  /// The axes that the present solution asks for. A density is followed as many levels down as it
  /// needs; an exponent only one, since the next must come from the formula.
  [[nodiscard]] Pair<std::vector<Axis>> wanted_axes(double tolerance) const {
    Pair<std::vector<Axis>> axes;
    for (const Side side : kSides) {
      const GibbsLaw& law = now_->laws[side];
      // A smooth exponent's nodes are exact, and its roughness hardly reaches the quadrature.
      const double slack = tolerance >= kRoughly ? 30 : game_.has_kinks() ? 3 : 1000;
      axes[side] = split_above(law.grid, exponent_errors(law, now_->beta * now_->payoff.rounding()),
                               slack * tolerance);
      const Grid dense = refined_gibbs(law, Use::kQuadrature, tolerance).grid;
      for (std::size_t a = 0; a < axes[side].size(); ++a) {
        axes[side][a] = axes[side][a].joined(dense.axes()[a]);
      }
    }
    return axes;
  }

  /// Refines until the grids meet `tolerance`. False if the limits came first.
  bool adapt(double beta, double tolerance) {
    for (;;) {
      if (now_->payoff.shortfall() > 0) return false;
      double affordable = goal(tolerance);
      Pair<std::vector<Axis>> axes = wanted_axes(affordable);
      while (!fits(axes) && affordable < 1) axes = wanted_axes(affordable *= 3);
      const bool limited = affordable > goal(tolerance);
      if (!fits(axes) || (axes.x == grids().x.axes() && axes.y == grids().y.axes())) {
        return !limited;
      }
      move_to({grids().x.with_axes(axes.x), grids().y.with_axes(axes.y)}, beta, tolerance);
      if (limited) return false;
    }
  }

  bool halve_where_heavy(double tolerance) {
    Pair<std::vector<Axis>> axes;
    for (const Side side : kSides) {
      const Law& law = now_->laws[side];
      axes[side] = split_above(law.grid, panel_masses(law.grid, law.masses), tolerance);
    }
    if (!fits(axes) || (axes.x == grids().x.axes() && axes.y == grids().y.axes())) return false;
    move_to({grids().x.with_axes(axes.x), grids().y.with_axes(axes.y)}, beta_, tolerance);
    return true;
  }

  /// Raises beta from where the laws are nearly flat, with the windows as walls.
  void continue_in_beta(const Pair<Grid>& windows) {
    const Pair<Grid> first = reveal_payoff(game_, windows, beta_, effort_.tolerance);
    const PayoffOperator payoff(game_, first, 0.3 * kRoughly / std::max(1.0, beta_),
                                effort_.max_numbers);
    double beta = std::min(beta_, 2 / payoff.range());
    int iterations =
        iterate(payoff, beta, {Values(first.x.size()), Values(first.y.size())}, kRoughly);
    for (;;) {
      const bool resolved = adapt(beta, kRoughly);
      if (now_->error > 1) out_of_reach(beta, now_->error);
      if (beta == beta_) return;
      if (!resolved) {
        const double error = quadrature_errors(effort_.acceptable);
        if (error > effort_.acceptable) out_of_reach(beta, error);
      }
      beta = std::min(beta_, beta * (iterations <= 2 ? 4 : 2));
      iterations = iterate(now_->payoff, beta, now_->potentials, kRoughly);
    }
  }

  [[nodiscard]] Reach reach(Side side) const {
    const GibbsLaw& law = now_->laws[side];
    if (!law.grid.is_window()) return {.axes = law.grid.axes()};
    const Cloud atoms = now_->laws[opponent(side)].atoms();
    return probe_outside(law, response_exponent(game_, beta_, side, atoms), negligible());
  }

  [[nodiscard]] double negligible() const { return 1e-4 * effort_.tolerance; }

  [[noreturn]] static void escapes(Side side) {
    throw NoEquilibrium(fmt::format(
        "The game has no equilibrium: the payoff does not {} fast enough in {} to hold it in the "
        "whole space, so its mass escapes from ever wider windows. Add a confining term, or choose "
        "a bounded domain.",
        side == Side::kX ? "rise" : "fall", name_of(side)));
  }

  /// Solves roughly, widening any window until it holds its law, and then trims it.
  void find_windows(const Pair<Grid>& first) {
    continue_in_beta(first);
    const Effort whole = effort_;
    std::optional<Side> culprit;  // The first to escape may drag the other along.
    for (int attempt = 0, unconfined = 0;; ++attempt) {
      const Pair<Reach> reaches{reach(Side::kX), reach(Side::kY)};
      const bool confined = reaches.x.confined && reaches.y.confined;
      if (culprit && reaches[*culprit].confined) culprit.reset();
      if (!culprit && !confined) culprit = reaches.x.confined ? Side::kY : Side::kX;
      effort_ = whole;
      if (confined && reaches.x.axes == grids().x.axes() && reaches.y.axes == grids().y.axes()) {
        break;
      }
      if (attempt == kMaxWindows) escapes(reaches.x.axes == grids().x.axes() ? Side::kY : Side::kX);
      if (culprit && ++unconfined > kMaxUnconfinedWindows) escapes(*culprit);
      const Side suspect = culprit.value_or(Side::kX);
      // A search that is probably in vain gets little to spend.
      if (!confined) {
        effort_.max_nodes = std::min<std::size_t>(whole.max_nodes, 1U << 14);
        effort_.max_numbers = std::min<std::size_t>(whole.max_numbers, 1U << 20);
      }
      try {
        const Pair<Grid> wider{grids().x.with_axes(reaches.x.axes),
                               grids().y.with_axes(reaches.y.axes)};
        if (reaches.x.far || reaches.y.far) {
          continue_in_beta({coarse_window(wider.x, first.x), coarse_window(wider.y, first.y)});
        } else {
          move_to(reveal_payoff(game_, wider, beta_, effort_.tolerance), beta_, kRoughly);
          adapt(beta_, kRoughly);
        }
      } catch (const NumericalError&) {
        if (!culprit) throw;
        escapes(suspect);
      }
    }
    const Pair<Grid> trimmed{grids().x.with_axes(trimmed_axes(now_->laws.x, 1e-4 * negligible())),
                             grids().y.with_axes(trimmed_axes(now_->laws.y, 1e-4 * negligible()))};
    if (trimmed.x != grids().x || trimmed.y != grids().y) move_to(trimmed, beta_, kRoughly);
  }

  /// The extent of `wide`, without its refinements.
  static Grid coarse_window(const Grid& wide, const Grid& first) {
    std::vector<Axis> axes = first.axes();
    for (std::size_t a = 0; a < axes.size() && first.is_window(); ++a) {
      axes[a] = axes[a].extended(wide.axes()[a].low()).extended(wide.axes()[a].high());
    }
    return first.with_axes(std::move(axes));
  }

  const formula::Game& game_;
  double beta_;
  Effort effort_;
  std::optional<GridEquilibrium> now_;
};

}  // namespace

bool has_plane(const formula::Game& game) {
  return std::ranges::any_of(kSides, [&](Side side) {
    const Domain& domain = game.domain(side);
    return domain.dim > (domain.kind == Domain::Kind::kSphere ? 2U : 1U);
  });
}

Effort Effort::for_diagnostics(const formula::Game& game) {
  if (has_plane(game)) return {.tolerance = 1e-5, .max_nodes = 1U << 16, .max_numbers = 1U << 24};
  return {.tolerance = game.has_kinks() ? 3e-6 : 1e-9, .max_numbers = 1U << 22};
}

Exponent response_exponent(const formula::Game& game, double beta, Side side,
                           const Cloud& opponents) {
  return [&game, beta, side, &opponents](std::span<const double> points) {
    std::vector<double> values = game.potential(side, points, opponents);
    for (double& value : values) value *= -cost_sign(side) * beta;
    return values;
  };
}

void require_finite(double beta, const std::string& place) {
  if (std::isfinite(beta)) return;
  throw InputError(
      place + " is infinite, and without noise the laws have no densities. Give a finite beta.");
}

void require_grids(const formula::Game& game, double beta) {
  require_finite(beta);
  for (const Side side : kSides) {
    if (const auto reason = why_no_grid(game.domain(side), side)) {
      throw InputError(*reason + " Such a game can only be run with particles.");
    }
  }
}

GridEquilibrium solve_on_grids(const formula::Game& game, double beta, const Effort& effort) {
  require_grids(game, beta);
  return GridSolver(game, beta, effort).solve(starting_grids(game, beta));
}

std::optional<GibbsLaw> gibbs_response(const formula::Game& game, double beta, Side side,
                                       const Grid& grid, std::span<const double> potential,
                                       const Cloud& opponents, double tolerance) {
  Values exponent(potential.begin(), potential.end());
  for (double& value : exponent) value *= -cost_sign(side) * beta;
  return resolve_gibbs(grid, exponent, tolerance, response_exponent(game, beta, side, opponents));
}

}  // namespace saddlefield::meanfield
