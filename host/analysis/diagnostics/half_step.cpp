#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/resampler.hpp"
#include "analysis/diagnostics/verdict.hpp"
#include "formula/scalar.hpp"

namespace saddlefield::diagnostics {

Experiment half_step_experiment(const Experiment& experiment, const Rerun& rerun, double dt,
                                double end_time, Cloud x, Cloud y) {
  Experiment result = experiment;
  Dynamics& dynamics = result.dynamics;
  dynamics.replicas = 1;
  dynamics.seed = ~dynamics.seed;
  dynamics.steps.reset();
  result.output = {.diagnostics = rerun.diagnostics};
  if (rerun.damped && dynamics.algorithm == Algorithm::kLangevin) {
    dynamics.algorithm = Algorithm::kExtragradient;
  } else if (rerun.damped && dynamics.algorithm == Algorithm::kWeighted) {
    dynamics.algorithm = Algorithm::kMirrorProx;
  }
  Schedule step = dynamics.dt.value_or(Schedule{dt, ""});

  if (dynamics.algorithm == Algorithm::kAveraged) {
    // The clouds alone do not hold the averaged past, so the whole run is repeated.
    if (!step.formula.empty()) step.formula = fmt::format("({})/2", step.formula);
    dynamics.time = std::max(end_time, rerun.time);
  } else {
    const auto freeze = [&](Schedule& schedule, const char* key) {
      if (schedule.formula.empty()) return;
      const formula::TimeFormula of_time(schedule.formula, experiment.where(key),
                                         experiment.params);
      schedule = {of_time(end_time), ""};
    };
    freeze(dynamics.beta, "dynamics.beta");
    freeze(dynamics.eta, "dynamics.eta");
    freeze(step, "dynamics.dt");
    dynamics.time = rerun.time;
    // Without noise a cloud is no sample: every particle counts.
    const auto go_on_from = [&](Player& player, Cloud cloud) {
      if (std::isfinite(dynamics.beta.value)) cloud = thinned(cloud, rerun.particles);
      player.n = cloud.size();
      player.init = {.kind = InitialLaw::Kind::kGiven, .particles = std::move(cloud)};
    };
    go_on_from(result.x, std::move(x));
    go_on_from(result.y, std::move(y));
  }
  step.value /= 2;
  result.output.every = static_cast<std::uint64_t>(std::max(1.0, rerun.row_spacing / step.value));
  dynamics.dt = std::move(step);
  return result;
}

}  // namespace saddlefield::diagnostics
