#include "analysis/meanfield/initial_density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/meanfield/linear_algebra.hpp"
#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/solver.hpp"
#include "analysis/meanfield/transport.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {
namespace {

using LawKind = InitialLaw::Kind;
using DomainKind = Domain::Kind;

/// A normal law has no mass that matters beyond this many standard deviations.
constexpr double kSigmas = 8;
constexpr int kBlurSteps = 16;

/// A place along an axis where a density changes over the length `width`.
struct Feature {
  double position, width;
};

/// An unnormalised density, with the features that a grid must see before it can judge itself.
struct Shape {
  std::function<double(std::span<const double>)> density;
  std::vector<std::vector<Feature>> features;
  bool blurred = false;
};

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

/// `position`, wrapped or reflected into a bounded axis.
double folded(const Axis& axis, double position) {
  if (axis.ends() == Axis::Ends::kOpen) return position;
  const double size = axis.high() - axis.low();
  if (axis.ends() == Axis::Ends::kWalls) {
    return axis.low() + std::abs(std::remainder(position - axis.low(), 2 * size));
  }
  return position - size * std::floor(position / size);
}

/// Axes with panels at most `sigmas` widths wide around each feature. Empty past `max_nodes`.
std::optional<Grid> grid_around(const Domain& domain,
                                const std::vector<std::vector<Feature>>& features, double sigmas,
                                std::size_t max_nodes) {
  std::vector<Axis> axes = first_grid(domain).axes();
  for (std::size_t a = 0; a < features.size(); ++a) {
    Axis& axis = axes[a];
    if (axis.ends() == Axis::Ends::kOpen) {
      const auto [low, high] = std::ranges::minmax(features[a], {}, &Feature::position);
      axis = open_axis(low.position - kSigmas * low.width, high.position + kSigmas * high.width, 4);
    }
    const double size = axis.high() - axis.low();
    for (bool changed = true; changed;) {
      std::vector<bool> marks(axis.panels());
      for (const auto [position, width] : features[a]) {
        const double turn = axis.ends() == Axis::Ends::kPeriodic ? size : 0;
        for (const double shift : {-turn, 0.0, turn}) {
          const double centre = folded(axis, position) + shift;
          const double reach = kSigmas / 2 * width;
          if (centre + reach < axis.low() || centre - reach > axis.high()) continue;
          for (std::size_t k = axis.panel_of(centre - reach); k <= axis.panel_of(centre + reach);
               ++k) {
            if (axis.width(k) > sigmas * width) marks[k] = true;
          }
        }
      }
      const Axis finer = axis.split(marks);
      changed = finer != axis;
      axis = finer;
      if (node_count(axes) > max_nodes) return std::nullopt;
    }
  }
  return Grid(domain, std::move(axes));
}

std::optional<InitialDensity> from_shape(const Player& player, double blur, double tolerance,
                                         std::size_t max_nodes) {
  const Shape shape = shape_of(player.domain, player.init, blur);
  const std::size_t dim = player.domain.dim;
  for (std::optional<Grid> grid = grid_around(player.domain, shape.features, 6, max_nodes); grid;) {
    Law law{*grid, grid->volumes()};
    for (std::size_t i = 0; i < grid->size(); ++i) {
      law.masses[i] *= shape.density(std::span(grid->points()).subspan(i * dim, dim));
    }
    const double total = as_vector(law.masses).sum();
    if (!(total > 0 && std::isfinite(total))) break;
    as_mutable_vector(law.masses) /= total;
    std::vector<Axis> axes = split_above(*grid, density_errors(*grid, law.density()), tolerance);
    if (axes == grid->axes()) return InitialDensity{*grid, law.masses, shape.blurred ? blur : 0};
    if (node_count(axes) > max_nodes) break;
    grid = grid->with_axes(std::move(axes));
  }
  return std::nullopt;
}

/// Draws the particles towards their mean by as much as the blur will spread them.
void shrink_for_blur(Cloud& cloud, double blur) {
  const auto n = static_cast<Eigen::Index>(cloud.size());
  const Vector weights = as_vector(cloud.weights);
  Eigen::Map<Matrix> points(cloud.coordinates.data(), static_cast<Eigen::Index>(cloud.dim), n);
  for (auto row : points.rowwise()) {
    const double mean = row.dot(weights);
    const double variance = (row.array() - mean).square().matrix().dot(weights);
    if (variance > blur * blur)
      row = mean + std::sqrt(1 - blur * blur / variance) * (row.array() - mean);
  }
}

/// The cloud's projection on the grid, after diffusing for the variance blur^2.
std::optional<InitialDensity> from_cloud(const Domain& domain, Cloud cloud, double blur,
                                         std::size_t max_nodes) {
  if (cloud.weights.empty())
    cloud.weights.assign(cloud.size(), 1 / static_cast<double>(cloud.size()));
  if (domain.kind == DomainKind::kEuclidean) shrink_for_blur(cloud, blur);
  std::vector<std::vector<Feature>> features(first_grid(domain).axes().size());
  for (std::size_t a = 0; a < features.size(); ++a) {
    std::vector<double> positions;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      const auto point = std::span(cloud.coordinates).subspan(i * cloud.dim, cloud.dim);
      positions.push_back(blur * std::round(positions_of(domain, point)[a] / blur));
    }
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    for (const double position : positions) features[a].push_back({position, blur});
  }
  const std::optional<Grid> grid = grid_around(domain, features, 3, max_nodes);
  if (!grid) return std::nullopt;
  Cloud outside;
  InitialDensity result{*grid, grid->deposit(cloud, outside), blur};
  const Values flat(grid->size());
  for (std::size_t a = 0; a < features.size(); ++a) {
    AxisTransport transport(*grid, a);
    for (int step = 0; step < kBlurSteps; ++step) {
      transport.relax({flat, 1, 1}, blur * blur / (2 * kBlurSteps), result.masses);
    }
  }
  as_mutable_vector(result.masses) /= as_vector(result.masses).sum();
  return result;
}

/// An even lattice in the box of a uniform law.
Cloud box_lattice(const InitialLaw& law) {
  const std::size_t dim = law.low.size();
  const std::size_t side = dim == 2 ? 600 : 70;
  Cloud cloud{.dim = dim};
  for (std::size_t i = 0; i < side * side * (dim == 2 ? 1 : side); ++i) {
    for (std::size_t a = 0, rest = i; a < dim; ++a, rest /= side) {
      const double share = (static_cast<double>(rest % side) + 0.5) / static_cast<double>(side);
      cloud.coordinates.push_back(std::lerp(law.low[a], law.high[a], share));
    }
  }
  return cloud;
}

}  // namespace

InitialDensity initial_density(const Player& player, double length, double tolerance,
                               std::size_t max_nodes) {
  const InitialLaw& law = player.init;
  const bool projected_box = player.domain.kind == DomainKind::kSphere &&
                             law.kind == LawKind::kUniform && !law.low.empty();
  const Cloud lattice = projected_box ? box_lattice(law) : Cloud();
  const bool plane = first_grid(player.domain).axes().size() == 2;
  const double finest = length * (projected_box ? 5e-3 : plane ? 1e-3 : 1e-4);
  for (int doublings = 0; doublings < 64; ++doublings) {
    const double blur = std::ldexp(finest, doublings);
    const std::optional<InitialDensity> result =
        law.kind == LawKind::kGiven || projected_box
            ? from_cloud(player.domain, projected_box ? lattice : law.particles, blur, max_nodes)
            : from_shape(player, blur, tolerance, max_nodes);
    if (result) return *result;
  }
  throw NumericalError("An initial law does not fit on a grid. Raise the tolerance.");
}

}  // namespace saddlefield::meanfield
