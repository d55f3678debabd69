#include "analysis/meanfield/rate_schedule.hpp"

#include <fmt/format.h>

#include <cmath>

#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {

RateSchedule::RateSchedule(const Experiment& experiment, const Schedule& schedule,
                           const std::string& key)
    : place_(experiment.where(key)), first_(schedule.value) {
  if (!schedule.formula.empty()) formula_.emplace(schedule.formula, place_, experiment.params);
}

double RateSchedule::at(double time) const {
  const double value = formula_ ? (*formula_)(time) : first_;
  if (value > 0 && std::isfinite(value)) return value;
  throw InputError(
      fmt::format("{} is {} at t = {:.6g}, but must be positive and finite.", place_, value, time));
}

double RateSchedule::ahead(double time, double fallback) const {
  const double value = formula_ ? (*formula_)(time) : first_;
  return value > 0 && std::isfinite(value) ? value : fallback;
}

}  // namespace saddlefield::meanfield
