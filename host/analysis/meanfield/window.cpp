#include "analysis/meanfield/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace saddlefield::meanfield {
namespace {

constexpr double kFarthestProbe = 1e9;
/// A law with more mass than this in the farthest shell counts as not confined.
constexpr double kEscapingMass = 1e-7;
constexpr double kUnconfinedGrowth = 8;

/// For each node of an axis, the logarithm of the greatest density there times the window's volume.
std::vector<double> log_profile(const GibbsLaw& law, std::size_t axis) {
  double log_volume = 0;
  for (const Axis& each : law.grid.axes()) log_volume += std::log(each.high() - each.low());
  const Lines lines = law.grid.lines(axis);
  std::vector<double> profile(law.grid.axes()[axis].size(),
                              -std::numeric_limits<double>::infinity());
  for (std::size_t line = 0; line < lines.count; ++line) {
    for (std::size_t i = 0; i < profile.size(); ++i) {
      profile[i] = std::max(profile[i], law.log_density[lines.index(line, i)] + log_volume);
    }
  }
  return profile;
}

/// Points on the boundary of the square [-1, 1]^dim.
std::vector<std::array<double, 2>> ray_directions(std::size_t dim) {
  if (dim == 1) return {{-1, 0}, {1, 0}};
  std::vector<std::array<double, 2>> directions;
  for (const double along : {-1.0, -0.5, 0.0, 0.5}) {
    directions.insert(directions.end(), {{along, -1}, {1, along}, {-along, 1}, {-1, -along}});
  }
  return directions;
}

/// Multiples of the window's half-width: close together at first, then geometric.
std::vector<double> ray_radii() {
  std::vector<double> radii{1};
  for (double step = 0.1; radii.back() < kFarthestProbe; step *= radii.size() < 24 ? 1.25 : 3) {
    radii.push_back(radii.back() + step);
  }
  return radii;
}

}  // namespace

bool touches_edge(const GibbsLaw& law, double mass) {
  if (!law.grid.is_window()) return false;
  for (std::size_t a = 0; a < law.grid.axes().size(); ++a) {
    const std::vector<double> profile = log_profile(law, a);
    if (std::max(profile.front(), profile.back()) > std::log(mass)) return true;
  }
  return false;
}

Reach probe_outside(const GibbsLaw& law, const Exponent& exponent, double mass) {
  const std::vector<Axis>& axes = law.grid.axes();
  Reach reach{.axes = axes};
  if (!law.grid.is_window()) return reach;
  const auto position = [&](std::size_t a, double offset) {
    return (axes[a].low() + axes[a].high() + offset * (axes[a].high() - axes[a].low())) / 2;
  };
  const auto directions = ray_directions(axes.size());
  const std::vector<double> radii = ray_radii();
  std::vector<double> points;
  double share = 1 / static_cast<double>(directions.size());
  for (const Axis& axis : axes) share *= axis.high() - axis.low();
  for (const auto& direction : directions) {
    for (std::size_t k = 0; k + 1 < radii.size(); ++k) {
      for (std::size_t a = 0; a < axes.size(); ++a) {
        points.push_back(position(a, radii[k] * direction[a]));
      }
    }
  }
  const std::size_t shells = radii.size() - 1;
  const auto dim = static_cast<double>(axes.size());
  std::vector<double> log_masses = exponent(points);
  double heaviest = 0;
  for (std::size_t i = 0; i < log_masses.size(); ++i) {
    const std::size_t k = i % shells;
    log_masses[i] += std::log(share * (std::pow(radii[k + 1], dim) - std::pow(radii[k], dim))) -
                     law.log_normaliser;
    // A value that overflowed, or is not a number, says nothing.
    if (std::isfinite(log_masses[i])) heaviest = std::max(heaviest, log_masses[i]);
  }
  for (std::size_t i = 0; i < log_masses.size(); ++i) {
    const bool last = i % shells + 1 == shells;
    if (log_masses[i] == std::numeric_limits<double>::infinity() ||
        (last && log_masses[i] - heaviest > std::log(kEscapingMass))) {
      reach.confined = false;
    }
    reach.far = reach.far || log_masses[i] > -3;
  }
  for (std::size_t i = 0; i < log_masses.size(); ++i) {
    if (!(log_masses[i] - heaviest > std::log(mass))) continue;
    const double radius = reach.confined ? radii[i % shells + 1] : kUnconfinedGrowth;
    for (std::size_t a = 0; a < axes.size(); ++a) {
      reach.axes[a] = reach.axes[a].extended(position(a, radius * directions[i / shells][a]));
    }
  }
  // A narrow ridge can leave between two rays.
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const std::vector<double> profile = log_profile(law, a);
    for (const auto& [edge, way] : {std::pair{profile.front(), -1}, std::pair{profile.back(), 1}}) {
      if (edge <= std::log(mass)) continue;
      reach.axes[a] = reach.axes[a].extended(position(a, way * (edge > -5 ? 2 : 1.1)));
    }
  }
  return reach;
}

std::vector<Axis> trimmed_axes(const GibbsLaw& law, double mass) {
  std::vector<Axis> axes = law.grid.axes();
  if (!law.grid.is_window()) return axes;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const std::vector<double> profile = log_profile(law, a);
    std::size_t first = 0;
    std::size_t last = profile.size() - 1;
    const auto is_foot = [&](std::size_t outer, std::size_t inner) {
      return profile[outer] <= profile[inner] && profile[inner] < std::log(mass);
    };
    while (first < last && is_foot(first, first + 1)) ++first;
    while (last > first && is_foot(last, last - 1)) --last;
    const auto breaks = axes[a].breaks().begin();
    axes[a] = axes[a].with_breaks({breaks + static_cast<std::ptrdiff_t>(first / kPanelNodes),
                                   breaks + static_cast<std::ptrdiff_t>(last / kPanelNodes + 2)});
  }
  return axes;
}

}  // namespace saddlefield::meanfield
