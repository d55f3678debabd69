#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::transport {

/// The cost of moving a unit of mass: the domain's distance to the power 1 or 2.
/// Torus coordinates must lie in [0, period].
struct GroundCost {
  Domain domain;
  int power = 1;

  [[nodiscard]] double operator()(const double* from, const double* to) const;
};

/// A pair of points with its cost less their prices.
struct Offer {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double cost = 0;
  double reduced = 0;
};

struct PricedCloud {
  const Cloud& cloud;
  std::span<const double> prices;
};

/// For each point of `rows`, the `count` points of `columns` with the lowest reduced costs, of
/// those below `ceiling`. Offers come by row, the lowest first. It visits every pair, in tiles,
/// and keeps no array of their number.
std::vector<Offer> best_offers(const GroundCost& cost, PricedCloud rows, PricedCloud columns,
                               std::size_t count, double ceiling, int threads);

}  // namespace saddlefield::transport
