#include "analysis/meanfield/flow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/meanfield/first_grids.hpp"
#include "analysis/meanfield/flow_grids.hpp"
#include "analysis/meanfield/flow_state.hpp"
#include "analysis/meanfield/initial_density.hpp"
#include "analysis/meanfield/newton.hpp"
#include "analysis/meanfield/rate_schedule.hpp"
#include "analysis/meanfield/stepper.hpp"

namespace saddlefield::meanfield {
namespace {

/// A step's error is also kept below this share of its change, so that a decay is followed far
/// below the tolerance.
constexpr double kShareOfChange = 1e-3;
/// The estimate for a moment inside a step is pessimistic, and that error is not carried forward.
constexpr double kInterpolationSlack = 4;
/// This close to the equilibrium, the flow has arrived and takes no more steps.
constexpr double kArrived = 1e-10;
/// A step that leaves the grids' error this many times the tolerance is taken again on finer ones.
constexpr double kRetakeAbove = 30;
/// New grids are dear, so they also split the panels within this factor of needing it.
constexpr double kRefineAhead = 4;
/// With the grids at their limits, the largest error that is still an answer.
constexpr double kAcceptableGridError = 1e-3;
constexpr std::size_t kMaxLineNodes = 1U << 15;
constexpr std::size_t kMaxFlowNodes = 1U << 18;
constexpr std::size_t kMaxFlowNumbers = 1U << 25;
constexpr double kWidestWindow = 1e15;

/// The scale against which a blur is small.
double domain_length(const Grid& grid) {
  double length = HUGE_VAL;
  for (const Axis& axis : grid.axes()) length = std::min(length, (axis.high() - axis.low()) / 8);
  return grid.is_window() ? std::min(1.0, length) : length;
}

}  // namespace

struct Flow::Parts {
  formula::Game game;
  RateSchedule beta, eta;
  double tolerance;
  std::optional<GridEquilibrium> reference;  ///< On the solver's own grids.
  std::string why_none;
  /// No flow's grid is coarser: it shows the payoff's peaks and carries the equilibrium.
  Pair<Grid> base;

  std::optional<FlowPoint> point;
  std::optional<PayoffOperator> payoff;
  std::optional<GridEquilibrium> equilibrium;
  std::optional<Stepper> stepper;

  /// The accepted step from `point`, kept until the flow is asked to pass its end.
  struct Ahead {
    Stepper::Step step;
    Pair<GridDemand> demands;
    double next_step;
    /// The last shorter step from `point` that `masses_after` took.
    std::optional<std::pair<double, Stepper::Step>> shorter;
  };
  std::optional<Ahead> ahead;
  double shown_time = 0;
  Pair<Values> shown_masses;
  std::optional<Pair<Law>> shown;

  static formula::Game checked_game(const Experiment& experiment) {
    formula::Game game(experiment);
    require_finite(experiment.dynamics.beta.value, experiment.where("dynamics.beta"));
    require_grids(game, 1);
    return game;
  }

  Parts(const Experiment& experiment, const FlowOptions& options)
      : game(checked_game(experiment)),
        beta(experiment, experiment.dynamics.beta, "dynamics.beta"),
        eta(experiment, experiment.dynamics.eta, "dynamics.eta"),
        tolerance(options.tolerance > 0 ? options.tolerance
                  : has_plane(game)     ? 1e-4
                                        : 1e-5),
        base{first_grid(experiment.x.domain), first_grid(experiment.y.domain)} {
    why_none = "beta changes with time, and the equilibrium with it.";
    try {
      if (beta.is_constant()) {
        reference = solve_on_grids(game, beta.at(0), Effort::for_diagnostics(game));
        why_none.clear();
      }
    } catch (const NumericalError& error) {
      why_none = error.what();
    }
    if (!reference) base = reveal_payoff(game, base, beta.at(0), tolerance);
    for (const Side side : kSides) {
      if (!reference) continue;
      base[side] =
          refined_gibbs(reference->laws[side], Use::kInterpolation, tolerance, kMaxFlowNodes / 4)
              .grid;
    }
  }

  void start(const Experiment& experiment) {
    FlowPoint first{.grids = base, .step = 1e-3 / std::max(1.0, eta.at(0))};
    for (const Side side : kSides) {
      const Player& player = experiment.player(side);
      const InitialDensity density =
          player.init.kind == InitialLaw::Kind::kEquilibrium
              ? equilibrium_density(side)
              : initial_density(player, domain_length(base[side]), tolerance, start_nodes(side));
      first.grids[side] = density.grid.joined(base[side]);
      first.masses[side] = carry(density.masses, density.grid, first.grids[side]);
      first.peaks[side] = no_errors(first.grids[side]);
      first.blurs[side] = density.blur;
    }
    adopt(std::move(first));
    for (const Side side : kSides) {
      if (equilibrium && experiment.player(side).init.kind == InitialLaw::Kind::kEquilibrium) {
        point->masses[side] = equilibrium->laws[side].masses;
      }
    }
    show(0);
  }

  [[nodiscard]] std::size_t start_nodes(Side side) const {
    const bool table = reference ? reference->payoff.is_rough() : game.has_kinks();
    if (base[side].axes().size() == 2) return table ? 1U << 14 : 1U << 16;
    return table ? 1U << 10 : 1U << 13;
  }

  [[nodiscard]] InitialDensity equilibrium_density(Side side) const {
    const GibbsLaw law = refined_gibbs(
        (reference ? *reference : solve_on_grids(game, beta.at(0), Effort::for_diagnostics(game)))
            .laws[side],
        Use::kInterpolation, tolerance, kMaxFlowNodes / 4);
    return {law.grid, law.masses};
  }

  /// Rests at `next`, and rebuilds what depends on its grids. If that fails, nothing changes.
  void adopt(FlowPoint next) {
    const double coldest = beta.is_constant() ? std::max(1.0, beta.at(0)) : 100;
    const PayoffOperator table(
        game, next.grids, tolerance * (has_plane(game) ? 0.2 : 0.001) / coldest, kMaxFlowNumbers);
    if (table.shortfall() * beta.at(next.time) > kAcceptableGridError) outgrown(next.time);
    std::optional<GridEquilibrium> balanced;
    if (reference) {
      Pair<Values> start;
      for (const Side side : kSides) {
        const Law& other = reference->laws[opponent(side)];
        start[side] =
            table.potential(side, carry(other.masses, other.grid, next.grids[opponent(side)]));
      }
      balanced = newton(table, reference->beta, std::move(start), 1e-13).equilibrium;
      balanced->error += reference->error;
    }
    stepper.emplace(table, balanced ? &*balanced : nullptr);
    payoff = table;
    equilibrium = std::move(balanced);
    point = std::move(next);
  }

  [[noreturn]] static void outgrown(double time) {
    throw NumericalError(
        fmt::format("At t = {:.6g} the flow outgrew its grids, whose limits are {} nodes on a "
                    "line, {} in a plane, a width of {:g}, and {} numbers for the payoff. Lower "
                    "beta, confine the players, or use particles.",
                    time, kMaxLineNodes, kMaxFlowNodes, kWidestWindow, kMaxFlowNumbers));
  }

  [[nodiscard]] FlowPoint moved_to(const FlowPoint& from, const Pair<Grid>& grids) const {
    FlowPoint next = from;
    next.grids = grids;
    for (const Side side : kSides) {
      next.masses[side] = carry(from.masses[side], from.grids[side], grids[side]);
      next.peaks[side] = carry_peaks(from.peaks[side], from.grids[side], grids[side], tolerance);
    }
    return next;
  }

  /// The grids that `demands` ask for, as far as the limits allow.
  [[nodiscard]] Pair<Grid> wanted_grids(const Pair<GridDemand>& demands) const {
    Pair<Grid> grids = point->grids;
    if (std::max(demands.x.worst(), demands.y.worst()) <= tolerance) return grids;
    const bool table = payoff->is_rough() && game.has_kinks();
    for (const Side side : kSides) {
      for (double allowed = tolerance / kRefineAhead; demands[side].worst() > allowed;
           allowed *= 4) {
        std::vector<Axis> axes = demands[side].axes(grids[side], allowed);
        const bool bounded = std::ranges::all_of(
            axes, [](const Axis& axis) { return axis.high() - axis.low() < kWidestWindow; });
        if (bounded && node_count(axes) <= (axes.size() == 1 ? kMaxLineNodes : kMaxFlowNodes) &&
            (!table || node_count(axes) * grids[opponent(side)].size() <= kMaxFlowNumbers)) {
          grids[side] = grids[side].with_axes(std::move(axes));
          break;
        }
        if (allowed > kAcceptableGridError) outgrown(point->time);
      }
    }
    return grids;
  }

  Stepper::Step try_step(double duration) {
    const Rates now{beta.at(point->time), eta.at(point->time)};
    return stepper->step(point->masses, duration, [&](double offset) {
      return Rates{beta.ahead(point->time + offset, now.beta),
                   eta.ahead(point->time + offset, now.eta)};
    });
  }

  [[nodiscard]] Pair<GridDemand> demands_of(const Pair<Values>& masses) const {
    // As in the solver: a smooth potential's roughness hardly reaches the density.
    const double weight = beta.at(point->time) * (game.has_kinks() ? 0.03 : 0.003);
    Pair<GridDemand> demands;
    for (const Side side : kSides) {
      demands[side] =
          grid_demand(point->grids[side], masses[side],
                      payoff->potential(side, masses[opponent(side)]), weight, payoff->rounding());
    }
    return demands;
  }

  [[nodiscard]] double allowed_error(const Stepper::Step& step) const {
    return std::min(tolerance, kShareOfChange * step.change + step.rounding);
  }

  /// Either sets `ahead`, or shortens the step, or refines the grids.
  void attempt() {
    if (!(point->time + point->step > point->time) || point->step < 1e-30) {
      throw NumericalError(fmt::format(
          "The flow blows up at t = {:.6g}: its steps have shrunk to nothing. Mass may be escaping "
          "to infinity; add a confining term to the payoff.",
          point->time));
    }
    Stepper::Step step = try_step(point->step);
    const double ratio = step.error < HUGE_VAL ? allowed_error(step) / step.error : 0;
    const double next_step =
        point->step * std::clamp(0.87 * std::pow(ratio, 1.0 / Stepper::kOrder), 0.1, 4.0);
    if (ratio < 1) {
      point->step = next_step;
      return;
    }
    Pair<GridDemand> demands = demands_of(step.masses);
    if (std::max(demands.x.worst(), demands.y.worst()) > kRetakeAbove * tolerance) {
      const Pair<Grid> grids = wanted_grids(demands);
      if (grids != point->grids) return adopt(moved_to(*point, grids));
    }
    ahead = {std::move(step), std::move(demands), next_step};
  }

  /// Moves to the end of the accepted step, and adapts the grids there.
  void commit() {
    FlowPoint next = *point;
    next.masses = ahead->step.masses;
    next.time += std::exchange(next.step, ahead->next_step);
    ++next.steps;
    for (const Side side : kSides) raise_errors(next.peaks[side], ahead->demands[side].errors);
    Pair<Grid> grids = wanted_grids(ahead->demands);
    if (grids != next.grids) next = moved_to(next, grids);
    // Ever longer spells between coarsenings come to cover any cycle, and the grids then rest.
    if (next.time > 1.5 * next.coarsened_time && next.steps >= next.coarsened_step + 4) {
      for (const Side side : kSides) {
        grids[side] = coarsened(grids[side], next.peaks[side], tolerance).joined(base[side]);
      }
      next = moved_to(next, grids);
      next.peaks = {no_errors(grids.x), no_errors(grids.y)};
      next.coarsened_time = next.time;
      next.coarsened_step = next.steps;
    }
    if (next.grids == point->grids) {
      next.grids = point->grids;
      point = std::move(next);
    } else {
      adopt(std::move(next));
    }
    ahead.reset();
  }

  [[nodiscard]] bool has_arrived() const { return stepper->distance(point->masses) < kArrived; }

  /// Interpolates within the accepted step or, where that is too coarse, near the end of a shorter
  /// one. Those come from a fixed ladder, so that many rows share one.
  Pair<Values> masses_after(double duration) {
    Pair<Values> masses;
    const double share = duration / point->step;
    const double error = ahead->step.interpolate(share, masses);
    const double rung = point->step * std::exp2(std::ceil(2 * std::log2(share)) / 2);
    if (error <= kInterpolationSlack * allowed_error(ahead->step) || rung >= point->step) {
      return masses;
    }
    if (!ahead->shorter || ahead->shorter->first != rung) ahead->shorter = {rung, try_step(rung)};
    ahead->shorter->second.interpolate(duration / rung, masses);
    return masses;
  }

  /// Requires `time` to lie within the accepted step, unless the flow has arrived.
  void show(double time) {
    shown_masses =
        time == point->time || has_arrived() ? point->masses : masses_after(time - point->time);
    shown_time = time;
    shown = {nonnegative_law(point->grids.x, shown_masses.x),
             nonnegative_law(point->grids.y, shown_masses.y)};
  }

  bool advance_to(double time, const std::function<bool()>& stop) {
    static_cast<void>(beta.at(time) + eta.at(time));
    while (point->time < time && !has_arrived()) {
      if (ahead && point->time + point->step > time) break;
      if (ahead) {
        commit();
        if (stop && stop()) {
          show(point->time);
          return point->time == time;
        }
      } else {
        attempt();
      }
    }
    show(time);
    return true;
  }
};

Flow::Flow(const Experiment& experiment, const FlowOptions& options)
    : parts_(std::make_unique<Parts>(experiment, options)) {
  parts_->start(experiment);
}

Flow::Flow(const Experiment& experiment, const FlowState& state, const FlowOptions& options)
    : parts_(std::make_unique<Parts>(experiment, options)) {
  double time = 0;
  const FlowPoint saved = unpack_flow(state, {experiment.x.domain, experiment.y.domain}, time);
  parts_->adopt(parts_->moved_to(
      saved, {saved.grids.x.joined(parts_->base.x), saved.grids.y.joined(parts_->base.y)}));
  parts_->advance_to(time, {});
}

Flow::Flow(Flow&&) noexcept = default;
Flow& Flow::operator=(Flow&&) noexcept = default;
Flow::~Flow() = default;

bool Flow::advance_to(double time, const std::function<bool()>& stop) {
  if (!(time >= parts_->shown_time && std::isfinite(time))) {
    throw InputError(
        fmt::format("A flow at t = {} cannot advance to t = {}.", parts_->shown_time, time));
  }
  try {
    return parts_->advance_to(time, stop);
  } catch (const Error&) {
    if (parts_->point->time > parts_->shown_time ||
        parts_->point->grids.x != parts_->shown->x.grid ||
        parts_->point->grids.y != parts_->shown->y.grid) {
      parts_->show(parts_->point->time);
    }
    throw;
  }
}

void Flow::restart_clock() {
  FlowPoint& point = *parts_->point;
  point.masses = parts_->shown_masses;
  point.time = point.coarsened_time = parts_->shown_time = 0;
  point.steps = point.coarsened_step = 0;
  parts_->ahead.reset();
}

double Flow::time() const { return parts_->shown_time; }
std::uint64_t Flow::steps() const { return parts_->point->steps; }
double Flow::tolerance() const { return parts_->tolerance; }
double Flow::beta() const { return parts_->beta.at(time()); }
const Law& Flow::law(Side side) const { return (*parts_->shown)[side]; }
const PayoffOperator& Flow::payoff() const { return *parts_->payoff; }
const std::string& Flow::why_no_equilibrium() const { return parts_->why_none; }
const formula::Game& Flow::game() const { return parts_->game; }
FlowState Flow::save() const { return pack_flow(*parts_->point, time()); }

const GridEquilibrium* Flow::equilibrium() const {
  return parts_->equilibrium ? &*parts_->equilibrium : nullptr;
}

std::vector<std::string> Flow::notes() const {
  std::vector<std::string> notes;
  for (const Side side : kSides) {
    if (parts_->point->blurs[side] == 0) continue;
    notes.push_back(
        fmt::format("The initial law of {} has atoms or sharp edges, so it was blurred by a "
                    "standard deviation of {:.2g}.",
                    name_of(side), parts_->point->blurs[side]));
  }
  return notes;
}

}  // namespace saddlefield::meanfield
