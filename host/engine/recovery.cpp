// What happens when a kernel calls the host: a cloud has left its box, or is no longer finite.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/engine.hpp"

namespace saddlefield::engine {
namespace {

/// Past this a cloud has blown up, although its moments can still be written.
constexpr double kLargestCoordinate = 1e100;

struct Stray {
  std::size_t replica;
  int side;
  std::size_t particle;
  double value;
  bool is_weight;

  [[nodiscard]] std::string name() const {
    return fmt::format("{} particle {}", side == 0 ? "x" : "y", particle);
  }
};

bool is_astray(double value) { return !(std::abs(value) < kLargestCoordinate); }

/// A value that is not finite comes before one that is only too large.
Stray find_stray(const Cloud& cloud, std::size_t replica, int side) {
  const auto worst = [](const std::vector<double>& values) {
    return std::ranges::max_element(
        values, {}, [](double value) { return std::isnan(value) ? HUGE_VAL : std::abs(value); });
  };
  const bool is_weight = !is_astray(*worst(cloud.coordinates));
  const std::vector<double>& values = is_weight ? cloud.weights : cloud.coordinates;
  return {replica, side, (worst(values) - values.begin()) / (is_weight ? 1 : cloud.dim),
          *worst(values), is_weight};
}

}  // namespace

void Engine::answer(Members unit) {
  std::optional<Stray> stray;
  for (std::size_t r = unit.first; r < unit.first + unit.count; ++r) {
    const Boxes bounds = stepper_of(r).bounds(r);
    for (int side = 0; !stray && side < 2; ++side) {
      if (std::ranges::none_of(bounds[side], is_astray)) continue;
      stray = find_stray(
          clouds_.sample(clouds_.bank(r, side), side, clouds_.shapes()[side].population), r, side);
    }
  }
  const std::uint64_t step = runners_[unit.first].step;
  if (stray) replay(unit, step - 1);
  for (std::size_t r = unit.first; r < unit.first + unit.count; ++r)
    runners_[r].next_review = runners_[r].step;
  if (!stray) return;

  // The evaluator, on the last good clouds, tells a failure of the dynamics from one of the plan.
  const Runner& runner = runners_[stray->replica];
  const Cloud own = cloud(stray->side, stray->replica);
  const std::vector<double> gradient = runner.member->game.potential_gradient(
      static_cast<Side>(stray->side),
      std::span(own.coordinates).subspan(stray->particle * own.dim, own.dim),
      cloud(1 - stray->side, stray->replica));
  const bool has_drift =
      std::ranges::all_of(gradient, [](double value) { return std::isfinite(value); });
  const bool is_last_rung = runner.choice.rung + 1 == ladder_.size();
  if (has_drift && std::ranges::none_of(gradient, is_astray) && !std::isfinite(stray->value) &&
      !stray->is_weight && !is_last_rung) {
    for (std::size_t r = unit.first; r < unit.first + unit.count; ++r)
      runners_[r].first_rung = runner.choice.rung + 1;
  } else if (stray->is_weight) {
    fail(unit, fmt::format("the weight of {} overflows in the next step. Lower "
                           "dynamics.weight_rate or dynamics.dt",
                           stray->name()));
  } else if (has_drift) {
    fail(unit, fmt::format("{} blows up in the next step. Lower dynamics.dt, or check that the "
                           "payoff holds this player in",
                           stray->name()));
  } else {
    fail(unit, fmt::format("the drift of {} is not finite. Check the payoff's logs, roots and "
                           "divisions on the players' domains, or lower dynamics.dt",
                           stray->name()));
  }
}

/// Goes back to the state that was kept at the last review, and forward again to `step`.
void Engine::replay(Members unit, std::uint64_t step) {
  std::vector<std::uint64_t> targets(runners_.size());
  for (std::size_t r = unit.first; r < unit.first + unit.count; ++r) {
    Runner& runner = runners_[r];
    scheme_.for_each_kept_bank([&](int bank, int spare) { clouds_.copy_bank(r, spare, bank); });
    runner.step = runner.kept_step;
    runner.time = runner.kept_time;
    place(r, runner.choice);
    targets[r] = step;
  }
  while (runners_[unit.first].step < step) run_leg(targets);
}

void Engine::fail(Members unit, const std::string& message) {
  for (std::size_t r = unit.first; r < unit.first + unit.count; ++r) {
    Runner& runner = runners_[r];
    const bool has_company = runner.member->timetable.dynamics().replicas > 1;
    runner.failure =
        fmt::format("at step {} (t = {:g}){}, {}.", runner.step, runner.time,
                    has_company ? fmt::format(" of replica {}", runner.number) : "", message);
    if (runner.is_placed()) continue;
    // Its particles and observables can still be read.
    std::size_t rung = 0;
    while (rung + 1 < ladder_.size() && ladder_.recipe(rung).is_spectral()) ++rung;
    if (ladder_.recipe(rung).is_spectral()) throw NumericalError(*runner.failure);
    place(r, {.rung = rung});
  }
}

}  // namespace saddlefield::engine
