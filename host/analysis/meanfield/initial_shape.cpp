#include "analysis/meanfield/initial_shape.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/meanfield/grid.hpp"
#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {
namespace {

using LawKind = InitialLaw::Kind;
using DomainKind = Domain::Kind;

/// The points within `reach` of `centre` that wrapping or reflection takes to `position`.
std::vector<double> images(const Domain& domain, std::size_t a, double position, double centre,
                           double reach) {
  if (domain.kind == DomainKind::kEuclidean) return {position};
  const bool box = domain.kind == DomainKind::kBox;
  const double period = (domain.high[a] - domain.low[a]) * (box ? 2 : 1);
  std::vector<double> result;
  for (int mirrored = 0; mirrored <= (box ? 1 : 0); ++mirrored) {
    const double base = mirrored == 1 ? 2 * domain.low[a] - position : position;
    const double first = base + period * std::ceil((centre - reach - base) / period);
    for (int k = 0; first + k * period <= centre + reach; ++k) result.push_back(first + k * period);
  }
  return result;
}

double extent(const Domain& domain, std::size_t a) {
  return domain.kind == DomainKind::kEuclidean ? HUGE_VAL : domain.high[a] - domain.low[a];
}

/// The law's covariance, with no variance below blur^2. A point has none of its own.
std::vector<double> blurred_covariance(const InitialLaw& law, double blur, bool& blurred) {
  const std::size_t dim = law.mean.size();
  std::vector<double> covariance = law.cov;
  covariance.resize(dim * dim);
  for (std::size_t a = 0; a < law.std.size() && law.kind == LawKind::kNormal && law.cov.empty();
       ++a) {
    covariance[a * dim + a] = law.std[a] * law.std[a];
  }
  const double least = symmetric_eigen(from_rows(covariance, dim, dim)).values[0];
  blurred = least < blur * blur;
  for (std::size_t a = 0; a < dim && blurred; ++a) covariance[a * dim + a] += blur * blur - least;
  return covariance;
}

Matrix inverse_of(const std::vector<double>& covariance, std::size_t dim) {
  const SymmetricEigen eigen = symmetric_eigen(from_rows(covariance, dim, dim));
  return times(eigen.vectors * eigen.values.cwiseInverse().asDiagonal(), eigen.vectors.transpose());
}

Shape flat_normal(const Domain& domain, const InitialLaw& law, double blur) {
  Shape shape;
  const std::size_t dim = domain.dim;
  std::vector<double> covariance = blurred_covariance(law, blur, shape.blurred);
  std::vector<double> reach;
  for (std::size_t a = 0; a < dim; ++a) {
    // Folded into the domain, any wider law is as flat as this one.
    const double shrink = std::min(1.0, 3 * extent(domain, a) / std::sqrt(covariance[a * dim + a]));
    for (std::size_t b = 0; b < dim; ++b) {
      covariance[a * dim + b] *= shrink;
      covariance[b * dim + a] *= shrink;
    }
    const double width = std::sqrt(covariance[a * dim + a]);
    shape.features.push_back({{law.mean[a], width}});
    reach.push_back(kSigmas * width);
  }
  shape.density = [=, precision = inverse_of(covariance, dim)](std::span<const double> point) {
    const auto seconds =
        dim == 2 ? images(domain, 1, point[1], law.mean[1], reach[1]) : std::vector<double>{0};
    double sum = 0;
    for (const double first : images(domain, 0, point[0], law.mean[0], reach[0])) {
      for (const double second : seconds) {
        const double u = first - law.mean[0];
        double square = precision(0, 0) * u * u;
        if (dim == 2) {
          const double v = second - law.mean[1];
          square += (2 * precision(0, 1) * u + precision(1, 1) * v) * v;
        }
        sum += std::exp(-square / 2);
      }
    }
    return sum;
  };
  return shape;
}

Shape flat_uniform(const Domain& domain, const InitialLaw& law, double blur) {
  Shape shape;
  std::vector<bool> whole;
  for (std::size_t a = 0; a < domain.dim; ++a) {
    const bool fills = domain.kind != DomainKind::kEuclidean && law.low[a] == domain.low[a] &&
                       law.high[a] == domain.high[a];
    whole.push_back(fills || law.high[a] - law.low[a] > 1e4 * extent(domain, a));
    shape.features.emplace_back();
    if (!whole[a]) shape.features[a] = {{law.low[a], blur}, {law.high[a], blur}};
    shape.blurred = shape.blurred || !whole[a];
  }
  shape.density = [=](std::span<const double> point) {
    double product = 1;
    for (std::size_t a = 0; a < domain.dim; ++a) {
      if (whole[a]) continue;
      const double centre = (law.low[a] + law.high[a]) / 2;
      const double half = std::max((law.high[a] - law.low[a]) / 2, 1e-3 * blur);
      double sum = 0;
      for (const double image : images(domain, a, point[a], centre, half + kSigmas * blur)) {
        const double offset = std::abs(image - centre);
        sum += std::erfc((offset - half) / (std::numbers::sqrt2 * blur)) -
               std::erfc((offset + half) / (std::numbers::sqrt2 * blur));
      }
      product *= sum;
    }
    return product;
  };
  return shape;
}

Shape torus_von_mises(const Domain& domain, const InitialLaw& law, double blur) {
  Shape shape;
  std::vector<double> concentrations;
  for (std::size_t a = 0; a < domain.dim; ++a) {
    const double radius = extent(domain, a) / (2 * std::numbers::pi);
    concentrations.push_back(std::min(law.concentration[a], radius * radius / (blur * blur)));
    shape.blurred = shape.blurred || concentrations[a] < law.concentration[a];
    shape.features.push_back({{law.mean[a], radius / std::sqrt(1 + concentrations[a])}});
  }
  shape.density = [=](std::span<const double> point) {
    double exponent = 0;
    for (std::size_t a = 0; a < domain.dim; ++a) {
      const double sine = std::sin(std::numbers::pi * (point[a] - law.mean[a]) / extent(domain, a));
      exponent -= 2 * concentrations[a] * sine * sine;
    }
    return std::exp(exponent);
  };
  return shape;
}

std::vector<std::vector<Feature>> sphere_features(const Domain& domain, const Vector& direction,
                                                  double width) {
  const std::array<double, 2> positions = positions_of(domain, to_values(direction));
  if (domain.dim == 2) return {{{positions[0], width}}};
  return {{{positions[0], width}}, {{positions[1], width / (width + std::sin(positions[0]))}}};
}

Shape sphere_von_mises(const Domain& domain, const InitialLaw& law, double blur) {
  const Vector direction = as_vector(law.mean).normalized();
  const double asked = law.kind == LawKind::kPoint ? HUGE_VAL : law.concentration[0];
  const double concentration = std::min(asked, 1 / (blur * blur));
  return {[=](std::span<const double> point) {
            return std::exp(-concentration * (as_vector(point) - direction).squaredNorm() / 2);
          },
          sphere_features(domain, direction, 1 / std::sqrt(1 + concentration)),
          concentration < asked};
}

/// A normal law's mass along each ray from the origin.
Shape sphere_normal(const Domain& domain, const InitialLaw& law, double blur) {
  Shape shape;
  const Vector mean = as_vector(law.mean);
  const std::size_t dim = domain.dim;
  const double spread =
      law.cov.empty() ? as_vector(law.std).norm() : std::sqrt(as_vector(law.cov).norm());
  const std::vector<double> covariance =
      blurred_covariance(law, blur * (mean.norm() + spread), shape.blurred);
  const double width = std::sqrt(from_rows(covariance, dim, dim).trace());
  shape.features = sphere_features(domain, mean, width / (width + mean.norm()));
  shape.density = [=, precision = inverse_of(covariance, dim)](std::span<const double> point) {
    const Vector pulled = precision.lazyProduct(as_vector(point));
    const double steepness = pulled.dot(as_vector(point));
    const double peak = pulled.dot(mean) / std::sqrt(steepness);
    const Vector miss = mean - peak / std::sqrt(steepness) * as_vector(point);
    const double bell = std::exp(-peak * peak / 2);
    const double area = std::sqrt(std::numbers::pi / 2) * std::erfc(-peak / std::numbers::sqrt2);
    const double moment = dim == 2 ? bell + peak * area : peak * bell + (1 + peak * peak) * area;
    return std::max(0.0, moment) * std::exp(-miss.dot(precision.lazyProduct(miss)) / 2) /
           std::pow(steepness, static_cast<double>(dim) / 2);
  };
  return shape;
}

}  // namespace

Shape shape_of(const Domain& domain, InitialLaw law, double blur) {
  if (law.kind == LawKind::kDefault && domain.kind == DomainKind::kEuclidean) {
    law = {.kind = LawKind::kNormal,
           .mean = std::vector<double>(domain.dim, 0),
           .std = std::vector<double>(domain.dim, 1)};
  }
  const bool sphere = domain.kind == DomainKind::kSphere;
  if (law.kind == LawKind::kDefault || (law.kind == LawKind::kUniform && law.low.empty())) {
    return {[](std::span<const double>) { return 1.0; }};
  }
  if (law.kind == LawKind::kUniform) return flat_uniform(domain, law, blur);
  if (law.kind == LawKind::kNormal && sphere) return sphere_normal(domain, law, blur);
  if (sphere) return sphere_von_mises(domain, law, blur);
  if (law.kind == LawKind::kVonMises) return torus_von_mises(domain, law, blur);
  return flat_normal(domain, law, blur);
}

}  // namespace saddlefield::meanfield
