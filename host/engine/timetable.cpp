#include "engine/timetable.hpp"

#include <fmt/format.h>

#include <cmath>

#include "saddlefield/error.hpp"

namespace saddlefield::engine {

Timetable::Curve::Curve(const Experiment& experiment, const std::string& key,
                        const Schedule& schedule)
    : place(experiment.where(key)), value(schedule.value) {
  if (!schedule.formula.empty()) formula.emplace(schedule.formula, place, experiment.params);
}

double Timetable::Curve::operator()(double time) const {
  const double result = formula ? (*formula)(time) : value;
  if ((result > 0 || (may_be_zero && result == 0)) && (may_be_infinite || std::isfinite(result)))
    return result;
  throw InputError(fmt::format("{} is {:g} at t = {:g}. Keep it above 0{}.", place, result, time,
                               may_be_infinite ? "" : " and finite"));
}

Timetable::Timetable(const Experiment& experiment, double chosen_dt)
    : dynamics_(experiment.dynamics),
      beta_(experiment, "dynamics.beta", dynamics_.beta),
      eta_(experiment, "dynamics.eta", dynamics_.eta),
      dt_(experiment, "dynamics.dt", dynamics_.dt.value_or(Schedule{chosen_dt, ""})) {
  beta_.may_be_infinite = true;
  eta_.may_be_zero = true;
}

bool Timetable::varies() const {
  return beta_.formula || eta_.formula || dt_.formula ||
         dynamics_.algorithm == Algorithm::kAveraged;
}

std::array<double, 2> Timetable::rates(double time) const {
  std::array rates{1.0, eta_(time)};
  if (dynamics_.algorithm == Algorithm::kAlternating)
    rates[inner_side(dynamics_)] /= static_cast<double>(dynamics_.inner_steps);
  return rates;
}

kernels::Pace Timetable::pace(double time) const {
  const double dt = dt_(time);
  const double eta = eta_(time);
  const double variance = 2 * dt / beta_(time);
  const bool grows =
      dynamics_.algorithm == Algorithm::kWeighted || dynamics_.algorithm == Algorithm::kMirrorProx;
  const double growth = grows ? dynamics_.weight_rate * dt : 0;
  const bool averages = dynamics_.algorithm == Algorithm::kAveraged;
  return {
      .drift = {-dt, eta * dt},
      .noise = {std::sqrt(variance), std::sqrt(eta * variance)},
      .growth = {-growth, eta * growth},
      .memory = averages ? -std::expm1(-(dynamics_.average_power + 1) * std::log1p(dt / time)) : 1};
}

double Timetable::time_after(std::uint64_t step, double time) const {
  return dt_.formula ? time + dt_(time) : time_at(step + 1);
}

std::uint64_t Timetable::total_steps() const {
  constexpr double kMostSteps = 1e15;
  constexpr std::uint64_t kMostCountedSteps = 100'000'000;
  if (dynamics_.steps) return *dynamics_.steps;
  // A length that is a whole number of steps but for rounding takes no further step.
  const double end = dynamics_.time * (1 - 1e-12);
  const auto refuse = [&](double limit) {
    return InputError(
        fmt::format("{} needs more than the limit of {:g} steps to reach time {:g}. Raise it, or "
                    "give dynamics.steps.",
                    dt_.place, limit, dynamics_.time));
  };
  if (!dt_.formula) {
    if (end / dt_(0) > kMostSteps) throw refuse(kMostSteps);
    return static_cast<std::uint64_t>(std::ceil(end / dt_(0)));
  }
  // Were dt to stay as it is, the remaining steps would show a hopeless schedule early.
  std::uint64_t steps = 0;
  for (double time = 0; time < end; ++steps) {
    const double dt = dt_(time);
    if (steps > kMostCountedSteps || (steps > 1'000'000 && (end - time) / dt > kMostCountedSteps))
      throw refuse(kMostCountedSteps);
    time += dt;
  }
  return steps;
}

}  // namespace saddlefield::engine
