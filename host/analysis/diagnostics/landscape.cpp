#include "analysis/diagnostics/landscape.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saddlefield::diagnostics {
namespace {

/// The largest product of a tail's mass and the integral of 1 / density from it to the median.
/// A circle is cut where its density is least.
double crossing_time(std::vector<double> masses, std::vector<double> widths, bool periodic) {
  std::vector<double> resistance(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    resistance[i] = widths[i] * widths[i] / std::max(masses[i], 1e-200);
    widths[i] = masses[i] / widths[i];
  }
  const auto cut = periodic ? std::ranges::min_element(widths) - widths.begin() : 0;
  std::ranges::rotate(masses, masses.begin() + cut);
  std::ranges::rotate(resistance, resistance.begin() + cut);
  std::partial_sum(masses.begin(), masses.end(), masses.begin());
  const auto median = std::ranges::lower_bound(masses, 0.5) - masses.begin();
  double longest = 0;
  for (const std::ptrdiff_t step : {-1, 1}) {
    double sum = 0;
    for (auto i = median; i >= 0 && i < std::ssize(masses); i += step) {
      const double tail = std::min(masses[i], 1 - masses[i]);
      if (tail < 0.02) break;
      sum += resistance[i];
      longest = std::max(longest, tail * sum);
    }
  }
  return longest;
}

}  // namespace

std::vector<double> marginal(const meanfield::Law& law, std::size_t axis) {
  const std::vector<std::size_t> shape = law.grid.shape();
  std::vector<double> masses(shape[axis]);
  for (std::size_t node = 0; node < law.masses.size(); ++node) {
    masses[axis + 1 == shape.size() ? node % shape.back() : node / shape.back()] +=
        law.masses[node];
  }
  return masses;
}

Landscape survey(const meanfield::Law& law) {
  Landscape result;
  for (std::size_t a = 0; a < law.grid.axes().size(); ++a) {
    const meanfield::Axis& axis = law.grid.axes()[a];
    const std::vector<double>& nodes = axis.nodes();
    const std::vector<double> masses = marginal(law, a);
    const double mean = std::inner_product(masses.begin(), masses.end(), nodes.begin(), 0.0);
    const auto root_density = [&](std::size_t i) {
      const double volume = meanfield::volume_factor(law.grid.domain(), a, nodes[i]);
      return std::sqrt(masses[i] / (axis.weights()[i] * volume));
    };
    double variance = 0;
    double information = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      variance += masses[i] * (nodes[i] - mean) * (nodes[i] - mean);
      if (i == 0) continue;
      const double rise = root_density(i) - root_density(i - 1);
      information += 4 * rise * rise / (nodes[i] - nodes[i - 1]) *
                     meanfield::volume_factor(law.grid.domain(), a, nodes[i]);
    }
    const bool periodic = axis.ends() == meanfield::Axis::Ends::kPeriodic;
    result.spread = std::max(result.spread, std::sqrt(variance));
    result.information = std::max(result.information, information);
    result.crossing = std::max(result.crossing, crossing_time(masses, axis.weights(), periodic));
  }
  return result;
}

}  // namespace saddlefield::diagnostics
