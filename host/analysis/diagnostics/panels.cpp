#include "analysis/diagnostics/panels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace saddlefield::diagnostics {
namespace {

constexpr std::size_t kOrder = meanfield::kPanelNodes;
static_assert(kOrder == statistics::PanelTerms<1>::kPowers);
using Polynomial = meanfield::PanelValues;
/// A panel's numbers: one row with one axis, and kOrder rows with two.
using Patch = std::array<Polynomial, kOrder>;

/// Row i holds the coefficients of the polynomial that is 1 at node i and 0 at the others.
Patch make_lagrange_powers() {
  const Polynomial& nodes = meanfield::unit_panel().nodes;
  Patch basis{};
  for (std::size_t i = 0; i < kOrder; ++i) {
    Polynomial& row = basis[i];
    row[0] = 1;
    for (std::size_t j = 0; j < kOrder; ++j) {
      for (std::size_t k = kOrder; j != i && k-- > 0;) {
        row[k] = ((k > 0 ? row[k - 1] : 0) - nodes[j] * row[k]) / (nodes[i] - nodes[j]);
      }
    }
  }
  return basis;
}

Patch transposed(const Patch& patch) {
  Patch result{};
  for (std::size_t i = 0; i < kOrder; ++i) {
    for (std::size_t j = 0; j < kOrder; ++j) result[i][j] = patch[j][i];
  }
  return result;
}

const Patch& values_to_powers() {
  static const Patch kMatrix = make_lagrange_powers();
  return kMatrix;
}

const Patch& sums_to_masses() {
  static const Patch kMatrix = transposed(values_to_powers());
  return kMatrix;
}

/// The sum of the rows of `matrix`, weighted by `factors`.
Polynomial combination(const Polynomial& factors, const Patch& matrix) {
  Polynomial sum{};
  for (std::size_t i = 0; i < kOrder; ++i) {
    for (std::size_t j = 0; j < kOrder; ++j) sum[j] += factors[i] * matrix[i][j];
  }
  return sum;
}

/// How a grid's panels lie among its nodes.
class Tiling {
 public:
  explicit Tiling(const meanfield::Grid& grid)
      : rows_(grid.axes().size() == 1 ? 1 : kOrder),
        across_(grid.axes().back().panels()),
        panels_(grid.size() / (rows_ * kOrder)) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t across() const { return across_; }
  [[nodiscard]] std::size_t panels() const { return panels_; }
  [[nodiscard]] std::size_t first_node(std::size_t panel, std::size_t row) const {
    return ((panel / across_ * rows_ + row) * across_ + panel % across_) * kOrder;
  }

  /// Applies `matrix` along each axis.
  void transform(Patch& patch, const Patch& matrix) const {
    for (std::size_t row = 0; row < rows_; ++row) patch[row] = combination(patch[row], matrix);
    if (rows_ == 1) return;
    patch = transposed(patch);
    for (Polynomial& row : patch) row = combination(row, matrix);
    patch = transposed(patch);
  }

 private:
  std::size_t rows_, across_, panels_;
};

Polynomial powers_of(double u) {
  Polynomial powers{1};
  for (std::size_t k = 1; k < kOrder; ++k) powers[k] = powers[k - 1] * u;
  return powers;
}

/// Climbs a polynomial within [-1, 1] from `u`, by Newton steps that are halved until they rise.
double climb_polynomial(const Polynomial& coefficients, double& u) {
  double best = -INFINITY;
  double step = 0;
  for (int count = 0; count < 40; ++count) {
    const double trial = std::clamp(u + step, -1.0, 1.0);
    double value = 0;
    double slope = 0;
    double half_bend = 0;
    for (std::size_t k = kOrder; k-- > 0;) {
      half_bend = half_bend * trial + slope;
      slope = slope * trial + value;
      value = value * trial + coefficients[k];
    }
    if (value >= best) {
      best = value;
      u = trial;
      step = half_bend < 0 ? -slope / (2 * half_bend) : std::copysign(0.25, slope);
      step = std::clamp(u + step, -1.0, 1.0) - u;
    } else {
      step /= 2;
    }
    if (std::abs(step) < 1e-7) break;
  }
  return best;
}

/// Climbs along the axes in turn. `at` is the row's coordinate, then the column's.
double climb_patch(const Patch& powers, bool two_axes, std::array<double, 2>& at) {
  if (!two_axes) return climb_polynomial(powers[0], at[1]);
  const Patch columns = transposed(powers);
  double best = -INFINITY;
  for (int sweep = 0; sweep < 30; ++sweep) {
    const std::array before = at;
    climb_polynomial(combination(powers_of(at[0]), powers), at[1]);
    best = climb_polynomial(combination(powers_of(at[1]), columns), at[0]);
    if (std::abs(at[0] - before[0]) + std::abs(at[1] - before[1]) < 1e-6) break;
  }
  return best;
}

Peak locate_peak(const meanfield::Grid& grid, double value, std::array<std::size_t, 2> panel,
                 std::array<double, 2> at) {
  Peak peak{.value = value};
  meanfield::Lattice position;
  for (std::size_t a = 0, k = 2 - grid.axes().size(); k < 2; ++a, ++k) {
    const meanfield::Axis& axis = grid.axes()[a];
    position.push_back({axis.edge(panel[k]) + axis.width(panel[k]) * (at[k] + 1) / 2});
    peak.at_open_edge |= grid.is_window() && ((panel[k] == 0 && at[k] == -1) ||
                                              (panel[k] + 1 == axis.panels() && at[k] == 1));
  }
  peak.point = meanfield::lattice_points(grid.domain(), position);
  return peak;
}

}  // namespace

std::vector<Partition> panels_of(const meanfield::Grid& grid) {
  std::vector<Partition> partitions;
  for (const meanfield::Axis& axis : grid.axes()) {
    std::vector<double> edges(axis.panels() + 1);
    for (std::size_t k = 0; k < edges.size(); ++k) edges[k] = axis.edge(k);
    partitions.emplace_back(std::move(edges));
  }
  return partitions;
}

meanfield::Values masses_from_sums(const meanfield::Grid& grid, std::span<const double> sums) {
  const Tiling tiling(grid);
  meanfield::Values masses(grid.size());
  Patch patch{};
  for (std::size_t panel = 0; panel < tiling.panels(); ++panel) {
    const std::size_t first = panel * tiling.rows() * kOrder;
    if (sums[first] == 0) continue;
    for (std::size_t row = 0; row < tiling.rows(); ++row) {
      std::copy_n(&sums[first + row * kOrder], kOrder, patch[row].begin());
    }
    tiling.transform(patch, sums_to_masses());
    for (std::size_t row = 0; row < tiling.rows(); ++row) {
      std::ranges::copy(patch[row], &masses[tiling.first_node(panel, row)]);
    }
  }
  return masses;
}

Peak highest_point(const meanfield::Grid& grid, std::span<const double> values) {
  const Tiling tiling(grid);
  const Polynomial& nodes = meanfield::unit_panel().nodes;
  const double highest_node = std::ranges::max(values);
  double best = -INFINITY;
  std::size_t best_panel = 0;
  std::array<double, 2> best_at{};
  Patch patch{};
  for (std::size_t panel = 0; panel < tiling.panels(); ++panel) {
    double top = -INFINITY;
    double bottom = INFINITY;
    std::array<double, 2> at{};
    for (std::size_t row = 0; row < tiling.rows(); ++row) {
      for (std::size_t column = 0; column < kOrder; ++column) {
        const double value = values[tiling.first_node(panel, row) + column];
        patch[row][column] = value - highest_node;
        bottom = std::min(bottom, value);
        if (value > top) at = {nodes[row], nodes[column]};
        top = std::max(top, value);
      }
    }
    // A resolved function does not rise between nodes by a quarter of its range on the panel.
    if (top + (top - bottom) / 4 < highest_node) continue;
    tiling.transform(patch, values_to_powers());
    const double value = climb_patch(patch, tiling.rows() > 1, at);
    if (value > best) {
      best = value;
      best_panel = panel;
      best_at = at;
    }
  }
  return locate_peak(grid, highest_node + std::max(best, 0.0),
                     {best_panel / tiling.across(), best_panel % tiling.across()}, best_at);
}

}  // namespace saddlefield::diagnostics
