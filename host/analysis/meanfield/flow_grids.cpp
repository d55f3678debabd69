#include "analysis/meanfield/flow_grids.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saddlefield::meanfield {
namespace {

/// Merging two panels multiplies their error by up to 2^9.
constexpr double kMergeMargin = 1000;

void normalise(Values& masses) {
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  for (double& mass : masses) mass /= total;
}

}  // namespace

Values carry(std::span<const double> masses, const Grid& from, const Grid& to) {
  if (from == to) return {masses.begin(), masses.end()};
  const Grid both = from.joined(to);
  Values fine = from.interpolate(Law{from, {masses.begin(), masses.end()}}.density(), both);
  const std::size_t dim = from.domain().dim;
  for (std::size_t i = 0; i < fine.size(); ++i) {
    fine[i] *=
        from.contains(std::span(both.points()).subspan(i * dim, dim)) ? both.volumes()[i] : 0;
  }
  Values result = to.deposit(fine, both);
  normalise(result);
  return result;
}

Law nonnegative_law(const Grid& grid, Values masses) {
  const std::size_t width = grid.axes().back().size();
  const std::size_t height = grid.axes().size() == 2 ? kPanelNodes : 1;
  for (std::size_t band = 0; band < masses.size(); band += height * width) {
    for (std::size_t first = band; first < band + width; first += kPanelNodes) {
      const auto at = [&](std::size_t k) -> double& {
        return masses[first + k / kPanelNodes * width + k % kPanelNodes];
      };
      double total = 0;
      double positive = 0;
      for (std::size_t k = 0; k < height * kPanelNodes; ++k) {
        total += at(k);
        positive += std::max(0.0, at(k));
      }
      if (total == positive) continue;
      const double scale = total > 0 ? total / positive : 0;
      for (std::size_t k = 0; k < height * kPanelNodes; ++k) at(k) = scale * std::max(0.0, at(k));
    }
  }
  normalise(masses);
  return {grid, std::move(masses)};
}

double GridDemand::worst() const {
  double most = 0;
  for (const auto& axis : errors) most = std::max(most, *std::ranges::max_element(axis));
  for (const auto& ends : overflow) most = std::max({most, ends[0], ends[1]});
  return most;
}

std::vector<Axis> GridDemand::axes(const Grid& grid, double tolerance) const {
  std::vector<Axis> result = split_above(grid, errors, tolerance);
  for (std::size_t a = 0; a < overflow.size(); ++a) {
    Axis& axis = result[a];
    const double margin = (axis.high() - axis.low()) / 16;
    if (overflow[a][0] > tolerance) axis = axis.extended(axis.low() - margin);
    if (overflow[a][1] > tolerance) axis = axis.extended(axis.high() + margin);
  }
  return result;
}

GridDemand grid_demand(const Grid& grid, std::span<const double> masses,
                       std::span<const double> potential, double potential_weight,
                       double rounding) {
  const Law law{grid, {masses.begin(), masses.end()}};
  GridDemand demand{.errors = density_errors(grid, law.density())};
  raise_errors(demand.errors, weighted_roughness(grid, potential, masses, rounding),
               potential_weight);
  for (std::size_t a = 0; a < grid.axes().size() && grid.is_window(); ++a) {
    const Axis& axis = grid.axes()[a];
    const Lines lines = grid.lines(a);
    const auto beyond = [&](std::size_t node) {
      double sum = 0;
      for (std::size_t line = 0; line < lines.count; ++line) sum += masses[lines.index(line, node)];
      return std::abs(sum) * (axis.high() - axis.low()) / axis.weights()[node];
    };
    demand.overflow.push_back({beyond(0), beyond(axis.size() - 1)});
  }
  return demand;
}

Grid coarsened(const Grid& grid, const PanelErrors& peaks, double tolerance) {
  std::vector<Axis> axes;
  for (std::size_t a = 0; a < peaks.size(); ++a) {
    std::vector<bool> marks;
    for (const double peak : peaks[a]) marks.push_back(peak * kMergeMargin < tolerance);
    axes.push_back(grid.axes()[a].merged(marks));
  }
  return grid.with_axes(std::move(axes));
}

PanelErrors carry_peaks(const PanelErrors& peaks, const Grid& from, const Grid& to,
                        double tolerance) {
  PanelErrors result = no_errors(to);
  for (std::size_t a = 0; a < result.size(); ++a) {
    const Axis& old_axis = from.axes()[a];
    const Axis& axis = to.axes()[a];
    for (std::size_t panel = 0; panel < axis.panels(); ++panel) {
      const std::size_t old = old_axis.panel_of(axis.edge(panel) + axis.width(panel) / 2);
      const bool same =
          old_axis.edge(old) == axis.edge(panel) && old_axis.width(old) == axis.width(panel);
      result[a][panel] = same ? peaks[a][old] : tolerance;
    }
  }
  return result;
}

}  // namespace saddlefield::meanfield
