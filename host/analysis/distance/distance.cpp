#include "saddlefield/distance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "analysis/distance/exact.hpp"
#include "analysis/distance/line.hpp"
#include "analysis/distance/sliced.hpp"
#include "analysis/distance/tasks.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

using transport::SortedAtoms;

/// Points saved in single precision, or to four decimals, still count as on the sphere.
constexpr double kSphereSlack = 1e-3;
/// Squared distances must not overflow.
constexpr double kLargestCoordinate = 1e150;

void check_domain(const Domain& domain) {
  if (domain.dim == 0) throw InputError("the domain has no dimension");
  if (domain.kind == Domain::Kind::kSphere && domain.dim < 2) {
    throw InputError("a sphere needs two or more coordinates a point; for angles, use a torus");
  }
  if (domain.kind == Domain::Kind::kTorus &&
      (domain.high.size() != domain.dim || !std::ranges::all_of(domain.high, [](double period) {
         return period > 0 && period < kLargestCoordinate;
       }))) {
    throw InputError("a torus needs a positive, finite period for each coordinate");
  }
}

void check_cloud(const Cloud& cloud, const Domain& domain, const char* name) {
  if (cloud.dim != domain.dim || cloud.coordinates.size() % cloud.dim != 0) {
    throw InputError(fmt::format("the {} cloud has {} coordinates a point, but the domain has {}",
                                 name, cloud.dim, domain.dim));
  }
  if (cloud.size() == 0) throw InputError(fmt::format("the {} cloud has no points", name));
  const auto wild = std::ranges::find_if(
      cloud.coordinates, [](double value) { return !(std::abs(value) <= kLargestCoordinate); });
  if (wild != cloud.coordinates.end()) {
    throw InputError(fmt::format(
        "point {} of the {} cloud has the coordinate {}; it must be finite and within {:g}",
        static_cast<std::size_t>(wild - cloud.coordinates.begin()) / cloud.dim, name, *wild,
        kLargestCoordinate));
  }
  if (cloud.weights.empty()) return;
  if (cloud.weights.size() != cloud.size()) {
    throw InputError(fmt::format("the {} cloud has {} points but {} weights", name, cloud.size(),
                                 cloud.weights.size()));
  }
  const double total = std::accumulate(cloud.weights.begin(), cloud.weights.end(), 0.0);
  if (!(total > 0) || !std::isfinite(total) || std::ranges::min(cloud.weights) < 0) {
    throw InputError(fmt::format(
        "the weights of the {} cloud must be finite, not negative and not all zero", name));
  }
}

/// A checked copy, wrapped on a torus and of unit length on a sphere.
Cloud prepared(Cloud cloud, const Domain& domain, const char* name) {
  check_cloud(cloud, domain, name);
  const bool curved = domain.kind == Domain::Kind::kTorus || domain.kind == Domain::Kind::kSphere;
  for (std::size_t i = 0, n = curved ? cloud.size() : 0; i < n; ++i) {
    const std::span point(&cloud.coordinates[i * cloud.dim], cloud.dim);
    if (domain.kind == Domain::Kind::kTorus) {
      for (std::size_t k = 0; k < cloud.dim; ++k) {
        point[k] = transport::wrapped(point[k], domain.high[k]);
      }
      continue;
    }
    const double norm =
        std::sqrt(std::inner_product(point.begin(), point.end(), point.begin(), 0.));
    if (std::abs(norm - 1) > kSphereSlack) {
      throw InputError(
          fmt::format("point {} of the {} cloud has length {:.6g}, so it is not on the unit "
                      "sphere. Normalise the points, or compare them in the euclidean domain.",
                      i, name, norm));
    }
    for (double& coordinate : point) coordinate /= norm;
  }
  return cloud;
}

/// A checked cloud of a line, a circle, or the unit circle of the plane, in order.
SortedAtoms in_order(const Cloud& given, const Domain& domain, const char* name, int threads) {
  const auto needs_no_wrap = [&](double position) {
    return position >= 0 && position < domain.high[0];
  };
  if (domain.dim == 1 && (domain.kind != Domain::Kind::kTorus ||
                          std::ranges::all_of(given.coordinates, needs_no_wrap))) {
    check_cloud(given, domain, name);
    return {given.coordinates, given.weights, threads};
  }
  Cloud cloud = prepared(given, domain, name);
  if (domain.kind == Domain::Kind::kSphere) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      cloud.coordinates[i] =
          std::atan2(cloud.coordinates[2 * i + 1], cloud.coordinates[2 * i]) + std::numbers::pi;
    }
    cloud.coordinates.resize(given.size());
  }
  return {cloud.coordinates, cloud.weights, threads};
}

/// Fills the distances that were asked for, side by side. `of` takes the power and its threads.
template <class Function>
void fill_each(Distances& result, const DistanceOptions& options, Function of) {
  const bool both = options.w1 && options.w2;
  transport::for_each_task(2, both ? options.threads : 1, [&](std::size_t index) {
    const int threads = both ? 1 : options.threads;
    if (index == 0 && options.w1) result.w1 = of(1, threads);
    if (index == 1 && options.w2) result.w2 = of(2, threads);
  });
}

void fill_from(Distances& result, const DistanceOptions& options, transport::Wasserstein both) {
  if (options.w1) result.w1 = both.w1;
  if (options.w2) result.w2 = both.w2;
}

Distances along_one_dimension(const Cloud& a, const Cloud& b, const Domain& domain,
                              const DistanceOptions& options) {
  // With few threads, one a cloud also shares out the checks and the page faults.
  const bool side_by_side = options.threads <= 4;
  const int threads = side_by_side ? 1 : options.threads;
  std::array<std::optional<SortedAtoms>, 2> sorted;
  transport::for_each_task(2, side_by_side ? options.threads : 1, [&](std::size_t index) {
    sorted[index] = in_order(index == 0 ? a : b, domain, index == 0 ? "first" : "second", threads);
  });
  const SortedAtoms& first = sorted[0].value();
  const SortedAtoms& second = sorted[1].value();
  Distances result;
  if (domain.kind == Domain::Kind::kEuclidean || domain.kind == Domain::Kind::kBox) {
    result.method = "exact: sorted on the line";
    fill_from(result, options, transport::line_distances(first, second));
    return result;
  }
  const double period = domain.kind == Domain::Kind::kTorus ? domain.high[0] : 2 * std::numbers::pi;
  result.method = "exact: sorted on the circle";
  fill_each(result, options, [&](int power, int /*threads*/) {
    return power == 1 ? circle_w1(first, second, period) : circle_w2(first, second, period);
  });
  return result;
}

}  // namespace

Distances distance(const Cloud& a, const Cloud& b, const Domain& domain,
                   const DistanceOptions& options) {
  check_domain(domain);
  const bool one_dimensional = domain.dim == (domain.kind == Domain::Kind::kSphere ? 2 : 1);
  // Starting threads costs more than a small problem does.
  const std::size_t values = a.coordinates.size() + b.coordinates.size();
  DistanceOptions chosen = options;
  chosen.threads =
      values < (one_dimensional ? 20'000 : 500) ? 1 : transport::usable_threads(options.threads);
  if (one_dimensional) return along_one_dimension(a, b, domain, chosen);

  const Cloud first = prepared(a, domain, "first");
  const Cloud second = prepared(b, domain, "second");
  Distances result;
  if (first.size() <= kMaxExactPairs / second.size()) {
    result.method = "exact: network simplex";
    fill_each(result, chosen, [&](int power, int threads) {
      return transport::exact_distance(first, second, domain, power, threads);
    });
  } else {
    result.exact = false;
    result.method = fmt::format(
        "sliced lower bound: the largest over {} directions, since exact transport stops at {} "
        "pairs of points",
        transport::kSlices, kMaxExactPairs);
    fill_from(result, chosen, transport::sliced_distances(first, second, domain, chosen.threads));
  }
  return result;
}

}  // namespace saddlefield
