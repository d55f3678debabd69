#include "saddlefield/distance.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "analysis/distance/exact.hpp"
#include "analysis/distance/pricing.hpp"
#include "analysis/distance/sliced.hpp"
#include "base/sampling.hpp"
#include "saddlefield/error.hpp"
#include "support/games.hpp"

namespace saddlefield {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Cloud scattered(const Domain& domain, std::size_t n, std::mt19937_64& random, bool weighted) {
  Cloud cloud{domain.dim, scatter(domain, n, random), {}};
  if (weighted) cloud.weights = scatter(games::box(0, 1), n, random);
  return cloud;
}

/// Equal clouds are best matched by a permutation, so small ones can be solved by trying all.
double best_permutation(const Cloud& a, const Cloud& b, const Domain& domain, int power) {
  const transport::GroundCost cost{domain, power};
  std::vector<std::size_t> order(a.size());
  std::iota(order.begin(), order.end(), 0);
  double best = INFINITY;
  for (bool more = true; more; more = std::next_permutation(order.begin(), order.end())) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      sum += cost(&a.coordinates[i * a.dim], &b.coordinates[order[i] * a.dim]);
    }
    best = std::min(best, sum / static_cast<double>(a.size()));
  }
  return std::pow(best, 1.0 / power);
}

TEST(Distance, OnTheCircleDoesNotDependOnTheCut) {
  for (const double turn : {0.0, 0.07, 0.45, 0.9, -3.2, 1e3}) {
    Cloud a{1, {0.05, 0.1, 0.3, 0.9}, {}};
    Cloud b{1, {0.2, 0.55, 0.6, 0.95}, {}};
    for (double& position : a.coordinates) position += turn;
    for (double& position : b.coordinates) position += turn;
    EXPECT_NEAR(distance(a, b, games::torus(1, 1)).w1.value(), 0.1875, 1e-12) << turn;
  }
}

TEST(Distance, OnTheLineTakesUnequalCountsAnyOrderAndWeights) {
  const Cloud b{1, {5, 2}, {}};
  std::vector<double> a{0, 1, 3};
  for (bool more = true; more; more = std::next_permutation(a.begin(), a.end())) {
    EXPECT_NEAR(distance({1, a, {}}, b, games::space()).w1.value(), 13.0 / 6, 1e-15);
  }
  const Distances weighted = distance({1, {3, 0, 1}, {0.5, 0.25, 0.25}}, b, games::space());
  EXPECT_NEAR(weighted.w1.value(), 1.75, 1e-15);
  EXPECT_NEAR(weighted.w2.value(), std::sqrt(0.25 * 4 + 0.25 * 1 + 0.5 * 4), 1e-15);
  EXPECT_TRUE(weighted.exact);
}

TEST(Distance, EqualsTheBestPermutationOnEveryDomain) {
  std::mt19937_64 random(3);
  for (const Domain& domain : {games::space(), games::space(3), games::torus(), games::torus(2, 1),
                               games::sphere(2), games::sphere(4), games::box(-1, 2, 2)}) {
    for (int trial = 0; trial < 4; ++trial) {
      const Cloud a = scattered(domain, 6, random, false);
      const Cloud b = scattered(domain, 6, random, false);
      const Distances found = distance(a, b, domain);
      EXPECT_NEAR(found.w1.value(), best_permutation(a, b, domain, 1), 1e-12);
      EXPECT_NEAR(found.w2.value(), best_permutation(a, b, domain, 2), 1e-12);
    }
  }
}

TEST(Distance, SortingAndTheSimplexAgreeInOneDimension) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 40; ++trial) {
    const Domain domain = trial % 2 == 0 ? games::space() : games::torus(1, 3);
    const std::size_t most = trial < 36 ? 150 : 1500;
    Cloud a = scattered(domain, 1 + random() % most, random, trial % 3 == 0);
    const Cloud b = scattered(domain, 1 + random() % most, random, trial % 5 == 0);
    for (double& position : a.coordinates) {
      position = trial % 4 < 2 ? std::floor(position * 4) / 4 : position / 5;
    }
    const Distances sorted = distance(a, b, domain);
    EXPECT_NEAR(sorted.w1.value(), transport::exact_distance(a, b, domain, 1), 1e-11) << trial;
    EXPECT_NEAR(sorted.w2.value(), transport::exact_distance(a, b, domain, 2), 1e-11) << trial;
  }
}

TEST(Distance, OfATranslatedCloudIsTheTranslation) {
  std::mt19937_64 random(5);
  const Cloud a = scattered(games::space(2), 700, random, true);
  Cloud b = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    b.coordinates[2 * i] += 0.3;
    b.coordinates[2 * i + 1] -= 0.4;
  }
  const Distances found = distance(a, b, games::space(2));
  EXPECT_NEAR(found.w1.value(), 0.5, 1e-12);
  EXPECT_NEAR(found.w2.value(), 0.5, 1e-12);
  EXPECT_EQ(distance(a, a, games::space(2)).w2, 0);
}

TEST(Distance, IsTheSameOnAnyThreadCount) {
  std::mt19937_64 random(6);
  for (const auto& [domain, n] : {std::pair{games::torus(), 70'000}, {games::torus(2), 500}}) {
    const Cloud a = scattered(domain, n, random, true);
    const Cloud b = scattered(domain, n - 9, random, false);
    const Distances alone = distance(a, b, domain, {.threads = 1});
    EXPECT_EQ(distance(a, b, domain, {.threads = 5}).w2, alone.w2);
    EXPECT_EQ(distance(a, b, domain, {.w2 = false, .threads = 2}).w1, alone.w1);
  }
}

TEST(Distance, SlicesNeverExceedTheExactValue) {
  std::mt19937_64 random(7);
  for (const Domain& domain : {games::space(3), games::torus(2), games::sphere(3)}) {
    const Cloud a = scattered(domain, 5, random, true);
    const Cloud b = scattered(domain, 60, random, false);
    const Distances exact = distance(a, b, domain);
    const transport::Wasserstein sliced = transport::sliced_distances(a, b, domain, 1);
    EXPECT_LE(sliced.w1, exact.w1.value());
    EXPECT_LE(sliced.w2, exact.w2.value());
    EXPECT_GT(sliced.w1, 0.2 * exact.w1.value());
  }
}

TEST(Distance, PastItsLimitIsALabelledLowerBound) {
  std::mt19937_64 random(8);
  const Cloud a = scattered(games::space(2), 10'001, random, false);
  Cloud b = a;
  for (double& coordinate : b.coordinates) coordinate += 1;
  const Distances found = distance(a, b, games::space(2));
  EXPECT_FALSE(found.exact);
  EXPECT_THAT(found.method, HasSubstr("lower bound"));
  EXPECT_NEAR(found.w1.value(), std::numbers::sqrt2, 1e-9);
}

TEST(Distance, RefusesFaultyCloudsByName) {
  const Cloud good{2, {1, 0, 0, 1}, {}};
  const auto refuses = [&](const Cloud& cloud, const Domain& domain, const char* words) {
    EXPECT_THAT([&] { distance(good, cloud, domain); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  };
  refuses({2, {}, {}}, games::space(2), "second cloud has no points");
  refuses({1, {1, 2}, {}}, games::space(2), "1 coordinates a point");
  refuses({2, {0, 0, NAN, 1}, {}}, games::space(2), "point 1 of the second cloud");
  refuses({2, {0, 0, 1, 1}, {2, -1}}, games::space(2), "not negative");
  refuses({2, {0, 0, 1, 1}, {1}}, games::space(2), "2 points but 1 weights");
  refuses({2, {3, 4}, {}}, games::sphere(2), "length 5");
  refuses(good, games::torus(2, 0), "period");
}

}  // namespace
}  // namespace saddlefield
