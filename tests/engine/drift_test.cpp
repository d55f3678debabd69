#include <cstdlib>

#include "engine/every_device.hpp"
#include "support/random_formula.hpp"

namespace saddlefield::engine {

INSTANTIATE_TEST_SUITE_P(, EveryDevice,
                         testing::Values(Processor::kCpu, Processor::kEmulated, Processor::kCuda),
                         testing::PrintToStringParamName());

namespace {

double promised_error(const Experiment& game) {
  return game.compute.precision == Precision::kMixed ? 1e-5 : 1e-12;
}

/// SADDLEFIELD_RANDOM_FORMULAS asks for a longer search.
int random_formula_count() {
  const char* asked = std::getenv("SADDLEFIELD_RANDOM_FORMULAS");
  return asked == nullptr ? 4 : std::stoi(asked);
}

TEST_P(EveryDevice, SweepOfRandomFormulasMatchesDirectSum) {
  for (int seed = 0; seed < random_formula_count(); ++seed) {
    std::mt19937_64 random(seed);
    const std::size_t dim_x = 1 + random() % 4;
    const std::size_t dim_y = 1 + random() % 3;
    Experiment game =
        games::experiment(games::random_formula(random, dim_x, dim_y, 3), games::space(dim_x),
                          1 + random() % 300, 1 + random() % 300);
    game.y.domain = seed % 3 == 2 && dim_y > 1 ? games::sphere(dim_y) : games::space(dim_y);
    game.compute = {.method = Method::kPairwise,
                    .precision = seed % 2 == 0 ? Precision::kMixed : Precision::kDouble};
    EXPECT_LT(drift_error(*after(game, 2)), promised_error(game)) << game.payoff;
  }
}

TEST_P(EveryDevice, ExpansionOfRandomFormulasMatchesDirectSum) {
  int expanded = 0;
  for (int seed = 0; seed < random_formula_count() / 2; ++seed) {
    std::mt19937_64 random(1000 + seed);
    const std::size_t dim_x = 1 + seed % 2;
    Experiment game = games::experiment(games::random_formula(random, dim_x, 1, 2),
                                        games::box(-1, 0.5, dim_x), 301, 97);
    game.y.domain = games::space();
    game.y.init = games::normal(1, 0.3, 0.3);
    game.compute.method = Method::kSpectral;
    const auto engine = after(game, 2);
    expanded += engine->summary().method == "spectral" ? 1 : 0;
    EXPECT_LT(drift_error(*engine), game.compute.tolerance) << game.payoff;
  }
  EXPECT_GT(expanded, 0);
}

TEST_P(EveryDevice, PaddingNeverLeaks) {
  for (const std::size_t n : {1, 31, 33, 127, 129}) {
    for (const std::size_t m : {1, 33, 127}) {
      Experiment game = games::experiment("log(y)*x + log(x + y)", games::box(0.5, 2), n, m);
      game.compute.method = Method::kPairwise;
      EXPECT_LT(drift_error(*after(game, 1)), 1e-5) << n << " x " << m;
    }
  }
}

TEST_P(EveryDevice, BandsCoverEveryPairOnce) {
  for (const auto& [n, m] : {std::pair{2100, 70}, {70, 2100}, {600, 1100}}) {
    const std::size_t scale = GetParam() == Processor::kEmulated ? 1 : 5;
    EXPECT_LT(drift_error(*start(bump_game(scale * n, scale * m, Method::kPairwise))), 1e-5) << n;
  }
}

TEST_P(EveryDevice, FarCloudsAreAsAccurateAsNearOnes) {
  for (const Method method : {Method::kPairwise, Method::kSpectral}) {
    Experiment game = gaussian_game(200, 150, method);
    game.x.init = games::normal(1, 1e4, 1);
    game.y.init = games::normal(1, 1e4 + 0.5, 0.7);
    const auto engine = after(game, 2);
    EXPECT_LT(drift_error(*engine), method == Method::kSpectral ? 1e-6 : 1e-5);
    EXPECT_EQ(engine->summary().precision, "mixed");
  }
}

TEST_P(EveryDevice, SeparationIsCentredFarFromTheOrigin) {
  Experiment game = games::experiment("(x - y)^4 + exp(x - y) + sin(2*x - y)");
  game.x.init = games::normal(1, 1e4, 1);
  game.y.init = games::normal(1, 1e4, 1);
  game.compute.method = Method::kSeparable;
  EXPECT_LT(drift_error(*after(game, 2)), 1e-5);
}

TEST_P(EveryDevice, ExpansionFollowsCloudsThatDriftAndSpread) {
  Experiment game = gaussian_game(130, 130, Method::kSpectral);
  game.params["v"] = games::number(5);
  game.x.init = games::normal(1, 3, 0.05);
  game.y.init = games::normal(1, -3, 0.05);
  game.dynamics.dt->value = 0.02;
  const auto engine = start(game);
  simulation::advance_all(*engine, 30);
  EXPECT_NEAR(mean_of(engine->cloud(0, 0)), 0, 0.6);
  EXPECT_LT(drift_error(*engine), 1e-6);
  simulation::advance_all(*engine, 10);
  EXPECT_LT(drift_error(*engine), 1e-6);
}

TEST_P(EveryDevice, NarrowPeaksMeetTheToleranceOrAreRefused) {
  for (const double tolerance : {1e-3, 1e-10}) {
    Experiment game = bump_game(200, 200, Method::kSpectral, 150);
    game.compute.tolerance = tolerance;
    EXPECT_LT(drift_error(*start(game)), tolerance);
  }
  EXPECT_THAT(scratch::message_of([] { start(bump_game(200, 200, Method::kSpectral, 1e5)); }),
              testing::HasSubstr("Use \"auto\""));
}

TEST_P(EveryDevice, TwoTorusIsExpanded) {
  Experiment game = games::experiment("exp(sum(cos(x - y))/2)", games::torus(2), 140, 70);
  game.compute = {.method = Method::kSpectral, .tolerance = 1e-4};
  EXPECT_LT(drift_error(*after(game, 1)), 1e-4);
}

// These grids are too fine to tabulate. The axes differ in width, so that a mix-up would show.
TEST_P(EveryDevice, WidePlanesAreExpandedInFactors) {
  for (const char* payoff : {"log(4 + (x[0] - y[0])^2 + 3*(x[1] - y[1])^2) + x[0]*y[1]",
                             "exp(-(x[0] - y[1])^2 - 3*(x[1] - y[0])^2) + x[0]*y[1]"}) {
    Experiment game = games::experiment(payoff, games::box(-3, 3, 2), 40, 33);
    game.y.domain.high = {2, 4};
    game.compute.method = Method::kSpectral;
    const auto engine = after(game, 1);
    EXPECT_GT(engine->runners()[0].choice.expansion->factors.rank, 0);
    EXPECT_LT(drift_error(*engine), 1e-6) << payoff;
  }
}

TEST_P(EveryDevice, KinksHaveSlopeZeroAndStayPairwise) {
  Experiment game =
      games::experiment("abs(x[0] - y[0]) + norm(x - y) + relu(x[1] - y[1])", games::space(2));
  games::place(game.x, {0.3, 0.7});
  games::place(game.y, {0.3, 0.7});
  EXPECT_THAT(start(game)->drift(0, 0).values, testing::Each(0));
  game.x = game.y = {games::space(2), 257, games::normal(2, 5, 1)};
  const auto engine = start(game);
  EXPECT_EQ(engine->summary().method, "pairwise");
  EXPECT_LT(drift_error(*engine), 1e-5);
}

TEST_P(EveryDevice, PowersAndSaturatingFunctionsKeepTheirSlopes) {
  Experiment game = games::experiment(
      "(x[0] - y[0])^p + softplus(900*x[1]*y[1]) + tanh(900*x[1]*y[1]) + sigmoid(-900*x[1]*y[1])",
      games::space(2));
  game.params["p"] = games::number(2);
  games::place(game.x, {-1, 1});
  games::place(game.y, {1, 1});
  game.compute.method = Method::kPairwise;
  EXPECT_LT(largest_gap(start(game)->drift(0, 0).values, {4, -900}), 1e-5 * 900);
}

TEST_P(EveryDevice, OverflowInFloatFallsBackToDouble) {
  Experiment game = games::experiment("log(1 + exp(100*x*y))");
  games::place(game.x, {1});
  games::place(game.y, {1});
  EXPECT_NEAR(start(game)->drift(0, 0).values[0], -100, 1e-10);
}

TEST_P(EveryDevice, WideFormsGoAsMatrixProducts) {
  Experiment game =
      games::experiment("tanh(dot(x, y)) + exp(-sqnorm(x - y))", games::sphere(30), 70, 45);
  const auto engine = after(game, 1);
  EXPECT_THAT(
      engine->summary().explanation,
      testing::Contains(testing::HasSubstr(GetParam() == Processor::kCpu ? "tiled" : "cuBLAS")));
  EXPECT_LT(drift_error(*engine), 1e-5);
}

// The sizes end within a vector, within a strip, and past a block.
TEST_P(EveryDevice, WideFormsCoverEveryPairOnce) {
  for (const auto& [n, m] : {std::pair{1, 33}, {67, 1}, {131, 97}, {370, 23}, {23, 370}}) {
    for (const Precision precision : {Precision::kMixed, Precision::kDouble}) {
      Experiment game = games::experiment("log(x[0] + y[1])*sqrt(sqnorm(x - y)) + log(dot(x, y))",
                                          games::box(0.5, 2, 67), n, m);
      game.compute.precision = precision;
      const auto engine = after(game, 1);
      EXPECT_LT(drift_error(*engine), promised_error(game)) << n << " x " << m;
      EXPECT_EQ(engine->summary().precision, precision == Precision::kMixed ? "mixed" : "double");
    }
  }
}

TEST_P(EveryDevice, LongSumsOverDataAreSeparated) {
  constexpr std::size_t kRows = 300;
  Experiment game =
      games::experiment("mean(tanh(A @ x)*sin(A @ y)) + x @ P @ y", games::space(3), 70, 45);
  std::mt19937_64 random(1);
  game.params = {{"A", {{kRows, 3}, {}}}, {"P", {{3, 3}, {}}}};
  for (auto& [name, array] : game.params) {
    array.values.resize(array.shape[0] * array.shape[1]);
    for (double& value : array.values) value = std::normal_distribution()(random);
  }
  const auto engine = after(game, 1);
  EXPECT_EQ(engine->summary().method, "separable");
  EXPECT_LT(drift_error(*engine), 1e-5);
}

TEST_P(EveryDevice, GivenWeightsEnterEveryMethod) {
  for (const Method method : {Method::kPairwise, Method::kSpectral}) {
    Experiment game = bump_game(3, 40, method);
    games::place(game.x, {0.1, 2, 4});
    game.x.init.particles.weights = {0.7, 0.2, 0.1};
    game.dynamics.algorithm = Algorithm::kMirrorProx;
    game.compute.precision = Precision::kDouble;
    EXPECT_LT(drift_error(*after(game, 1)), 1e-6);
  }
}

}  // namespace
}  // namespace saddlefield::engine
