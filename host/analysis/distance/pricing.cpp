#include "analysis/distance/pricing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/distance/wide.hpp"

namespace saddlefield::transport {
namespace {

constexpr std::size_t kTile = 64;  // Columns priced at once.
constexpr std::size_t kBand = 64;  // Rows that share a tile while it is in the cache.
using TileValues = std::array<double, kTile>;

/// Each tile holds a run for each coordinate, then one of prices. Padding costs infinitely much.
std::vector<double> tiled(PricedCloud points) {
  const std::size_t dim = points.cloud.dim;
  const std::size_t n = points.cloud.size();
  std::vector<double> tiles((n + kTile - 1) / kTile * kTile * (dim + 1));
  for (std::size_t i = 0; i < tiles.size() / (dim + 1); ++i) {
    double* lane = &tiles[i / kTile * kTile * (dim + 1) + i % kTile];
    for (std::size_t k = 0; k < dim && i < n; ++k) {
      lane[k * kTile] = points.cloud.coordinates[i * dim + k];
    }
    lane[dim * kTile] = i < n ? points.prices[i] : -INFINITY;
  }
  return tiles;
}

/// Fills `bounds` with lower bounds on the costs from `point` less the tile's prices, and says
/// whether any is below `ceiling`. The bounds are exact but on a sphere, where arcs are estimated
/// from chords by the start of a series with positive terms.
SF_WIDE bool bound_tile(const GroundCost& cost, const double* point, const double* tile,
                        double ceiling, double* __restrict bounds) {
  const Domain& domain = cost.domain;
  std::fill_n(bounds, kTile, 0.0);
  for (std::size_t k = 0; k < domain.dim; ++k, tile += kTile) {
    const double at = point[k];
    const double period = domain.kind == Domain::Kind::kTorus ? domain.high[k] : INFINITY;
#pragma omp simd
    for (std::size_t j = 0; j < kTile; ++j) {
      const double direct = std::abs(at - tile[j]);
      const double gap = direct < period - direct ? direct : period - direct;
      bounds[j] += gap * gap;
    }
  }
  if (domain.kind == Domain::Kind::kSphere) {
#pragma omp simd
    for (std::size_t j = 0; j < kTile; ++j) {
      const double s = bounds[j];
      bounds[j] *= 1 + s * (1. / 12 + s * (1. / 90 + s * (1. / 560 + s * (1. / 3150 + s / 16632))));
    }
  }
  if (cost.power == 1) {
#pragma omp simd
    for (std::size_t j = 0; j < kTile; ++j) bounds[j] = std::sqrt(bounds[j]);
  }
  std::int64_t any = 0;
#pragma omp simd reduction(| : any)
  for (std::size_t j = 0; j < kTile; ++j) {
    bounds[j] -= tile[j];
    any |= bounds[j] < ceiling ? -1 : 0;
  }
  return any != 0;
}

/// Puts `offer` in its place among `best`, whose last it displaces.
void insert_offer(std::span<Offer> best, const Offer& offer) {
  std::size_t place = best.size() - 1;
  for (; place > 0 && best[place - 1].reduced > offer.reduced; --place) {
    best[place] = best[place - 1];
  }
  best[place] = offer;
}

}  // namespace

double GroundCost::operator()(const double* from, const double* to) const {
  double square = 0;
  for (std::size_t k = 0; k < domain.dim; ++k) {
    double gap = std::abs(from[k] - to[k]);
    if (domain.kind == Domain::Kind::kTorus) gap = std::min(gap, domain.high[k] - gap);
    square += gap * gap;
  }
  if (domain.kind != Domain::Kind::kSphere) return power == 1 ? std::sqrt(square) : square;
  // Unlike the arc cosine of a dot product, this is accurate at every angle.
  double opposite = 0;
  for (std::size_t k = 0; k < domain.dim; ++k) opposite += (from[k] + to[k]) * (from[k] + to[k]);
  const double angle = 2 * std::atan2(std::sqrt(square), std::sqrt(opposite));
  return power == 1 ? angle : angle * angle;
}

std::vector<Offer> best_offers(const GroundCost& cost, PricedCloud rows, PricedCloud columns,
                               std::size_t count, double ceiling, int threads) {
  const std::size_t dim = rows.cloud.dim;
  const std::size_t n = rows.cloud.size();
  const std::vector<double> tiles = tiled(columns);
  const std::size_t tile_count = tiles.size() / (kTile * (dim + 1));
  const bool bounds_are_costs = cost.domain.kind != Domain::Kind::kSphere;
  std::vector<Offer> offers(n * count, {.column = -1, .reduced = ceiling});

#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1 && n > 4 * kBand)
  for (std::size_t band = 0; band < n; band += kBand) {
    TileValues bounds{};
    for (std::size_t visit = 0; visit < tile_count; ++visit) {
      // Clouds come in a spatial order, so good offers are likeliest at the same place in it.
      const std::size_t tile = (band * tile_count / n + visit) % tile_count;
      for (std::size_t row = band; row < std::min(band + kBand, n); ++row) {
        const double* point = &rows.cloud.coordinates[row * dim];
        const double price = rows.prices[row];
        const std::span best(&offers[row * count], count);
        if (!bound_tile(cost, point, &tiles[tile * kTile * (dim + 1)], best.back().reduced + price,
                        bounds.data())) {
          continue;
        }
        for (std::size_t j = 0; j < kTile; ++j) {
          double reduced = bounds[j] - price;
          if (!(reduced < best.back().reduced)) continue;
          const std::size_t column = tile * kTile + j;
          if (!bounds_are_costs) {
            reduced = cost(point, &columns.cloud.coordinates[column * dim]) -
                      columns.prices[column] - price;
            if (reduced >= best.back().reduced) continue;
          }
          insert_offer(best, {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), 0,
                              reduced});
        }
      }
    }
  }
  std::erase_if(offers, [](const Offer& offer) { return offer.column < 0; });
  for (Offer& offer : offers) {
    offer.cost = cost(&rows.cloud.coordinates[offer.row * dim],
                      &columns.cloud.coordinates[offer.column * dim]);
  }
  return offers;
}

}  // namespace saddlefield::transport
