#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "analysis/diagnostics/clouds.hpp"
#include "analysis/distance/line.hpp"
#include "analysis/meanfield/sampler.hpp"
#include "saddlefield/distance.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::diagnostics {
namespace {

using std::numbers::pi;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

Experiment game_at(const std::string& payoff, const Domain& domain, std::size_t n, double beta) {
  Experiment experiment = games::experiment(payoff, domain, n, n);
  experiment.dynamics.beta.value = beta;
  return experiment;
}

std::string estimator_of(const Observer& observer, const std::string& name) {
  const Columns& columns = observer.columns();
  return columns.estimators.at(std::ranges::find(columns.names, name) - columns.names.begin());
}

/// The term that is all but zero hides the closed form, so that the grids must find it.
constexpr const char* kHiddenQuadratic = "x^2/2 + 2*x*y - y^2/2 + 1e-13*cos(x)";

TEST(Observer, MatchesGaussianClosedFormsOnTheLine) {
  // Against equilibria N(0, 1/2), x is N(mean, 1/4) and y is at equilibrium.
  for (const char* payoff : {"x^2/2 + 2*x*y - y^2/2", kHiddenQuadratic}) {
    Observer observer(game_at(payoff, games::space(), 50'000, 2));
    for (const double mean : {0.5, 30.0}) {
      const NamedRow row = row_of(observer, normal_cloud(50'000, 1, mean, 0.5, 1),
                                  normal_cloud(50'000, 1, 0, std::sqrt(0.5), 2));
      const double kl = mean * mean + (0.5 - 1 - std::log(0.5)) / 2;
      const double m = row.at("mean_x");
      const double n = row.at("mean_y");
      EXPECT_NEAR(row.at("w2_x"), std::hypot(mean, std::sqrt(0.5) - 0.5), 0.01);
      EXPECT_NEAR(row.at("kl_x"), kl, 0.03 * kl) << payoff;
      EXPECT_NEAR(2 * row.at("ni") - row.at("kl_x") - row.at("kl_y"), 4 * (m * m + n * n), 1e-5);
      EXPECT_NEAR(row.at("gap"), (row.at("var_x") + row.at("var_y")) / 2 + 2.5 * (m * m + n * n),
                  1e-7);
      EXPECT_NEAR(row.at("gap_floor"), 0.5, 0.005);
    }
  }
}

TEST(Observer, IdenticalParticlesHaveExactDistancesAndAFiniteKl) {
  Observer line(game_at(kHiddenQuadratic, games::space(), 100, 1));
  const NamedRow row = row_of(line, point_cloud(100, {0}), point_cloud(100, {-1e3}));
  EXPECT_NEAR(row.at("w1_x"), std::sqrt(2 / pi), 2e-6);
  EXPECT_NEAR(row.at("w2_x"), 1, 2e-6);
  EXPECT_GT(row.at("kl_x"), 5);
  EXPECT_NEAR(row.at("w1_y"), 1e3, 1e-6);
  EXPECT_NEAR(row.at("kl_y"), 5e5, 20);
  for (const auto& [name, value] : row) EXPECT_TRUE(std::isfinite(value)) << name;

  Observer circle(game_at("0", games::torus(), 100, 1));
  const NamedRow round = row_of(circle, point_cloud(100, {0}), point_cloud(100, {4}));
  for (const std::string side : {"x", "y"}) {
    EXPECT_NEAR(round.at("w1_" + side), pi / 2, 1e-5);
    EXPECT_NEAR(round.at("w2_" + side), pi / std::sqrt(3), 1e-3);
    EXPECT_NEAR(round.at("var_" + side), 0, 1e-14);
  }
  EXPECT_NEAR(round.at("mean_y"), 4, 1e-14);
}

TEST(Observer, OnTheCircleAgreesWithTransportToTheEquilibriumsQuantiles) {
  const Experiment experiment =
      game_at("cos(2*x) + sin(x)*sin(y) - cos(y)", games::torus(), 900, 6);
  Observer observer(experiment);
  const auto quantile = [](std::uint64_t i, std::uint32_t /*draw*/) {
    return (static_cast<double>(i) + 0.5) / 50'000;
  };
  const Cloud target = meanfield::EquilibriumSampler(formula::Game(experiment), 6)
                           .sample(Side::kX, 50'000, quantile);
  for (const double spread : {0.1, 1.0, 9.0}) {
    Cloud cloud = normal_cloud(900, 1, 6, spread, 3);
    for (double& position : cloud.coordinates) position = transport::wrapped(position, 2 * pi);
    if (spread == 1) cloud.weights = even_cloud(games::box(0, 1), 900, 4).coordinates;
    const NamedRow row = row_of(observer, cloud, cloud);
    const Distances exact = distance(cloud, target, games::torus());
    EXPECT_NEAR(row.at("w1_x"), exact.w1.value(), 5e-5);
    EXPECT_NEAR(row.at("w2_x"), exact.w2.value(), 2e-3 * exact.w2.value());
  }
}

TEST(Observer, FloorsAreWhatDrawsFromTheEquilibriumRead) {
  constexpr std::size_t kCount = 600;
  constexpr int kDraws = 24;
  for (const Experiment& experiment :
       {game_at("cos(x - y) + cos(x)/2", games::torus(), kCount, 3),
        game_at("x^4/4 - x^2/2 + x*y - y^2/2", games::space(), kCount, 2),
        game_at("cos(x[0] - y[1]) + cos(x[1])", games::torus(2), kCount, 1),
        game_at("sqnorm(x) + dot(x, y) - sqnorm(y)/2", games::space(4), kCount, 2)}) {
    Observer observer(experiment);
    const meanfield::EquilibriumSampler sampler(formula::Game(experiment),
                                                experiment.dynamics.beta.value);
    std::mt19937_64 random(1);
    const auto uniforms = [&](std::uint64_t /*particle*/, std::uint32_t /*draw*/) {
      return std::uniform_real_distribution<double>(1e-12, 1)(random);
    };
    NamedRow mean;
    for (int draw = 0; draw < kDraws; ++draw) {
      const Cloud x = sampler.sample(Side::kX, kCount, uniforms);
      for (const auto& [name, value] :
           row_of(observer, x, sampler.sample(Side::kY, kCount, uniforms))) {
        mean[name] += value / kDraws;
      }
    }
    for (const std::string name : {"w1_x", "w2_y", "kl_x", "ni", "gap"}) {
      EXPECT_NEAR(mean.at(name) / mean.at(name + "_floor"), 1, 0.3) << name << experiment.payoff;
    }
  }
}

TEST(Observer, MeasuresPlayersWithTwoAxes) {
  Observer plane(game_at("sqnorm(x)/2 + dot(x, y) - sqnorm(y)/2", games::space(2), 20'000, 1));
  const NamedRow row =
      row_of(plane, normal_cloud(20'000, 2, 1, 1, 1), point_cloud(20'000, {30, 40}));
  EXPECT_NEAR(row.at("w1_x"), std::numbers::sqrt2, 0.05);
  EXPECT_NEAR(row.at("w2_x"), std::numbers::sqrt2, 0.07);
  EXPECT_NEAR(row.at("kl_x"), 1, 0.1);
  EXPECT_NEAR(row.at("w2_y"), std::sqrt(2502), 0.01);
  EXPECT_NEAR(row.at("kl_y"), 1250, 10);

  Observer sphere(game_at("dot(x, y)", games::sphere(3), 2000, 1));
  const NamedRow round =
      row_of(sphere, point_cloud(2000, {0.6, 0, 0.8}), even_cloud(games::sphere(3), 2000, 2));
  EXPECT_NEAR(round.at("w1_x"), pi / 2, 0.02);
  EXPECT_LT(round.at("w1_y"), 2 * round.at("w1_y_floor"));
  EXPECT_NEAR(round.at("gap"),
              1 + std::hypot(round.at("mean_y_0"), round.at("mean_y_1"), round.at("mean_y_2")),
              1e-4);
}

TEST(Observer, BeyondAGridGivesLabelledLowerBounds) {
  Observer gaussian(game_at("sqnorm(x)/2 + dot(x, y) - sqnorm(y)/2", games::space(9), 5000, 1));
  const Cloud shifted = normal_cloud(5000, 9, 1, 1, 1);
  const NamedRow row = row_of(gaussian, shifted, shifted);
  EXPECT_THAT(estimator_of(gaussian, "w1_x"), HasSubstr("lower bound"));
  EXPECT_GT(row.at("w1_x"), 0.3);
  EXPECT_LT(row.at("w1_x"), 3);
  EXPECT_NEAR(row.at("kl_x"), 4.5, 0.15);

  // The best reply to a bilinear payoff on a sphere is the direction of the other's mean.
  for (const std::size_t n : {10, 500}) {
    Observer spheres(game_at("dot(x, y)", games::sphere(20), n, 5));
    const NamedRow found =
        row_of(spheres, even_cloud(games::sphere(20), n, 2), even_cloud(games::sphere(20), n, 3));
    double gap = 0;
    for (const std::string side : {"x", "y"}) {
      double square = 0;
      for (int k = 0; k < 20; ++k) {
        square += std::pow(found.at("mean_" + side + "_" + std::to_string(k)), 2);
      }
      gap += std::sqrt(square);
    }
    EXPECT_NEAR(found.at("gap"), gap, 1e-7);
    EXPECT_THAT(estimator_of(spheres, "gap"), HasSubstr("lower bound"));
    EXPECT_THAT(spheres.columns().notes, Contains(HasSubstr("w1, w2, kl and ni are absent")));
  }
}

TEST(Observer, WithoutNoiseResolvesATinyGap) {
  Observer observer(
      game_at("sin(4*pi*x) + sin(4*pi*y) + 2*cos(2*pi*(x + y))", games::torus(1, 1), 2, INFINITY));
  // With weights 1/2 + d and 1/2 - d on x's atoms, y gains 4 d at one of its own, and no more.
  const Cloud y{1, {1.0 / 8, 5.0 / 8}, {}};
  EXPECT_NEAR(row_of(observer, {1, {3.0 / 8, 7.0 / 8}, {}}, y).at("gap"), 0, 1e-12);
  EXPECT_NEAR(row_of(observer, {1, {3.0 / 8, 7.0 / 8}, {0.5 + 1e-9, 0.5 - 1e-9}}, y).at("gap"),
              4e-9, 1e-12);
  EXPECT_THAT(observer.columns().names, Not(Contains("gap_floor")));
}

TEST(Observer, FindsTheGapAtAKink) {
  Observer observer(game_at("abs(x - y)", games::box(0, 1), 3, INFINITY));
  // x's best reply is y's median, and y's is the wall farthest from x.
  const NamedRow row = row_of(observer, {1, {0.1, 0.2, 0.3}, {}}, {1, {0.1, 0.4, 1}, {}});
  EXPECT_NEAR(row.at("gap"), 0.8 - 0.3, 1e-8);
}

TEST(Observer, SaysWhyAGameWithNoEquilibriumHasNoDistances) {
  Observer observer(game_at("x*y", games::space(), 5, 1));
  EXPECT_THAT(observer.columns().names,
              ::testing::ElementsAre("step", "time", "mean_x", "var_x", "mean_y", "var_y"));
  EXPECT_THAT(observer.columns().notes, Contains(HasSubstr("no equilibrium")));
  EXPECT_EQ(row_of(observer, point_cloud(5, {2}), point_cloud(5, {3})).at("mean_y"), 3);
}

TEST(Observer, AveragesReplicasWithErrorBars) {
  Experiment experiment = game_at("0", games::torus(1, 1), 1, 1);
  experiment.dynamics.replicas = 2;
  experiment.observe = {{"f", "sin(2*pi*x)"}};
  experiment.output.diagnostics = {{"w1"}};
  Observer observer(experiment);
  const HeldCloud first(point_cloud(1, {0.95}));
  const HeldCloud second(point_cloud(1, {0.15}));
  const std::vector<Sample> samples{{first.view(), first.view(), {1}},
                                    {second.view(), first.view(), {4}}};
  const NamedRow row = named_row(observer.columns(), observer.row(7, 0.5, samples));
  EXPECT_EQ(row.at("step"), 7);
  EXPECT_NEAR(row.at("mean_x"), 0.05, 1e-12);
  EXPECT_NEAR(row.at("mean_x_se"), 0.1, 1e-12);
  EXPECT_EQ(row.at("f"), 2.5);
  EXPECT_EQ(row.at("f_se"), 1.5);
  EXPECT_EQ(row.at("f_first"), 1);
  EXPECT_NEAR(row.at("w1_x"), 0.25, 1e-6);
  EXPECT_FALSE(row.contains("kl_x"));
}

TEST(Observer, RowsAreTheSameBytesOnAnyThreadCount) {
  for (const std::size_t n : {20'000, 200'000}) {
    Experiment experiment = game_at("cos(x - y)", games::torus(), n, 2);
    const Cloud cloud = even_cloud(games::torus(), n, 1);
    experiment.compute.threads = 1;
    Observer alone(experiment);
    experiment.compute.threads = 3;
    Observer shared(experiment);
    EXPECT_EQ(row_of(alone, cloud, cloud), row_of(shared, cloud, cloud));
    EXPECT_EQ(alone.seconds_per_row(), shared.seconds_per_row());
  }
}

TEST(Observer, ChecksNames) {
  Experiment experiment = game_at("0", games::torus(), 10, 1);
  experiment.observe = {{"mean_x", "cos(x)"}};
  EXPECT_THAT(Observer(experiment).columns().names, Contains("cloud_mean_x"));
  experiment.observe = {{"w1_x", "cos(x)"}};
  EXPECT_THROW(Observer{experiment}, InputError);
  experiment.observe.clear();
  experiment.output.diagnostics = {{"gaps"}};
  EXPECT_THAT([&] { Observer{experiment}; },
              ::testing::ThrowsMessage<InputError>(HasSubstr("Did you mean \"gap\"")));
}

}  // namespace
}  // namespace saddlefield::diagnostics
