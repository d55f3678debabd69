#include "analysis/meanfield/law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/meanfield/flow_grids.hpp"
#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/window.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr int kMaxWindowMoves = 12;
constexpr std::size_t kMaxDirectNodes = 1U << 14;

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// The Gibbs law of `exponent` on a window of its own. Direct values are dear, so they are taken on
/// the coarsest grid that resolves the exponent, and the density's grid interpolates them.
std::optional<GibbsLaw> direct_gibbs(const Grid& window, const Exponent& exponent,
                                     double tolerance) {
  std::vector<Axis> axes;
  for (const Axis& axis : window.axes()) {
    axes.push_back(open_axis(axis.low(), axis.high(), window.axes().size() == 1 ? 8 : 2));
  }
  for (;;) {
    const Grid grid = window.with_axes(axes);
    const Values values = exponent(grid.points());
    if (!all_finite(values)) return std::nullopt;
    const GibbsLaw law(grid, values);
    axes = split_above(grid, exponent_errors(law, 0), 100 * tolerance);
    if (axes == grid.axes() || node_count(axes) > kMaxDirectNodes / (axes.size() == 1 ? 16 : 1)) {
      return refined_gibbs(law, Use::kQuadrature, tolerance);
    }
  }
}

Integral adaptive_mean(Grid grid, const Exponent& function, double tolerance,
                       const std::function<Values(const Grid&)>& masses_on) {
  const std::size_t max_nodes = grid.axes().size() == 1 ? 1U << 16 : kMaxGridNodes / 4;
  for (;;) {
    const Values masses = masses_on(grid);
    const Values values = function(grid.points());
    Integral integral;
    double scale = 0;
    for (std::size_t i = 0; i < masses.size(); ++i) {
      if (masses[i] == 0) continue;
      integral.value += masses[i] * values[i];
      scale += std::abs(masses[i] * values[i]);
    }
    if (!std::isfinite(scale)) return integral;
    PanelErrors errors = no_errors(grid);
    raise_errors(errors, weighted_roughness(grid, values, masses, 1e-16 * scale), 0.05);
    for (const auto& axis : errors) {
      integral.error = std::accumulate(axis.begin(), axis.end(), integral.error);
    }
    std::vector<Axis> axes = split_above(grid, errors, tolerance * scale);
    if (axes == grid.axes() || node_count(axes) > max_nodes) return integral;
    grid = grid.with_axes(std::move(axes));
  }
}

}  // namespace

Values Law::density() const {
  Values result(masses.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = masses[i] / grid.volumes()[i];
  return result;
}

double Law::mean(std::span<const double> values) const {
  double sum = 0;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (masses[i] > 0) sum += masses[i] * values[i];
  }
  return sum;
}

double Law::negative_entropy() const {
  Values logarithms = density();
  for (double& value : logarithms) value = value > 0 ? std::log(value) : 0;
  return mean(logarithms);
}

Cloud Law::atoms(double dropped) const {
  const std::size_t dim = grid.domain().dim;
  const double lightest = dropped / static_cast<double>(masses.size());
  Cloud cloud{.dim = dim};
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (masses[i] <= lightest) continue;
    const auto point = std::span(grid.points()).subspan(i * dim, dim);
    cloud.coordinates.insert(cloud.coordinates.end(), point.begin(), point.end());
    cloud.weights.push_back(masses[i]);
  }
  const double total = std::accumulate(cloud.weights.begin(), cloud.weights.end(), 0.0);
  for (double& weight : cloud.weights) weight /= total;
  return cloud;
}

GibbsLaw::GibbsLaw(Grid on, std::span<const double> exponent)
    : Law{std::move(on), Values(exponent.size())}, log_density(exponent.size()) {
  const double highest = *std::ranges::max_element(exponent);
  // Masses below exp(-600) are dropped: products of subnormal numbers are very slow.
  long double total = 0;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    log_density[i] = exponent[i] - highest;
    masses[i] = log_density[i] > -600 ? grid.volumes()[i] * std::exp(log_density[i]) : 0;
    total += masses[i];
  }
  const auto sum = static_cast<double>(total);
  const double log_sum = std::log(sum);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    masses[i] /= sum;
    log_density[i] -= log_sum;
  }
  log_normaliser = highest + log_sum;
}

std::optional<GibbsLaw> resolve_gibbs(const Grid& grid, std::span<const double> exponent,
                                      double tolerance, const Exponent& anywhere) {
  if (!all_finite(exponent)) return std::nullopt;
  std::optional law = refined_gibbs(GibbsLaw(grid, exponent), Use::kQuadrature, tolerance);
  for (int moves = 0; anywhere && law && touches_edge(*law, tolerance); ++moves) {
    const Reach reach = probe_outside(*law, anywhere, tolerance / 100);
    if (!reach.confined || moves == kMaxWindowMoves) return std::nullopt;
    law = direct_gibbs(grid.with_axes(reach.axes), anywhere, tolerance);
  }
  return law;
}

Integral refined_mean(const GibbsLaw& law, Grid grid, const Exponent& function, double tolerance) {
  return adaptive_mean(std::move(grid), function, tolerance, [&](const Grid& finer) {
    return GibbsLaw(finer, law.grid.interpolate(law.log_density, finer)).masses;
  });
}

Integral refined_mean(const Law& law, const Exponent& function, double tolerance) {
  return adaptive_mean(law.grid, function, tolerance,
                       [&](const Grid& finer) { return carry(law.masses, law.grid, finer); });
}

}  // namespace saddlefield::meanfield
