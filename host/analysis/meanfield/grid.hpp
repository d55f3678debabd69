#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/meanfield/axis.hpp"
#include "saddlefield/data.hpp"

namespace saddlefield::numerics {}

namespace saddlefield::meanfield {

using namespace numerics;

/// One number for each node of a grid.
using Values = std::vector<double>;

/// A value for each player.
template <class T>
struct Pair {
  T x, y;

  T& operator[](Side side) { return side == Side::kX ? x : y; }
  const T& operator[](Side side) const { return side == Side::kX ? x : y; }
  bool operator==(const Pair&) const = default;
};

inline constexpr std::array<Side, 2> kSides{Side::kX, Side::kY};
constexpr Side opponent(Side side) { return side == Side::kX ? Side::kY : Side::kX; }
/// A player's Gibbs law is proportional to exp(-cost_sign * beta * potential).
constexpr double cost_sign(Side side) { return side == Side::kX ? 1 : -1; }
constexpr const char* name_of(Side side) { return side == Side::kX ? "x" : "y"; }

/// The most nodes that a player's grid may have.
inline constexpr std::size_t kMaxGridNodes = 1U << 20;

/// Why `domain` has no grid, as a sentence about the player `side`; empty if it has one.
std::optional<std::string> why_no_grid(const Domain& domain, Side side);

/// The rows of a grid's nodes along one axis.
struct Lines {
  std::size_t count;    ///< Of lines.
  std::size_t spacing;  ///< From one line's first node to the next line's.
  std::size_t stride;   ///< Between a line's nodes.

  [[nodiscard]] std::size_t index(std::size_t line, std::size_t node) const {
    return line * spacing + node * stride;
  }
  /// The values of one panel of one line.
  [[nodiscard]] PanelValues gather(std::span<const double> values, std::size_t line,
                                   std::size_t panel) const {
    PanelValues result;
    const double* first = values.data() + index(line, panel * kPanelNodes);
    for (std::size_t i = 0; i < kPanelNodes; ++i) result[i] = first[i * stride];
    return result;
  }
};
/// The lines along `axis` of a row-major array with one or two axes.
Lines lines_of(const std::vector<std::size_t>& shape, std::size_t axis);

/// A player's nodes: the tensor product of one or two axes, with the last axis running fastest.
/// The axes are the coordinates themselves, but on a sphere: there they are the angle from the
/// first coordinate axis (a circle), or the colatitude from the last one and the longitude.
/// Cheap to copy.
class Grid {
 public:
  /// Throws NumericalError past kMaxGridNodes, before allocating.
  Grid(Domain domain, std::vector<Axis> axes);
  /// About `panels` equal panels an axis. In the whole space, a window about the origin.
  static Grid uniform(const Domain& domain, std::size_t panels);

  [[nodiscard]] const Domain& domain() const { return parts_->domain; }
  [[nodiscard]] const std::vector<Axis>& axes() const { return parts_->axes; }
  [[nodiscard]] std::size_t size() const { return parts_->volumes.size(); }
  /// The nodes along each axis.
  [[nodiscard]] std::vector<std::size_t> shape() const;
  [[nodiscard]] Lines lines(std::size_t axis) const { return lines_of(shape(), axis); }
  /// The nodes in the player's own coordinates, a row each.
  [[nodiscard]] const std::vector<double>& points() const { return parts_->points; }
  /// Quadrature weights: the integral of f is the sum of volumes[i] f(node i). All are positive.
  [[nodiscard]] const Values& volumes() const { return parts_->volumes; }
  [[nodiscard]] bool is_window() const { return domain().kind == Domain::Kind::kEuclidean; }

  [[nodiscard]] Grid with_axes(std::vector<Axis> axes) const { return {domain(), std::move(axes)}; }
  [[nodiscard]] Grid halved() const;
  /// The coarsest grid that refines both.
  [[nodiscard]] Grid joined(const Grid& other) const;

  /// False only for a point outside a window.
  [[nodiscard]] bool contains(std::span<const double> point) const;
  /// The function with `values` at the nodes, at each row of `points`. Outside a window it keeps
  /// its value at the edge.
  [[nodiscard]] std::vector<double> interpolate(std::span<const double> values,
                                                std::span<const double> points) const;
  /// The same at the nodes of another grid, and much faster.
  [[nodiscard]] Values interpolate(std::span<const double> values, const Grid& to) const;

  /// Signed masses at the nodes that give every function of the grid the sum that `cloud` gives it,
  /// in O(n). Particles outside a window go to `outside` instead, with their weights unscaled.
  [[nodiscard]] Values deposit(const Cloud& cloud, Cloud& outside) const;
  /// The same for `masses` at the nodes of another grid, which this one must cover.
  [[nodiscard]] Values deposit(std::span<const double> masses, const Grid& from) const;

  bool operator==(const Grid& other) const {
    return parts_ == other.parts_ || axes() == other.axes();
  }

 private:
  struct Parts {
    Domain domain;
    std::vector<Axis> axes;
    std::vector<double> points;
    Values volumes;
  };
  std::shared_ptr<const Parts> parts_;
};

std::size_t node_count(const std::vector<Axis>& axes);

/// Positions along each axis; their tensor product is a set of points.
using Lattice = std::vector<std::vector<double>>;
/// The lattice's points in the player's own coordinates, a row each.
std::vector<double> lattice_points(const Domain& domain, const Lattice& lattice);
/// Appends the player's own coordinates of the point with `positions` along the axes.
void append_point(const Domain& domain, std::array<double, 2> positions, std::vector<double>& to);
/// The inverse: a point's positions along the axes. On a torus, it is wrapped.
std::array<double, 2> positions_of(const Domain& domain, std::span<const double> point);
/// The volume element at `position` of an axis: sin(colatitude) on the sphere, and otherwise 1.
double volume_factor(const Domain& domain, std::size_t axis, double position);

/// Interpolation from a grid's nodes to a lattice, planned once.
class Transfer {
 public:
  Transfer(const Grid& from, const Lattice& to);
  Transfer(const Grid& from, const Grid& to);

  [[nodiscard]] Values apply(std::span<const double> values) const;
  /// Carries masses on the lattice back to the grid.
  [[nodiscard]] Values transpose(std::span<const double> masses) const;

 private:
  struct Stencil {
    std::size_t first;
    PanelValues weights;
  };
  std::vector<std::size_t> from_shape_;
  std::vector<std::vector<Stencil>> stencils_;
};

}  // namespace saddlefield::meanfield
