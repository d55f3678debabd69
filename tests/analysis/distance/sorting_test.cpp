#include "analysis/distance/sorting.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "analysis/distance/convex.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::transport {
namespace {

TEST(Sorting, OrdersSmoothTiedAndWildValues) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const std::vector<std::function<double()>> laws{
      [&] { return normal(random); }, [&] { return std::round(3 * normal(random)); },
      [&] { return std::exp(100 * normal(random)) * (random() % 2 == 0 ? 1 : -1); },
      [&] { return 1e-310 * normal(random); }, [] { return 7.0; }};
  for (const std::size_t n : {1, 47, 1000, 40'000}) {
    for (const auto& draw : laws) {
      std::vector<double> values(n);
      std::ranges::generate(values, draw);
      std::vector<double> sorted(n);
      sort_into(values, sorted, 2);
      std::sort(values.begin(), values.end());
      EXPECT_EQ(sorted, values);
    }
  }
}

TEST(Sorting, CarriesWeightsAlong) {
  constexpr std::size_t kCount = 20'000;
  std::vector<double> values(kCount);
  std::vector<double> weights(kCount);
  for (std::size_t i = 0; i < kCount; ++i) {
    weights[i] = static_cast<double>(1 + i * 7919 % kCount);
    values[i] = weights[i] - 5000;
  }
  std::vector<double> sorted(kCount);
  std::vector<double> cumulative(kCount + 1);
  sort_and_accumulate(values, weights, sorted, cumulative);
  for (const std::size_t k : {0, 1, 4999, 19'999}) {
    EXPECT_EQ(sorted[k], static_cast<double>(k) - 4999);
    EXPECT_NEAR(cumulative[k], static_cast<double>(k * (k + 1)) / (kCount * (kCount + 1)), 1e-15);
  }
}

TEST(ConvexSearch, FindsSmoothAndKinkedMinima) {
  const auto smooth = [](double u) { return Tangent{u, std::cosh(u - 3), std::sinh(u - 3)}; };
  EXPECT_NEAR(minimise_convex(smooth, 0, 1e-3, 1e-12).value, 1, 1e-12);
  const auto kinked = [](double u) {
    return u < -2 ? Tangent{u, 1 - 100 * (u + 2), -100} : Tangent{u, 1 + (u + 2), 1};
  };
  EXPECT_NEAR(minimise_convex(kinked, 5, 0.1, 1e-12).value, 1, 1e-12);
}

TEST(ConvexSearch, NeverGivesAnUnfinishedSearchAsTheAnswer) {
  const auto endless = [](double u) { return Tangent{u, 1, -1}; };
  EXPECT_THROW(minimise_convex(endless, 0, 1, 1e-12), NumericalError);
}

}  // namespace
}  // namespace saddlefield::transport
