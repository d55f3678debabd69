#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "analysis/diagnostics/clouds.hpp"
#include "analysis/diagnostics/densities.hpp"
#include "analysis/diagnostics/panels.hpp"
#include "analysis/diagnostics/statistics_with.hpp"

#if SADDLEFIELD_HAS_CUDA
#include <cuda_runtime_api.h>

#include "kernels/cuda/statistics.cuh"
#endif

namespace saddlefield::diagnostics {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

/// The same tests for the CPU's loops, Thrust's on its host back end, and Thrust's on a GPU.
class EveryLoop : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
#if SADDLEFIELD_HAS_CUDA
    int devices = 0;
    if (GetParam() == "Cuda" && (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)) {
      GTEST_SKIP() << "no CUDA device";
    }
#else
    if (GetParam() != "Cpu") GTEST_SKIP() << "built without CUDA, and so without Thrust";
#endif
  }

  Statistics& load(const Cloud& cloud) {
    CloudView view = held_.emplace(cloud).view();
    statistics_ = cpu_statistics(2);
#if SADDLEFIELD_HAS_CUDA
    if (GetParam() == "ThrustHost") {
      statistics_ =
          std::make_unique<StatisticsWith<statistics::ThrustLoops>>(statistics::ThrustLoops{});
    } else if (GetParam() == "Cuda") {
      view.coordinates = to_device(view.coordinates, view.stride * view.dim);
      if (view.weights != nullptr) view.weights = to_device(view.weights, view.n);
      view.on_gpu = true;
      statistics_ = gpu_statistics(view.coordinates);
    }
#endif
    statistics_->load(view);
    return *statistics_;
  }

 private:
#if SADDLEFIELD_HAS_CUDA
  const double* to_device(const double* values, std::size_t count) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, count * sizeof(double)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, values, count * sizeof(double), cudaMemcpyHostToDevice),
              cudaSuccess);
    return static_cast<const double*>(device_memory_.emplace_back(memory, cudaFree).get());
  }

  std::vector<std::shared_ptr<void>> device_memory_;
#endif
  std::optional<HeldCloud> held_;
  std::unique_ptr<Statistics> statistics_;
};

INSTANTIATE_TEST_SUITE_P(Statistics, EveryLoop, ::testing::Values("Cpu", "ThrustHost", "Cuda"),
                         [](const auto& parameter) { return parameter.param; });

Cloud with_weights(Cloud cloud) {
  cloud.weights = even_cloud(games::box(0, 5), cloud.size(), 9).coordinates;
  return cloud;
}

template <class Function>
double direct_mean(const Cloud& cloud, Function function) {
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    const double weight = cloud.weights.empty() ? 1 : cloud.weights[i];
    sum += weight * function(&cloud.coordinates[i * cloud.dim]);
    total += weight;
  }
  return sum / total;
}

TEST_P(EveryLoop, MomentsMatchDirectSums) {
  for (const std::size_t n : {1, 13, 33'001}) {
    const Cloud cloud = with_weights(even_cloud(games::torus(5, 3), n, 1));
    Statistics& statistics = load(cloud);
    const double mean = direct_mean(cloud, [](const double* x) { return x[4]; });
    const double square = direct_mean(cloud, [](const double* x) { return x[4] * x[4]; });
    EXPECT_THAT(statistics.mean_and_variance(4),
                Pointwise(DoubleNear(1e-12), {mean, square - mean * mean}));
    const double turn = 2 * std::numbers::pi / 3;
    EXPECT_THAT(statistics.first_harmonic(1, 3),
                Pointwise(DoubleNear(1e-14),
                          {direct_mean(cloud, [&](auto* x) { return std::cos(turn * x[1]); }),
                           direct_mean(cloud, [&](auto* x) { return std::sin(turn * x[1]); })}));
    EXPECT_NEAR(statistics.second_moments(std::vector{0., 1., 0., 0., 2.})[4 * 5 + 1],
                direct_mean(cloud, [](auto* x) { return (x[1] - 1) * (x[4] - 2); }), 1e-12);
    EXPECT_EQ(statistics.download().coordinates, cloud.coordinates);
  }
}

TEST_P(EveryLoop, AFarCloudKeepsItsVariance) {
  const auto moments = load({1, {1e9 - 1, 1e9 + 1}, {}}).mean_and_variance(0);
  EXPECT_EQ(moments[0], 1e9);
  EXPECT_EQ(moments[1], 1);
}

TEST_P(EveryLoop, PanelSumsGiveTheMeansOfSmoothFunctions) {
  for (const Domain& domain :
       {games::torus(), games::box(-1, 2, 2), games::sphere(2), games::sphere(3)}) {
    const Cloud cloud = with_weights(even_cloud(domain, 1500, 2));
    const meanfield::Grid grid = meanfield::Grid::uniform(domain, 16);
    const meanfield::Values masses =
        masses_from_sums(grid, load(cloud).panel_sums(panels_of(grid), domain.kind));
    const auto function = [&](const double* x) { return std::sin(x[0] + 2 * x[domain.dim - 1]); };
    EXPECT_NEAR(direct_mean({domain.dim, grid.points(), masses}, function),
                direct_mean(cloud, function), 1e-8);
  }
}

TEST_P(EveryLoop, BinsKeepTheMassBeyondTheirEdges) {
  const std::vector axes{Partition({0, 1, 2}), Partition({0, 1, 2})};
  const Cloud cloud{2, {-5, 0.5, 0.5, 0.25, 1.5, 9, 1, 0}, {1, 1, 4, 2}};
  EXPECT_THAT(load(cloud).bin_sums(axes, Domain::Kind::kEuclidean),
              Pointwise(DoubleNear(1e-15), {0.25, -4.5 / 8, 0.75 / 8, 0., 0., 0., 0., 0., 0.25,
                                            0.25, 0., 0., 0.5, 0.75, 4.5, 0.}));
}

TEST_P(EveryLoop, SortedLookUpsCountWeight) {
  Statistics& statistics = load({1, {3, 0, 1}, {2, 1, 1}});
  statistics.sort();
  EXPECT_THAT(statistics.quantiles(std::vector{0.0, 0.3, 0.6, 1.0}),
              Pointwise(DoubleNear(0), {0, 1, 3, 3}));
  EXPECT_THAT(statistics.masses_below(std::vector{-1.0, 1.0, 2.0, 4.0}),
              Pointwise(DoubleNear(1e-15), {0.0, 0.25, 0.5, 1.0}));
  EXPECT_EQ(statistics.range(0), std::pair(0.0, 3.0));
}

TEST_P(EveryLoop, CostsToATableMatchTransportToItsQuantiles) {
  // The table has an empty cell, and the clouds reach past both of its ends.
  const LineTable table(1, 5, {0, 0.25, 0.25, 0.875, 1});
  constexpr std::size_t kQuantiles = 40'000;
  std::vector<double> quantiles;
  for (std::size_t k = 0; k < kQuantiles; ++k) {
    const double u = (static_cast<double>(k) + 0.5) / kQuantiles;
    quantiles.push_back(u < 0.25 ? 1 + 4 * u : u < 0.875 ? 3 + (u - 0.25) / 0.625 : 8 * u - 3);
  }
  const transport::SortedAtoms target(quantiles, {});
  for (const Cloud& cloud : {normal_cloud(1, 1, 3, 1, 3), normal_cloud(777, 1, 3, 2, 4),
                             with_weights(normal_cloud(20'000, 1, 3, 1.2, 5))}) {
    Statistics& statistics = load(cloud);
    statistics.sort_along(std::vector{1.0}, 0);
    const auto expected = line_distances({cloud.coordinates, cloud.weights}, target);
    EXPECT_NEAR(statistics.absolute_cost(table, 0).value, expected.w1, 1e-6);
    EXPECT_NEAR(std::sqrt(statistics.square_cost(table, 0)), expected.w2, 1e-6);
  }
}

TEST(Densities, ARotationOfABumpCostsItsLength) {
  const std::vector<double> edges = even_edges(0, 8, 8);
  const std::vector<double> a{0, 0.5, 1, 1, 1, 1, 1, 1, 1};
  const std::vector<double> b{0, 0, 0, 0, 0, 0, 0, 0.5, 1};
  const transport::Wasserstein line = density_distances(edges, a, b, false);
  EXPECT_NEAR(line.w1, 6, 1e-12);
  EXPECT_NEAR(line.w2, 6, 1e-12);
  const transport::Wasserstein circle = density_distances(edges, a, b, true);
  EXPECT_NEAR(circle.w1, 2, 1e-5);
  EXPECT_NEAR(circle.w2, 2, 1e-5);
}

TEST(Panels, FindAPeakBetweenTheNodes) {
  const meanfield::Grid grid = meanfield::Grid::uniform(games::torus(2), 16);
  meanfield::Values values;
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const double u = grid.points()[2 * i] - 1;
    values.push_back(std::cos(u) + std::cos(u + grid.points()[2 * i + 1] - 4));
  }
  const Peak peak = highest_point(grid, values);
  EXPECT_NEAR(peak.value, 2, 1e-9);
  EXPECT_THAT(peak.point, Pointwise(DoubleNear(1e-4), {1, 4}));
}

}  // namespace
}  // namespace saddlefield::diagnostics
