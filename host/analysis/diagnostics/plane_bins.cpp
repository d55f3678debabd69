#include "analysis/diagnostics/plane_bins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/diagnostics/landscape.hpp"
#include "analysis/distance/exact.hpp"

namespace saddlefield::diagnostics {
namespace {

constexpr std::size_t kSumsPerBin = statistics::BinTerms::kWidth;

/// At least 6 points a bin, and about 96 an axis.
std::size_t points_per_bin(const Partition& axis) {
  return std::max<std::size_t>(6, 96 / axis.size());
}

/// Bins hold equal shares of the root of the marginal density, which moves mass the least. A small
/// even share keeps bins in the places that the law avoids and a cloud may not.
Partition bins_along(const meanfield::Law& law, std::size_t a, std::size_t count) {
  const meanfield::Axis& axis = law.grid.axes()[a];
  const std::vector<double>& widths = axis.weights();
  std::vector<double> shares = marginal(law, a);
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = std::sqrt(shares[i] * widths[i]);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  const double even = law.grid.is_window() ? 0.1 : 0.25;

  std::vector<double> edges{axis.low()};
  double position = axis.low();
  double reached = 0;
  for (std::size_t i = 0; i < shares.size(); position += widths[i++]) {
    const double bins =
        static_cast<double>(count) *
        ((1 - even) * shares[i] / total + even * widths[i] / (axis.high() - axis.low()));
    while (edges.size() < count && reached + bins >= static_cast<double>(edges.size())) {
      edges.push_back(position + widths[i] * (static_cast<double>(edges.size()) - reached) / bins);
    }
    reached += bins;
  }
  edges.push_back(axis.high());
  return Partition(std::move(edges));
}

}  // namespace

PlaneBins::Quadrature PlaneBins::quadrature_of(std::span<const Partition> axes) {
  Quadrature result;
  for (const Partition& axis : axes) {
    const meanfield::GaussRule rule = meanfield::gauss_legendre(points_per_bin(axis));
    std::vector<double>& nodes = result.nodes.emplace_back();
    std::vector<double>& weights = result.weights.emplace_back();
    for (std::size_t bin = 0; bin < axis.size(); ++bin) {
      const double half = (axis.edges()[bin + 1] - axis.edges()[bin]) / 2;
      for (std::size_t k = 0; k < rule.nodes.size(); ++k) {
        nodes.push_back(axis.edges()[bin] + half * (1 + rule.nodes[k]));
        weights.push_back(half * rule.weights[k]);
      }
    }
  }
  return result;
}

PlaneBins::PlaneBins(const meanfield::Law& law, std::size_t per_axis)
    : domain_(law.grid.domain()),
      axes_{bins_along(law, 0, per_axis), bins_along(law, 1, per_axis)},
      quadrature_(quadrature_of(axes_)),
      transfer_(law.grid, quadrature_.nodes),
      points_(meanfield::lattice_points(domain_, quadrature_.nodes)),
      volumes_(size()) {
  for (std::size_t i = 0; i < quadrature_.nodes[0].size(); ++i) {
    const double row_weight =
        quadrature_.weights[0][i] * meanfield::volume_factor(domain_, 0, quadrature_.nodes[0][i]);
    for (std::size_t j = 0; j < quadrature_.nodes[1].size(); ++j) {
      bins_.push_back(i / points_per_bin(axes_[0]) * axes_[1].size() +
                      j / points_per_bin(axes_[1]));
      weights_.push_back(row_weight * quadrature_.weights[1][j]);
      volumes_[bins_.back()] += weights_.back();
    }
  }
}

std::vector<double> PlaneBins::masses_of(std::vector<double> density) const {
  double total = 0;
  for (std::size_t i = 0; i < density.size(); ++i) {
    total += density[i] = std::max(0.0, density[i]) * weights_[i];
  }
  for (double& mass : density) mass /= total;
  return density;
}

std::vector<double> PlaneBins::sums_of(std::span<const double> masses) const {
  std::vector<double> sums(size() * kSumsPerBin);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    double* sum = &sums[bins_[i] * kSumsPerBin];
    sum[0] += masses[i];
    for (std::size_t k = 0; k < domain_.dim; ++k) {
      sum[1 + k] += masses[i] * points_[i * domain_.dim + k];
    }
  }
  return sums;
}

Cloud PlaneBins::centres(std::span<const double> sums) const {
  Cloud cloud{.dim = domain_.dim};
  for (std::size_t bin = 0; bin < size(); ++bin) {
    const std::span sum = sums.subspan(bin * kSumsPerBin, kSumsPerBin);
    if (sum[0] < 1e-100) continue;
    const double scale =
        domain_.kind == Domain::Kind::kSphere ? std::hypot(sum[1], sum[2], sum[3]) : sum[0];
    for (std::size_t k = 0; k < domain_.dim; ++k) cloud.coordinates.push_back(sum[1 + k] / scale);
    cloud.weights.push_back(sum[0]);
  }
  return cloud;
}

void PlaneBins::compare(const Cloud& a, const Cloud& b, Wanted wanted, Readings& readings) const {
  if (wanted.w1) readings.w1 = transport::exact_distance(a, b, domain_, 1);
  if (wanted.w2) readings.w2 = transport::exact_distance(a, b, domain_, 2);
}

}  // namespace saddlefield::diagnostics
