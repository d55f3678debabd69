#include "analysis/diagnostics/resampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace saddlefield::diagnostics {

Cloud thinned(const Cloud& cloud, std::size_t count) {
  if (cloud.size() <= count) return cloud;
  const auto weight = [&](std::size_t i) {
    return cloud.weights.empty() ? 1 / static_cast<double>(cloud.size()) : cloud.weights[i];
  };
  Cloud sample{.dim = cloud.dim};
  std::size_t i = 0;
  double reached = weight(0);
  for (std::size_t k = 0; k < count; ++k) {
    const double wanted = (static_cast<double>(k) + 0.5) / static_cast<double>(count);
    while (reached < wanted && i + 1 < cloud.size()) reached += weight(++i);
    const auto point = std::span(cloud.coordinates).subspan(i * cloud.dim, cloud.dim);
    sample.coordinates.insert(sample.coordinates.end(), point.begin(), point.end());
  }
  return sample;
}

double Resampler::uniform() { return (static_cast<double>(random_() >> 12U) + 0.5) * 0x1p-52; }

double Resampler::poisson(double mean) {
  const double u = uniform();
  if (mean > 30) {
    const double normal = std::sqrt(-2 * std::log(u)) * std::cos(2 * std::numbers::pi * uniform());
    return std::max(0.0, mean + std::sqrt(mean) * normal);
  }
  if (u <= 1 - mean) return 0;
  double count = 0;
  double term = std::exp(-mean);
  for (double below = term; below < u && term > 0; below += term) term *= mean / ++count;
  return count;
}

std::vector<double> Resampler::operator()(std::span<const double> masses, std::size_t n) {
  std::vector<double> shares(masses.size());
  double total = 0;
  while (total == 0) {
    for (std::size_t cell = 0; cell < masses.size(); ++cell) {
      total += shares[cell] = poisson(masses[cell] * static_cast<double>(n));
    }
  }
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace saddlefield::diagnostics
