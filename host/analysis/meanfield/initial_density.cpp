#include "analysis/meanfield/initial_density.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/meanfield/first_grids.hpp"
#include "analysis/meanfield/initial_shape.hpp"
#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/transport.hpp"
#include "numerics/linear_algebra.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr int kBlurSteps = 16;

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
  if (domain.kind == Domain::Kind::kEuclidean) shrink_for_blur(cloud, blur);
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
  const bool projected_box = player.domain.kind == Domain::Kind::kSphere &&
                             law.kind == InitialLaw::Kind::kUniform && !law.low.empty();
  const Cloud lattice = projected_box ? box_lattice(law) : Cloud();
  const bool plane = first_grid(player.domain).axes().size() == 2;
  const double finest = length * (projected_box ? 5e-3 : plane ? 1e-3 : 1e-4);
  for (int doublings = 0; doublings < 64; ++doublings) {
    const double blur = std::ldexp(finest, doublings);
    const std::optional<InitialDensity> result =
        law.kind == InitialLaw::Kind::kGiven || projected_box
            ? from_cloud(player.domain, projected_box ? lattice : law.particles, blur, max_nodes)
            : from_shape(player, blur, tolerance, max_nodes);
    if (result) return *result;
  }
  throw NumericalError("An initial law does not fit on a grid. Raise the tolerance.");
}

}  // namespace saddlefield::meanfield
