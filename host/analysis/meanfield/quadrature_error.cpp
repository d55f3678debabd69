#include "analysis/meanfield/quadrature_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saddlefield::meanfield {
namespace {

/// Nodes spread evenly over a law's mass.
std::vector<std::size_t> typical_nodes(const Law& law, std::size_t count) {
  std::vector<std::size_t> nodes;
  double below = 0;
  for (std::size_t node = 0; node < law.masses.size(); ++node) {
    below += law.masses[node] * static_cast<double>(count);
    while (static_cast<double>(nodes.size()) + 0.5 < below) nodes.push_back(node);
  }
  return nodes;
}

/// `side`'s potential at some of its points, by a finer quadrature than the opponent's grid.
std::vector<double> finer_potential(const formula::Game& game, const GridEquilibrium& solution,
                                    Side side, std::span<const double> points, double tolerance) {
  const GibbsLaw& other = solution.laws[opponent(side)];
  const bool can_halve = other.grid.size() << other.grid.axes().size() <= kMaxGridNodes;
  const Grid finer = can_halve ? other.grid.halved() : other.grid;
  if (!solution.payoff.is_rough() || has_plane(game)) {
    const GibbsLaw law(finer, other.grid.interpolate(other.log_density, finer));
    return game.potential(side, points, law.atoms());
  }
  // Each point's slice of K may have a kink of its own.
  std::vector<double> values;
  const std::size_t dim = game.domain(side).dim;
  for (std::size_t first = 0; first < points.size(); first += dim) {
    const auto slice = [&](std::span<const double> others) {
      return payoff_slice(game, side, points.subspan(first, dim), others);
    };
    values.push_back(refined_mean(other, finer, slice, tolerance / solution.beta).value);
  }
  return values;
}

}  // namespace

double quadrature_error(const formula::Game& game, const GridEquilibrium& solution, Side side,
                        double tolerance) {
  const GibbsLaw& own = solution.laws[side];
  const GibbsLaw& other = solution.laws[opponent(side)];
  const std::vector<std::size_t> nodes = typical_nodes(own, 23);
  const std::size_t dim = own.grid.domain().dim;
  std::vector<double> points;
  for (const std::size_t node : nodes) {
    const double* point = &own.grid.points()[node * dim];
    points.insert(points.end(), point, point + dim);
  }
  std::vector<double> changes = finer_potential(game, solution, side, points, tolerance / 10);
  const Values coarse = solution.payoff.potential(side, other.masses);
  const auto count = static_cast<double>(nodes.size());
  for (std::size_t k = 0; k < nodes.size(); ++k) changes[k] -= coarse[nodes[k]];
  // A common shift moves no mass, but it does move the value.
  const double shift = std::accumulate(changes.begin(), changes.end(), 0.0) / count;
  double square = 0;
  for (const double change : changes) square += (change - shift) * (change - shift) / count;
  return solution.beta * std::sqrt(square) + std::min(1.0, solution.beta) * std::abs(shift);
}

}  // namespace saddlefield::meanfield
