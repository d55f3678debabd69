#pragma once

#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "saddlefield/experiment.hpp"

namespace saddlefield::games {

inline Domain space(std::size_t dim = 1) { return {Domain::Kind::kEuclidean, dim, {}, {}}; }
inline Domain sphere(std::size_t dim) { return {Domain::Kind::kSphere, dim, {}, {}}; }

inline Domain box(double low, double high, std::size_t dim = 1) {
  return {Domain::Kind::kBox, dim, std::vector(dim, low), std::vector(dim, high)};
}

inline Domain torus(std::size_t dim = 1, double period = 2 * std::numbers::pi) {
  return {Domain::Kind::kTorus, dim, std::vector(dim, 0.0), std::vector(dim, period)};
}

inline Array number(double value) { return {{}, {value}}; }

/// Both players on `domain`, with a step far below any test payoff's stability limit.
inline Experiment experiment(std::string payoff, const Domain& domain = space(),
                             std::size_t n = 100, std::size_t m = 100) {
  Experiment result;
  result.payoff = std::move(payoff);
  result.x = {domain, n, {}};
  result.y = {domain, m, {}};
  result.dynamics.dt = Schedule{1e-4, ""};
  return result;
}

inline InitialLaw normal(std::size_t dim, double mean, double std) {
  return {.kind = InitialLaw::Kind::kNormal,
          .mean = std::vector(dim, mean),
          .std = std::vector(dim, std)};
}

inline InitialLaw point(std::vector<double> at) {
  return {.kind = InitialLaw::Kind::kPoint, .mean = std::move(at)};
}

/// Starts `player` from the rows of `coordinates`.
inline void place(Player& player, std::vector<double> coordinates) {
  player.init = {.kind = InitialLaw::Kind::kGiven,
                 .particles = {player.domain.dim, std::move(coordinates), {}}};
  player.n = player.init.particles.size();
}

}  // namespace saddlefield::games
