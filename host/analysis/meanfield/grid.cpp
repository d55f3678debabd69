#include "analysis/meanfield/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kFirstWindow = 4;

double wrapped(double position, double period) {
  if (position >= 0 && position < period) return position;
  const double inside = position - period * std::floor(position / period);
  return inside >= 0 && inside < period ? inside : 0;
}

Axis even_axis(Axis::Ends ends, double low, double high, std::size_t panels) {
  std::vector<double> breaks{0, 1};
  Axis axis(ends, low, high - low, breaks);
  while (axis.panels() < panels) axis = axis.halved();
  return axis;
}

Lattice node_lattice(const std::vector<Axis>& axes) {
  Lattice lattice;
  for (const Axis& axis : axes) lattice.push_back(axis.nodes());
  return lattice;
}

/// Calls `visit(node, weight)` for the nodes whose values make up a function's value at `point`.
template <class Visit>
void visit_stencil(const Grid& grid, std::span<const double> point, Visit visit) {
  const std::array<double, 2> positions = positions_of(grid.domain(), point);
  std::array<std::size_t, 2> first{};
  std::array<PanelValues, 2> weights;
  for (std::size_t a = 0; a < grid.axes().size(); ++a) {
    const Axis& axis = grid.axes()[a];
    const std::size_t panel = axis.panel_of(positions[a]);
    first[a] = panel * kPanelNodes;
    weights[a] = unit_panel().lagrange(axis.local(panel, positions[a]));
  }
  if (grid.axes().size() == 1) {
    for (std::size_t i = 0; i < kPanelNodes; ++i) visit(first[0] + i, weights[0][i]);
    return;
  }
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    const std::size_t row = (first[0] + i) * grid.axes()[1].size() + first[1];
    for (std::size_t j = 0; j < kPanelNodes; ++j) visit(row + j, weights[0][i] * weights[1][j]);
  }
}

}  // namespace

std::optional<std::string> why_no_grid(const Domain& domain, Side side) {
  const bool sphere = domain.kind == Domain::Kind::kSphere;
  if (sphere && domain.dim < 2) {
    return fmt::format("{} lives on a sphere of dim 1, which is two points.", name_of(side));
  }
  const std::size_t dimensions = domain.dim - (sphere ? 1 : 0);
  if (dimensions <= 2) return std::nullopt;
  return fmt::format("{} has {} dimensions, and a grid holds at most 2.", name_of(side),
                     dimensions);
}

Lines lines_of(const std::vector<std::size_t>& shape, std::size_t axis) {
  if (shape.size() == 1) return {.count = 1, .spacing = 0, .stride = 1};
  if (axis == 0) return {.count = shape[1], .spacing = 1, .stride = shape[1]};
  return {.count = shape[0], .spacing = shape[1], .stride = 1};
}

void append_point(const Domain& domain, std::array<double, 2> positions, std::vector<double>& to) {
  const auto [first, second] = positions;
  if (domain.kind != Domain::Kind::kSphere) {
    to.push_back(first);
    if (domain.dim == 2) to.push_back(second);
  } else if (domain.dim == 2) {
    to.insert(to.end(), {std::cos(first), std::sin(first)});
  } else {
    const double radius = std::sin(first);
    to.insert(to.end(), {radius * std::cos(second), radius * std::sin(second), std::cos(first)});
  }
}

std::array<double, 2> positions_of(const Domain& domain, std::span<const double> point) {
  if (domain.kind == Domain::Kind::kSphere) {
    const double longitude = wrapped(std::atan2(point[1], point[0]), kTurn);
    if (domain.dim == 2) return {longitude, 0};
    return {std::atan2(std::hypot(point[0], point[1]), point[2]), longitude};
  }
  std::array<double, 2> positions{};
  for (std::size_t a = 0; a < domain.dim; ++a) {
    positions[a] =
        domain.kind == Domain::Kind::kTorus ? wrapped(point[a], domain.high[a]) : point[a];
  }
  return positions;
}

std::vector<double> lattice_points(const Domain& domain, const Lattice& lattice) {
  const std::vector<double> seconds = lattice.size() == 2 ? lattice[1] : std::vector<double>{0};
  std::vector<double> points;
  points.reserve(lattice[0].size() * seconds.size() * domain.dim);
  for (const double first : lattice[0]) {
    for (const double second : seconds) append_point(domain, {first, second}, points);
  }
  return points;
}

double volume_factor(const Domain& domain, std::size_t axis, double position) {
  const bool colatitude = domain.kind == Domain::Kind::kSphere && domain.dim == 3 && axis == 0;
  return colatitude ? std::abs(std::sin(position)) : 1;
}

Grid::Grid(Domain domain, std::vector<Axis> axes) {
  if (node_count(axes) > kMaxGridNodes) {
    throw NumericalError(
        fmt::format("A density needs a grid of {} nodes, and the limit is {}. Lower beta, or "
                    "smooth the payoff.",
                    node_count(axes), kMaxGridNodes));
  }
  Values volumes{1};
  for (std::size_t a = 0; a < axes.size(); ++a) {
    Values weights = axes[a].weights();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] *= volume_factor(domain, a, axes[a].nodes()[i]);
    }
    Values product;
    product.reserve(volumes.size() * weights.size());
    for (const double volume : volumes) {
      for (const double weight : weights) product.push_back(volume * weight);
    }
    volumes = std::move(product);
  }
  std::vector<double> points = lattice_points(domain, node_lattice(axes));
  parts_ = std::make_shared<const Parts>(
      Parts{std::move(domain), std::move(axes), std::move(points), std::move(volumes)});
}

std::size_t node_count(const std::vector<Axis>& axes) {
  return axes[0].size() * (axes.size() == 2 ? axes[1].size() : 1);
}

Grid Grid::uniform(const Domain& domain, std::size_t panels) {
  using Ends = Axis::Ends;
  std::vector<Axis> axes;
  if (domain.kind == Domain::Kind::kSphere) {
    if (domain.dim == 3) axes.push_back(even_axis(Ends::kWalls, 0, kTurn / 2, panels / 2));
    axes.push_back(even_axis(Ends::kPeriodic, 0, kTurn, panels));
    return {domain, std::move(axes)};
  }
  for (std::size_t a = 0; a < domain.dim; ++a) {
    if (domain.kind == Domain::Kind::kEuclidean) {
      axes.push_back(open_axis(-kFirstWindow, kFirstWindow, panels));
    } else {
      const Ends ends = domain.kind == Domain::Kind::kTorus ? Ends::kPeriodic : Ends::kWalls;
      axes.push_back(even_axis(ends, domain.low[a], domain.high[a], panels));
    }
  }
  return {domain, std::move(axes)};
}

std::vector<std::size_t> Grid::shape() const {
  std::vector<std::size_t> shape;
  for (const Axis& axis : axes()) shape.push_back(axis.size());
  return shape;
}

Grid Grid::halved() const {
  std::vector<Axis> finer;
  for (const Axis& axis : axes()) finer.push_back(axis.halved());
  return with_axes(std::move(finer));
}

Grid Grid::joined(const Grid& other) const {
  std::vector<Axis> both;
  for (std::size_t a = 0; a < axes().size(); ++a) both.push_back(axes()[a].joined(other.axes()[a]));
  return with_axes(std::move(both));
}

bool Grid::contains(std::span<const double> point) const {
  if (!is_window()) return true;
  for (std::size_t a = 0; a < axes().size(); ++a) {
    if (!(point[a] >= axes()[a].low() && point[a] <= axes()[a].high())) return false;
  }
  return true;
}

std::vector<double> Grid::interpolate(std::span<const double> values,
                                      std::span<const double> points) const {
  const std::size_t dim = domain().dim;
  std::vector<double> result(points.size() / dim);
  for (std::size_t i = 0; i < result.size(); ++i) {
    double sum = 0;
    visit_stencil(*this, points.subspan(i * dim, dim),
                  [&](std::size_t node, double weight) { sum += weight * values[node]; });
    result[i] = sum;
  }
  return result;
}

Values Grid::interpolate(std::span<const double> values, const Grid& to) const {
  if (to == *this) return {values.begin(), values.end()};
  return Transfer(*this, to).apply(values);
}

Values Grid::deposit(const Cloud& cloud, Cloud& outside) const {
  outside = Cloud{.dim = cloud.dim};
  Values masses(size());
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    const auto point = std::span(cloud.coordinates).subspan(i * cloud.dim, cloud.dim);
    const double mass =
        cloud.weights.empty() ? 1 / static_cast<double>(cloud.size()) : cloud.weights[i];
    if (contains(point)) {
      visit_stencil(*this, point,
                    [&](std::size_t node, double weight) { masses[node] += weight * mass; });
    } else {
      outside.coordinates.insert(outside.coordinates.end(), point.begin(), point.end());
      outside.weights.push_back(mass);
    }
  }
  return masses;
}

Values Grid::deposit(std::span<const double> masses, const Grid& from) const {
  if (from == *this) return {masses.begin(), masses.end()};
  return Transfer(*this, from).transpose(masses);
}

Transfer::Transfer(const Grid& from, const Grid& to) : Transfer(from, node_lattice(to.axes())) {}

Transfer::Transfer(const Grid& from, const Lattice& to)
    : from_shape_(from.shape()), stencils_(to.size()) {
  for (std::size_t a = 0; a < to.size(); ++a) {
    const Axis& axis = from.axes()[a];
    for (const double position : to[a]) {
      const std::size_t panel = axis.panel_of(position);
      stencils_[a].push_back(
          {panel * kPanelNodes, unit_panel().lagrange(axis.local(panel, position))});
    }
  }
}

Values Transfer::apply(std::span<const double> values) const {
  // Along the last axis first, then along the first by whole rows.
  const std::size_t rows = stencils_.size() == 2 ? from_shape_[0] : 1;
  const std::size_t width = stencils_.back().size();
  Values along(rows * width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < width; ++k) {
      const Stencil& stencil = stencils_.back()[k];
      PanelValues nodal;
      std::copy_n(&values[row * from_shape_.back() + stencil.first], kPanelNodes, nodal.begin());
      along[row * width + k] = dot(stencil.weights, nodal);
    }
  }
  if (stencils_.size() == 1) return along;
  Values result(stencils_[0].size() * width);
  for (std::size_t row = 0; row < stencils_[0].size(); ++row) {
    const Stencil& stencil = stencils_[0][row];
    for (std::size_t i = 0; i < kPanelNodes; ++i) {
      const double* source = &along[(stencil.first + i) * width];
#pragma omp simd
      for (std::size_t k = 0; k < width; ++k) {
        result[row * width + k] += stencil.weights[i] * source[k];
      }
    }
  }
  return result;
}

Values Transfer::transpose(std::span<const double> masses) const {
  const std::size_t rows = stencils_.size() == 2 ? from_shape_[0] : 1;
  const std::size_t width = stencils_.back().size();
  Values along;
  if (stencils_.size() == 2) {
    along.resize(rows * width);
    for (std::size_t row = 0; row < stencils_[0].size(); ++row) {
      const Stencil& stencil = stencils_[0][row];
      for (std::size_t i = 0; i < kPanelNodes; ++i) {
        double* target = &along[(stencil.first + i) * width];
#pragma omp simd
        for (std::size_t k = 0; k < width; ++k) {
          target[k] += stencil.weights[i] * masses[row * width + k];
        }
      }
    }
    masses = along;
  }
  Values result(rows * from_shape_.back());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < width; ++k) {
      const Stencil& stencil = stencils_.back()[k];
      double* target = &result[row * from_shape_.back() + stencil.first];
      for (std::size_t i = 0; i < kPanelNodes; ++i) {
        target[i] += stencil.weights[i] * masses[row * width + k];
      }
    }
  }
  return result;
}

}  // namespace saddlefield::meanfield
