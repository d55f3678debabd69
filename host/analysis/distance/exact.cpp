#include "analysis/distance/exact.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "analysis/distance/pricing.hpp"
#include "analysis/distance/simplex.hpp"
#include "saddlefield/error.hpp"

// Few of the n m arcs carry mass. The simplex method works on a short list of them, chosen with
// the prices of a coarser problem; a pass over all pairs then proves the optimum or adds arcs.

namespace saddlefield::transport {
namespace {

constexpr std::size_t kMerged = 4;        // Points in one point of the coarser problem.
constexpr std::size_t kCoarsest = 24;     // A cloud this small is not coarsened.
constexpr std::size_t kFirstOffers = 36;  // Arcs a point in the first list.
constexpr std::size_t kLaterOffers = 8;   // Arcs a point that a pass may add.
constexpr int kMaxPasses = 10'000;

/// Orders `indices` as the leaves of a k-d tree whose cells hold a power of two of points.
void order_spatially(const Cloud& cloud, std::span<std::size_t> indices) {
  if (indices.size() <= kMerged) return;
  const auto along = [&](std::size_t axis) {
    return [&cloud, axis](std::size_t i) { return cloud.coordinates[i * cloud.dim + axis]; };
  };
  std::size_t widest = 0;
  double extent = 0;
  for (std::size_t axis = 0; axis < cloud.dim; ++axis) {
    const auto [least, most] = std::ranges::minmax(indices, {}, along(axis));
    if (along(axis)(most) - along(axis)(least) > extent) {
      extent = along(axis)(most) - along(axis)(least);
      widest = axis;
    }
  }
  const std::size_t half = std::bit_floor(indices.size() - 1);
  std::ranges::nth_element(indices, indices.begin() + static_cast<std::ptrdiff_t>(half), {},
                           along(widest));
  order_spatially(cloud, indices.first(half));
  order_spatially(cloud, indices.subspan(half));
}

/// The distinct points that have weight, in a spatial order, with explicit weights.
Cloud arranged(const Cloud& cloud) {
  const auto point = [&](std::size_t i) {
    return std::span(cloud.coordinates).subspan(i * cloud.dim, cloud.dim);
  };
  std::vector<double> weights = cloud.weights;
  weights.resize(cloud.size(), 1.0);
  std::vector<std::size_t> order(cloud.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t i, std::size_t j) {
    return std::ranges::lexicographical_compare(point(i), point(j));
  });
  for (std::size_t place = 1; place < order.size(); ++place) {
    if (std::ranges::equal(point(order[place]), point(order[place - 1]))) {
      weights[order[place]] += std::exchange(weights[order[place - 1]], 0.0);
    }
  }
  std::erase_if(order, [&](std::size_t i) { return weights[i] == 0; });
  order_spatially(cloud, order);

  Cloud result{.dim = cloud.dim};
  for (const std::size_t i : order) {
    result.coordinates.insert(result.coordinates.end(), point(i).begin(), point(i).end());
    result.weights.push_back(weights[i]);
  }
  return result;
}

/// Merges runs of neighbours into their centres.
Cloud coarsened(const Cloud& cloud, const Domain& domain) {
  if (cloud.size() <= kCoarsest) return cloud;
  const std::size_t dim = cloud.dim;
  const std::size_t count = (cloud.size() + kMerged - 1) / kMerged;
  Cloud coarse{dim, std::vector<double>(count * dim), std::vector<double>(count)};
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    const double share = cloud.weights[i] / (coarse.weights[i / kMerged] += cloud.weights[i]);
    for (std::size_t k = 0; k < dim; ++k) {
      double& centre = coarse.coordinates[i / kMerged * dim + k];
      centre += share * (cloud.coordinates[i * dim + k] - centre);
    }
  }
  for (std::size_t i = 0; i < count && domain.kind == Domain::Kind::kSphere; ++i) {
    const std::span centre(&coarse.coordinates[i * dim], dim);
    const double norm =
        std::sqrt(std::inner_product(centre.begin(), centre.end(), centre.begin(), 1e-300));
    for (double& coordinate : centre) coordinate /= norm;
  }
  return coarse;
}

/// The weights as multiples of `unit` that sum to `units` of them. None is rounded to nothing.
std::vector<std::int64_t> whole_masses(const std::vector<double>& weights, std::int64_t units,
                                       std::int64_t unit) {
  const long double scale = units / std::accumulate(weights.begin(), weights.end(), 0.0L);
  std::vector<std::int64_t> masses;
  masses.reserve(weights.size());
  long double exact = 0;
  std::int64_t given = 0;
  for (const double weight : weights) {
    exact += weight;
    const std::int64_t share = std::max<std::int64_t>(1, std::llround(exact * scale) - given);
    given += share;
    masses.push_back(share * unit);
  }
  *std::ranges::max_element(masses) += (units - given) * unit;
  return masses;
}

struct Solution {
  double cost = 0;
  std::vector<double> prices;
};

/// Transport between two arranged clouds.
class Problem {
 public:
  Problem(const Cloud& sources, const Cloud& sinks, const GroundCost& cost, int threads)
      : sources_(sources), sinks_(sinks), cost_(cost), threads_(threads) {}

  [[nodiscard]] Solution solve() const {
    std::vector<double> prices = guessed_prices();
    std::vector<Arc> arcs;
    const auto offers =
        std::min(kFirstOffers, 3 + static_cast<std::size_t>(std::sqrt(sinks_.size()) / 2));
    add_offers(arcs, Side::kX, prices, offers, INFINITY);
    add_offers(arcs, Side::kY, prices, offers / 3, INFINITY);
    NetworkSimplex simplex = first_plan(arcs, prices);
    double scale = 0;
    for (int pass = 0; pass < kMaxPasses; ++pass) {
      for (const Arc& arc : arcs) scale = std::max(scale, arc.cost);
      for (const double price : simplex.prices()) scale = std::max(scale, std::abs(price));
      simplex.optimise(arcs, 2e-14 * scale);
      prices = simplex.prices();
      const std::size_t known = arcs.size();
      add_offers(arcs, pass % 2 == 0 ? Side::kX : Side::kY, prices, kLaterOffers, -1e-13 * scale);
      if (arcs.size() == known) return {simplex.mean_cost(), std::move(prices)};
    }
    throw NumericalError("the transport problem did not reach its optimum");
  }

 private:
  [[nodiscard]] std::int32_t first_sink() const {
    return static_cast<std::int32_t>(sources_.size());
  }

  /// Extends the prices of the coarser problem to all points.
  [[nodiscard]] std::vector<double> guessed_prices() const {
    std::vector<double> prices(sources_.size() + sinks_.size());
    const std::span source_prices(prices.data(), sources_.size());
    const std::span sink_prices(prices.data() + sources_.size(), sinks_.size());
    if (std::max(sources_.size(), sinks_.size()) <= kCoarsest) return prices;
    const Cloud sources = coarsened(sources_, cost_.domain);
    const Cloud sinks = coarsened(sinks_, cost_.domain);
    const Solution coarse = Problem(sources, sinks, cost_, threads_).solve();
    const auto extend = [&](const Cloud& points, std::span<double> own, PricedCloud others) {
      for (const Offer& offer : best_offers(cost_, {points, own}, others, 1, INFINITY, threads_)) {
        own[offer.row] = offer.reduced;
      }
    };
    extend(sinks_, sink_prices, {sources, std::span(coarse.prices).first(sources.size())});
    extend(sources_, source_prices, {sinks, std::span(coarse.prices).last(sinks.size())});
    return prices;
  }

  /// Appends the best arcs of each source (kX) or each sink (kY). Where sources far outnumber
  /// sinks, most use a single arc and get fewer offers.
  void add_offers(std::vector<Arc>& arcs, Side by, std::span<const double> prices,
                  std::size_t count, double ceiling) const {
    const PricedCloud sources{sources_, prices.first(sources_.size())};
    const PricedCloud sinks{sinks_, prices.last(sinks_.size())};
    if (by == Side::kX) {
      count = std::max<std::size_t>(3, count * sinks_.size() / sources_.size());
      for (const Offer& offer : best_offers(cost_, sources, sinks, count, ceiling, threads_)) {
        arcs.push_back({offer.row, first_sink() + offer.column, offer.cost});
      }
    } else {
      for (const Offer& offer : best_offers(cost_, sinks, sources, count, ceiling, threads_)) {
        arcs.push_back({offer.column, first_sink() + offer.row, offer.cost});
      }
    }
  }

  [[nodiscard]] NetworkSimplex first_plan(std::vector<Arc> arcs,
                                          const std::vector<double>& prices) const {
    std::ranges::sort(
        arcs, {}, [&](const Arc& arc) { return arc.cost - prices[arc.source] - prices[arc.sink]; });
    // A multiple of both counts keeps equal weights exact.
    const std::int64_t unit = first_sink() + 1;
    const auto pairs = static_cast<std::int64_t>(sources_.size() * sinks_.size());
    const std::int64_t units = (std::int64_t{1} << 62U) / unit / pairs * pairs;
    const auto cost = [&](std::int32_t source, std::int32_t sink) {
      return cost_(&sources_.coordinates[source * sources_.dim],
                   &sinks_.coordinates[(sink - first_sink()) * sinks_.dim]);
    };
    return {whole_masses(sources_.weights, units, unit), whole_masses(sinks_.weights, units, unit),
            arcs, cost};
  }

  const Cloud& sources_;
  const Cloud& sinks_;
  const GroundCost& cost_;
  int threads_;
};

}  // namespace

double exact_distance(const Cloud& a, const Cloud& b, const Domain& domain, int power,
                      int threads) {
  Cloud sources = arranged(a);
  Cloud sinks = arranged(b);
  if (sources.size() < sinks.size()) std::swap(sources, sinks);
  const GroundCost cost{domain, power};
  const double total = Problem(sources, sinks, cost, threads).solve().cost;
  return power == 1 ? total : std::sqrt(total);
}

}  // namespace saddlefield::transport
