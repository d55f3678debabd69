#include "analysis/distance/sliced.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "analysis/distance/tasks.hpp"

namespace saddlefield::transport {
namespace {

/// The map x -> direction . x, modulo `period` unless that is 0.
struct Slice {
  std::vector<double> direction;
  double period = 0;
};

std::vector<double> centre_of(const Cloud& cloud) {
  std::vector<double> centre(cloud.dim);
  double total = 0;
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    const double weight = cloud.weights.empty() ? 1 : cloud.weights[i];
    total += weight;
    for (std::size_t k = 0; k < cloud.dim; ++k) {
      centre[k] += weight * cloud.coordinates[i * cloud.dim + k];
    }
  }
  for (double& coordinate : centre) coordinate /= total;
  return centre;
}

/// The axes, the line between the centres, then seeded directions. On a torus a direction must
/// wind a whole number of times round each axis.
std::vector<Slice> choose_slices(const Cloud& a, const Cloud& b, const Domain& domain) {
  const bool torus = domain.kind == Domain::Kind::kTorus;
  const std::size_t axes = std::min(domain.dim, kSlices / 2);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
  std::vector<Slice> slices;
  for (std::size_t attempt = 0; slices.size() < kSlices; ++attempt) {
    std::vector<double> direction(domain.dim);
    if (attempt < axes) {
      direction[attempt] = 1;
    } else if (attempt == axes && !torus) {
      std::ranges::transform(centre_of(a), centre_of(b), direction.begin(), std::minus<>());
    } else if (torus) {
      for (int twice = 0; twice < 3; ++twice) {
        const std::size_t axis = random() % domain.dim;
        direction[axis] += static_cast<double>(random() % 3) - 1;
      }
    } else {
      for (double& entry : direction) entry = std::ldexp(static_cast<double>(random()), -31) - 1;
    }
    for (std::size_t k = 0; k < domain.dim && torus; ++k) direction[k] /= domain.high[k];
    const double norm =
        std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0));
    if (norm == 0) continue;
    for (double& entry : direction) entry /= norm;
    slices.push_back({std::move(direction), torus ? 1 / norm : 0});
  }
  return slices;
}

SortedAtoms image(const Cloud& cloud, const Slice& slice) {
  std::vector<double> positions(cloud.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const double along = std::inner_product(slice.direction.begin(), slice.direction.end(),
                                            &cloud.coordinates[i * cloud.dim], 0.0);
    positions[i] = slice.period > 0 ? wrapped(along, slice.period) : along;
  }
  return {positions, cloud.weights};
}

}  // namespace

Wasserstein sliced_distances(const Cloud& a, const Cloud& b, const Domain& domain, int threads) {
  const std::vector<Slice> slices = choose_slices(a, b, domain);
  std::vector<Wasserstein> found(slices.size());
  for_each_task(slices.size(), threads, [&](std::size_t index) {
    const Slice& slice = slices[index];
    const SortedAtoms first = image(a, slice);
    const SortedAtoms second = image(b, slice);
    found[index] = slice.period == 0 ? line_distances(first, second)
                                     : Wasserstein{circle_w1(first, second, slice.period),
                                                   circle_w2(first, second, slice.period)};
  });
  return {std::ranges::max(found, {}, &Wasserstein::w1).w1,
          std::ranges::max(found, {}, &Wasserstein::w2).w2};
}

}  // namespace saddlefield::transport
