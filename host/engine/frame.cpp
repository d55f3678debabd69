#include "engine/frame.hpp"

#include <algorithm>
#include <cmath>

#include "engine/curvature.hpp"

namespace saddlefield::engine {
namespace {

/// The particle nearest to the coordinates' medians. Being a particle, it is a valid argument of
/// the payoff.
std::vector<double> typical_particle(const Cloud& cloud) {
  std::vector<double> distances(cloud.size());
  for (std::size_t k = 0; k < cloud.dim; ++k) {
    std::vector<double> values(cloud.size());
    for (std::size_t i = 0; i < cloud.size(); ++i) values[i] = cloud.coordinates[i * cloud.dim + k];
    const double median = quantile(values, 0.5);
    for (std::size_t i = 0; i < cloud.size(); ++i) distances[i] += std::abs(values[i] - median);
  }
  const auto first =
      cloud.coordinates.begin() + (std::ranges::min_element(distances) - distances.begin()) *
                                      static_cast<std::ptrdiff_t>(cloud.dim);
  return {first, first + static_cast<std::ptrdiff_t>(cloud.dim)};
}

}  // namespace

std::array<std::vector<double>*, 9> Frame::parts() {
  return {&reference,      &bounds[0],      &bounds[1],     &fitted[0],    &fitted[1],
          &short_leash[0], &short_leash[1], &long_leash[0], &long_leash[1]};
}

Boxes bounds_of(const std::array<Cloud, 2>& clouds) {
  Boxes bounds;
  for (const int side : {0, 1}) {
    const Cloud& cloud = clouds[side];
    for (std::size_t k = 0; k < cloud.dim; ++k)
      bounds[side].insert(bounds[side].end(), {HUGE_VAL, -HUGE_VAL});
    for (std::size_t at = 0; at < cloud.coordinates.size(); ++at) {
      double* ends = &bounds[side][2 * (at % cloud.dim)];
      ends[0] = std::min(ends[0], cloud.coordinates[at]);
      ends[1] = std::max(ends[1], cloud.coordinates[at]);
    }
  }
  return bounds;
}

Frame frame_around(const Boxes& bounds, const Cloud& sample_of_x,
                   const std::array<double, 2>& noise, const Frame& previous, double caution) {
  Frame frame{.reference = typical_particle(sample_of_x), .bounds = bounds};
  for (const int side : {0, 1}) {
    for (std::size_t k = 0; k < bounds[side].size(); k += 2) {
      const double low = bounds[side][k];
      const double high = bounds[side][k + 1];
      const double width = high - low;
      const std::vector<double>& before = previous.bounds[side];
      const double travelled = before.empty() ? 0 : std::max(before[k] - low, high - before[k + 1]);
      // Below the last two, differencing a payoff's values would lose too many digits.
      const double margin = caution * std::max({0.06 * width, 6 * noise[side],
                                                std::min(2 * travelled, std::max(width, 1.0)), 1e-3,
                                                1e-9 * std::abs(low)});
      // Boxes come from a coarse set, so that a cloud at rest finds its expansion already fitted.
      const double half = std::exp2(std::ceil(4 * std::log2(1.035 * (width / 2 + margin))) / 4);
      const double centre = std::round((low + high) / 2 / (half / 16)) * (half / 16);
      frame.fitted[side].insert(frame.fitted[side].end(), {centre - half, centre + half});
      frame.short_leash[side].insert(frame.short_leash[side].end(),
                                     {centre - half + margin / 2, centre + half - margin / 2});
      frame.long_leash[side].insert(frame.long_leash[side].end(),
                                    {low - width - 2 * margin, high + width + 2 * margin});
    }
  }
  return frame;
}

std::array<std::vector<plan::Interval>, 2> spectral_intervals(const plan::Plan& plan,
                                                              const Frame& frame) {
  std::array<std::vector<plan::Interval>, 2> intervals;
  for (const int side : {0, 1}) {
    const Domain& domain = plan.setting.domains[side];
    for (const std::size_t k : plan.player[side].axes) {
      if (domain.kind == Domain::Kind::kEuclidean) {
        intervals[side].push_back(
            {frame.fitted[side][2 * k], frame.fitted[side][2 * k + 1], false});
      } else if (domain.kind == Domain::Kind::kSphere) {
        intervals[side].push_back({-1, 1, false});
      } else {
        intervals[side].push_back(
            {domain.low[k], domain.high[k], domain.kind == Domain::Kind::kTorus});
      }
    }
  }
  return intervals;
}

}  // namespace saddlefield::engine
