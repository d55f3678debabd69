#include "engine/probe.hpp"

#include <algorithm>
#include <cmath>

#include "plan/cost.hpp"

namespace saddlefield::engine {
namespace {

constexpr std::size_t kCurvatureRows = 5;
constexpr std::size_t kCurvatureColumns = 16;

double largest_size(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : HUGE_VAL;
  return largest;
}

}  // namespace

ProbeSize::ProbeSize(const formula::Game& game, std::size_t largest_cloud) {
  constexpr double kLongest = 4e-3;
  const double pair = 2 * plan::evaluator_seconds(2 * static_cast<double>(game.operation_count()));
  const double affordable = kLongest / pair;
  rows = affordable < 2000 ? 4 : 16;
  particles = static_cast<std::size_t>(std::clamp(
      std::min(affordable / static_cast<double>(rows), static_cast<double>(largest_cloud) / 8),
      40.0, 512.0));
  const std::size_t pairs = std::min(rows, largest_cloud) * std::min(particles, largest_cloud) +
                            4 * kCurvatureRows * std::min(kCurvatureColumns, largest_cloud);
  seconds = 40e-6 + pair * static_cast<double>(pairs);
}

Probe::Probe(const formula::Game& game, std::array<Cloud, 2> sample, std::size_t rows)
    : sample_(std::move(sample)) {
  const double reach =
      std::max(largest_size(sample_[0].coordinates), largest_size(sample_[1].coordinates));
  for (const int side : {0, 1}) {
    const auto player = static_cast<Side>(side);
    const Cloud points = thinned(sample_[side], rows);
    expected_[side] = {
        points.dim, game.potential_gradient(player, points.coordinates, sample_[1 - side]), {}};
    // On a sphere, the outward part that is removed here limits the accuracy of the rest.
    const double largest_gradient = largest_size(expected_[side].coordinates);
    make_tangent(game.domain(player), points.coordinates, expected_[side].coordinates);
    if (side == 0)
      std::ranges::transform(expected_[side].coordinates, expected_[side].coordinates.begin(),
                             std::negate{});
    curvature_[side] = measure_curvature(game, player, sample_[side], sample_[1 - side],
                                         kCurvatureRows, kCurvatureColumns, false);
    const Cloud some_x =
        thinned(sample_[0], std::min({rows, sample_[0].size(), sample_[1].size()}));
    const double largest_term = largest_size(
        game.gradients(player, some_x.coordinates, thinned(sample_[1], some_x.size()).coordinates));
    rounding_[side] = 1e-14 * (largest_gradient + (std::isfinite(largest_term) ? largest_term : 0) +
                               quantile(curvature_[side].size, 1) * (reach + 1));
  }
}

int Probe::faulty_side() const {
  for (const int side : {0, 1}) {
    if (!std::isfinite(largest_size(expected_[side].coordinates))) return side;
  }
  return -1;
}

std::size_t Probe::faulty_particle() const {
  const Cloud& drifts = expected_[faulty_side()];
  const auto fault =
      std::ranges::find_if(drifts.coordinates, [](double value) { return !std::isfinite(value); });
  return particle_of_row(faulty_side(), (fault - drifts.coordinates.begin()) / drifts.dim);
}

std::size_t Probe::particle_of_row(int side, std::size_t row) const {
  return row * sample_[side].size() / expected_[side].size();
}

double Probe::error(const std::array<Cloud, 2>& drifts) const {
  double worst = 0;
  for (const int side : {0, 1}) {
    const Cloud& expected = expected_[side];
    std::vector<double> errors = expected.coordinates;
    for (std::size_t at = 0; at < errors.size(); ++at) {
      errors[at] -=
          drifts[side].coordinates[particle_of_row(side, at / expected.dim) * expected.dim +
                                   at % expected.dim];
    }
    const double excess = largest_size(errors) - rounding_[side];
    if (excess > 0) worst = std::max(worst, excess / largest_size(expected.coordinates));
  }
  return worst;
}

}  // namespace saddlefield::engine
