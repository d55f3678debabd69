#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emulator/emulator.hpp"
#include "engine/engine.hpp"
#include "simulation/start.hpp"
#include "support/games.hpp"
#include "support/scratch.hpp"

namespace saddlefield::engine {

enum class Processor : std::uint8_t { kCpu, kEmulated, kCuda };

inline void PrintTo(Processor processor, std::ostream* out) {
  *out << std::array{"Cpu", "Emulated", "Cuda"}[static_cast<int>(processor)];
}

/// One suite for the CPU, the emulator and a real GPU.
class EveryDevice : public testing::TestWithParam<Processor> {
 protected:
  void SetUp() override {
    if (GetParam() != Processor::kCuda) return;
    try {
      device::open_device(DeviceKind::kCuda, 0);
    } catch (const Error& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  static std::unique_ptr<Engine> start(std::span<const Experiment> batch,
                                       const EngineOptions& options = {}) {
    std::unique_ptr<device::Device> device = emulator::open();
    if (GetParam() != Processor::kEmulated) {
      device =
          device::open_device(GetParam() == Processor::kCpu ? DeviceKind::kCpu : DeviceKind::kCuda,
                              batch[0].compute.threads);
    }
    return std::make_unique<Engine>(batch, std::move(device), options);
  }

  static std::unique_ptr<Engine> start(const Experiment& experiment,
                                       const EngineOptions& options = {}) {
    return start({&experiment, 1}, options);
  }

  static std::unique_ptr<Engine> after(const Experiment& experiment, std::uint64_t steps) {
    auto engine = start(experiment);
    simulation::advance_all(*engine, steps);
    return engine;
  }

  /// The emulator takes a thousand times longer, so statistical tests give it fewer particles.
  static std::size_t many() { return GetParam() == Processor::kEmulated ? 1024 : 65536; }
};

inline double largest_gap(const std::vector<double>& first, const std::vector<double>& second) {
  EXPECT_EQ(first.size(), second.size());
  double largest = 0;
  for (std::size_t k = 0; k < std::min(first.size(), second.size()); ++k) {
    const double gap = std::abs(first[k] - second[k]);
    largest = std::isnan(gap) ? HUGE_VAL : std::max(largest, gap);
  }
  return largest;
}

/// The worst error of either player's drift against the double direct sum, on up to 150 particles,
/// relative to that player's largest drift.
inline double drift_error(Engine& engine, std::size_t replica = 0) {
  const formula::Game& game = engine.runners()[replica].member->game;
  double worst = 0;
  for (const int side : {0, 1}) {
    const Cloud own = thinned(engine.cloud(side, replica), 150);
    std::vector<double> direct = game.potential_gradient(static_cast<Side>(side), own.coordinates,
                                                         engine.cloud(1 - side, replica));
    make_tangent(game.domain(static_cast<Side>(side)), own.coordinates, direct);
    for (double& value : direct) value *= side == 0 ? -1 : 1;
    const double gap = largest_gap(
        thinned({own.dim, engine.drift(side, replica).values, {}}, 150).coordinates, direct);
    if (gap > 0)
      worst = std::max(worst, gap / largest_gap(direct, std::vector<double>(direct.size())));
  }
  return worst;
}

template <class Function>
double mean_of(const Cloud& cloud, Function function, std::size_t coordinate = 0) {
  double sum = 0;
  for (std::size_t i = 0; i < cloud.size(); ++i)
    sum += function(cloud.coordinates[i * cloud.dim + coordinate]);
  return sum / static_cast<double>(cloud.size());
}

inline double mean_of(const Cloud& cloud) { return mean_of(cloud, std::identity{}); }

inline double variance_of(const Cloud& cloud) {
  return mean_of(cloud, [mean = mean_of(cloud)](double u) { return (u - mean) * (u - mean); });
}

/// 4.5 standard errors of the mean of `n` values of deviation `deviation`: a chance of 7e-6.
inline double sampling_bound(double deviation, std::size_t n) {
  return 4.5 * deviation / std::sqrt(static_cast<double>(n));
}

// Games that several tests share, and so compile once.

/// Q, P and R are parameters.
inline Experiment quadratic_game(std::size_t n, double q, double p, double r) {
  Experiment game = games::experiment("q*x^2/2 + p*x*y - r*y^2/2", games::space(), n, n);
  game.params = {{"q", games::number(q)}, {"p", games::number(p)}, {"r", games::number(r)}};
  game.compute.method = Method::kSeparable;
  game.compute.precision = Precision::kDouble;
  return game;
}

inline Experiment bump_game(std::size_t n, std::size_t m, Method method, double sharpness = 1) {
  Experiment game =
      games::experiment("exp(a*(cos(x - y) - 1)) + cos(x)/2 - sin(y)/3", games::torus(), n, m);
  game.params["a"] = games::number(sharpness);
  game.compute.method = method;
  return game;
}

inline Experiment gaussian_game(std::size_t n, std::size_t m, Method method) {
  Experiment game = games::experiment("exp(-(x - y)^2) + v*x + v*y", games::space(), n, m);
  game.params["v"] = games::number(0);
  game.compute.method = method;
  return game;
}

}  // namespace saddlefield::engine
