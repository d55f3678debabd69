#include "saddlefield/equilibrium.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/meanfield/gaussian.hpp"
#include "analysis/meanfield/rate_schedule.hpp"
#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/stability.hpp"

namespace saddlefield {
namespace {

double final_value(const Experiment& experiment, const Schedule& schedule, const std::string& name,
                   std::vector<std::string>& notes) {
  if (schedule.formula.empty()) return schedule.value;
  const double time = experiment.dynamics.time;
  const double value = meanfield::RateSchedule(experiment, schedule, "dynamics." + name).at(time);
  notes.push_back(fmt::format("{} changes with time; its value {:.6g} at t = {:.6g} was used.",
                              name, value, time));
  return value;
}

GridDensity to_grid_density(const meanfield::Law& law) {
  const std::vector<std::size_t> shape = law.grid.shape();
  std::vector<std::size_t> with_dim = shape;
  with_dim.push_back(law.grid.domain().dim);
  return {{with_dim, law.grid.points()}, {shape, law.density()}, {shape, law.grid.volumes()}};
}

meanfield::Integral grid_mean(const meanfield::GibbsLaw& law, const meanfield::Exponent& function,
                              double tolerance) {
  return refined_mean(law, reveal_peaks(law.grid, function, tolerance), function, tolerance);
}

void add_accuracy_notes(Equilibrium& result, double tolerance) {
  if (result.error > 100 * tolerance) {
    result.notes.push_back(fmt::format(
        "The grids could not reach the tolerance {:.1g}: the densities are right to about {:.1g}.",
        tolerance, result.error));
  }
  const auto& eigenvalues = result.spectrum.eigenvalues;
  if (!eigenvalues.empty() && -eigenvalues[0].real() < 2 * result.spectrum.error) {
    result.notes.push_back(
        fmt::format("The slowest rate cannot be told from 0 at an error of {:.1g}: the flow is "
                    "metastable, or a heavy tail relaxes more slowly than any exponential.",
                    result.spectrum.error));
  }
}

}  // namespace

Equilibrium solve_equilibrium(const Experiment& experiment, const EquilibriumOptions& options) {
  if (options.eigenvalues > kMaxEigenvalues || !(options.tolerance >= 0)) {
    throw InputError(
        fmt::format("The equilibrium needs a positive tolerance, and gives at most {} eigenvalues.",
                    kMaxEigenvalues));
  }
  const formula::Game game(experiment);
  Equilibrium result;
  result.beta = final_value(experiment, experiment.dynamics.beta, "beta", result.notes);
  result.eta = final_value(experiment, experiment.dynamics.eta, "eta", result.notes);
  meanfield::require_finite(result.beta, experiment.where("dynamics.beta"));
  const auto gaussians = meanfield::gaussian_equilibrium(game, result.beta);
  const double tolerance = options.tolerance > 0        ? options.tolerance
                           : meanfield::has_plane(game) ? 1e-8
                                                        : 1e-10;
  std::optional<meanfield::GridEquilibrium> solution;
  if (!gaussians || (experiment.x.domain.dim <= 2 && experiment.y.domain.dim <= 2)) {
    solution = meanfield::solve_on_grids(game, result.beta,
                                         {.tolerance = tolerance, .cancelled = options.cancelled});
    result.x.grid = to_grid_density(solution->laws.x);
    result.y.grid = to_grid_density(solution->laws.y);
  }
  if (gaussians) {
    result.method = "gaussian";
    result.x.gaussian = gaussians->x;
    result.y.gaussian = gaussians->y;
    meanfield::evaluate_gaussian(game, *gaussians, result);
  } else {
    result.method = "grid";
    result.value = solution->value;
    result.expected_payoff = solution->expected_payoff;
    result.residual = solution->residual;
    result.error = solution->error;
  }
  for (std::size_t k = 0; k < game.observable_count(); ++k) {
    const Side side = game.observable_side(k);
    const auto function = [&](std::span<const double> points) { return game.observe(k, points); };
    const meanfield::Integral mean = solution
                                         ? grid_mean(solution->laws[side], function, tolerance)
                                         : meanfield::gaussian_mean((*gaussians)[side], function);
    const std::string& name = experiment.observe[k].name;
    if (!std::isfinite(mean.value)) {
      throw NumericalError(experiment.where("observe." + name) +
                           " is not finite everywhere that the equilibrium has mass.");
    }
    result.observables.push_back({name, mean.value, mean.error});
  }
  if (options.eigenvalues > 0) {
    const double accuracy =
        std::max(tolerance * (meanfield::has_plane(game) ? 1000 : 10), result.error);
    result.spectrum = gaussians
                          ? meanfield::gaussian_stability(game, result.eta, options.eigenvalues)
                          : meanfield::linear_stability(*solution, result.eta, options.eigenvalues,
                                                        accuracy, options.cancelled);
    if (!gaussians) {
      result.spectrum.error += result.error * std::abs(result.spectrum.eigenvalues[0]);
    }
  }
  add_accuracy_notes(result, tolerance);
  return result;
}

}  // namespace saddlefield
