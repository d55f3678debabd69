#include "engine/every_device.hpp"

namespace saddlefield::engine {
namespace {

using testing::HasSubstr;

TEST_P(EveryDevice, FreeParticlesSpreadAtTheirOwnRates) {
  Experiment game = quadratic_game(many(), 0, 0, 0);
  game.x.init = game.y.init = games::point({1});
  game.dynamics = {.beta = {4}, .eta = {3}, .dt = Schedule{0.25}};
  const auto engine = after(game, 4);
  EXPECT_NEAR(variance_of(engine->cloud(0, 0)), 0.5, sampling_bound(0.5 * std::sqrt(2), many()));
  EXPECT_NEAR(variance_of(engine->cloud(1, 0)), 1.5, sampling_bound(1.5 * std::sqrt(2), many()));
  const auto fourth_power = [](double u) { return std::pow(u - 1, 4) * 4; };
  EXPECT_NEAR(mean_of(engine->cloud(0, 0), fourth_power), 3, sampling_bound(std::sqrt(96), many()));
}

TEST_P(EveryDevice, QuadraticGameHasTheDiscreteGaussianLaw) {
  constexpr double kStep = 0.05;
  constexpr double kEta = 3;
  constexpr double kBeta = 2;
  Experiment game = quadratic_game(many(), 1, 2, 0.5);
  game.x.init = games::normal(1, 1, 0.5);
  game.y.init = games::normal(1, -0.5, 1.5);
  game.dynamics = {.beta = {kBeta}, .eta = {kEta}, .dt = Schedule{kStep}};
  std::array mean{1.0, -0.5};
  std::array variance{0.25, 2.25};
  for (int step = 0; step < 20; ++step) {
    mean = {mean[0] - kStep * (mean[0] + 2 * mean[1]),
            mean[1] + kEta * kStep * (2 * mean[0] - 0.5 * mean[1])};
    variance = {std::pow(1 - kStep, 2) * variance[0] + 2 * kStep / kBeta,
                std::pow(1 - kEta * kStep / 2, 2) * variance[1] + 2 * kEta * kStep / kBeta};
  }
  const auto engine = after(game, 20);
  for (const int side : {0, 1}) {
    EXPECT_NEAR(mean_of(engine->cloud(side, 0)), mean[side], sampling_bound(1.5, many()));
    EXPECT_NEAR(variance_of(engine->cloud(side, 0)), variance[side],
                sampling_bound(variance[side] * std::sqrt(2), many()));
  }
}

TEST_P(EveryDevice, TorusGameReachesItsEquilibrium) {
  // The moments are those of an independent 30-digit solve. Euler's bias is below dt / 4.
  Experiment game = games::experiment("cos(x - y) + 0.5*cos(x) + 0.3*cos(y + 0.7)", games::torus(),
                                      many() / 2, many() / 2);
  game.dynamics = {.beta = {5}, .dt = Schedule{GetParam() == Processor::kEmulated ? 0.1 : 0.01}};
  game.observe = {{"a", "cos(x)"}, {"b", "sin(y)"}, {"c", "sin(x)"}, {"d", "cos(y)"}};
  const double dt = game.dynamics.dt->value;
  const auto engine = after(game, static_cast<std::uint64_t>(25 / dt));
  EXPECT_LT(largest_gap(engine->observables(0), {-0.3728886, -0.0714059, 0.1628255, -0.3364725}),
            sampling_bound(0.8, many() / 2) + dt / 4);
  EXPECT_NEAR(engine->observables(0)[1],
              mean_of(engine->cloud(1, 0), [](double u) { return std::sin(u); }), 1e-14);
}

TEST_P(EveryDevice, NoiseMakesSphereAndBoxUniform) {
  Experiment game = games::experiment("0", games::sphere(3), many(), many());
  game.x.init = games::point({0, 0, 1});
  game.y = {games::box(-1, 2), many(), games::point({2})};
  game.dynamics = {.beta = {1}, .eta = {4}, .dt = Schedule{0.1}};
  const auto engine = after(game, 50);
  const auto square = [](double u) { return u * u; };
  const Cloud x = engine->cloud(0, 0);
  EXPECT_NEAR(mean_of(x, square, 0) + mean_of(x, square, 1) + mean_of(x, square, 2), 1, 1e-13);
  EXPECT_NEAR(mean_of(x, std::identity{}, 2), 0, sampling_bound(0.58, many()));
  EXPECT_NEAR(mean_of(x, square, 2), 1.0 / 3, sampling_bound(0.3, many()));
  const Cloud y = engine->cloud(1, 0);
  EXPECT_THAT(y.coordinates, testing::Each(testing::AllOf(testing::Ge(-1), testing::Le(2))));
  EXPECT_NEAR(variance_of(y), 0.75, sampling_bound(0.68, many()));
}

TEST_P(EveryDevice, InitialLawsHaveTheirMoments) {
  constexpr std::size_t kCount = 20000;
  Experiment game = games::experiment("0", games::sphere(3), kCount, kCount);
  game.x.init = {.kind = InitialLaw::Kind::kVonMises, .mean = {0, 2, 0}, .concentration = {4}};
  game.y = {games::box(-1, 2), kCount, {}};
  EXPECT_NEAR(mean_of(start(game)->cloud(0, 0), std::identity{}, 1), 1 / std::tanh(4) - 0.25,
              sampling_bound(0.25, kCount));

  game = bump_game(kCount, 10, Method::kPairwise);
  game.x.init = {.kind = InitialLaw::Kind::kVonMises, .mean = {0.5}, .concentration = {2}};
  EXPECT_NEAR(mean_of(start(game)->cloud(0, 0), [](double u) { return std::cos(u - 0.5); }),
              std::cyl_bessel_i(1, 2.0) / std::cyl_bessel_i(0, 2.0), sampling_bound(0.41, kCount));
}

TEST_P(EveryDevice, BytesDoNotDependOnCallsThreadsOrSaving) {
  const std::size_t n = GetParam() == Processor::kEmulated ? 70 : 2500;
  for (Experiment game : {bump_game(n / 4, n, Method::kPairwise),
                          games::experiment("tanh(dot(x, y))", games::sphere(25), n / 8, n / 5),
                          gaussian_game(n, n, Method::kSpectral), quadratic_game(4 * n, 1, 2, 1)}) {
    game.dynamics.dt->value = 0.02;
    game.compute.threads = 2;
    const auto whole = after(game, 40);
    game.compute.threads = 1;
    const SimulationState state = after(game, 13)->save();
    const auto pieces = start(game, {.state = &state});
    for (const std::uint64_t steps : {1, 0, 7, 19}) {
      simulation::advance_all(*pieces, steps);
      EXPECT_EQ(pieces->drift(0, 0).shape[0], game.x.n);
    }
    EXPECT_TRUE(pieces->save() == whole->save()) << game.payoff;
  }
}

TEST_P(EveryDevice, StreamsAreUnrelated) {
  Experiment game = quadratic_game(many(), 0, 0, 0);
  game.x.init = game.y.init = games::point({0});
  game.dynamics = {.beta = {2}, .dt = Schedule{1}, .replicas = 2};
  std::vector<std::vector<double>> draws;
  for (const std::uint64_t seed : {1ULL, 2ULL, (1ULL << 32) + 1}) {
    game.dynamics.seed = seed;
    const auto engine = after(game, 1);
    for (const auto& [side, replica] : {std::pair{0, 0}, {1, 0}, {0, 1}})
      draws.push_back(engine->cloud(side, replica).coordinates);
  }
  SimulationState late = start(game)->save();
  for (const std::size_t step_of_replica : {0, 7}) late["runners"].values[step_of_replica] = 0x1p32;
  const auto resumed = start(game, {.state = &late});
  simulation::advance_all(*resumed, 1);
  draws.push_back(resumed->cloud(0, 0).coordinates);
  game.x.init = {};
  draws.push_back(start(game)->cloud(0, 0).coordinates);

  for (std::size_t i = 0; i < draws.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double product =
          std::inner_product(draws[i].begin(), draws[i].end(), draws[j].begin(), 0.0);
      EXPECT_NEAR(product / static_cast<double>(many()), i == j ? 1 : 0,
                  sampling_bound(std::sqrt(2), many()))
          << i << " " << j;
    }
  }
}

TEST_P(EveryDevice, BatchGivesEachExperimentItsOwnBytes) {
  std::array batch{bump_game(40, 50, Method::kPairwise), bump_game(40, 50, Method::kPairwise, 2)};
  batch[1].dynamics = {.beta = {7}, .eta = {0.5}, .dt = Schedule{0.01}, .seed = 3, .replicas = 2};
  const auto together = start(batch);
  together->advance_to(std::array<std::uint64_t, 3>{5, 9, 9});
  EXPECT_EQ(together->cloud(0, 0), after(batch[0], 5)->cloud(0, 0));
  EXPECT_EQ(together->cloud(1, 2), after(batch[1], 9)->cloud(1, 1));
}

TEST_P(EveryDevice, TinyStepsStillMove) {
  Experiment game = gaussian_game(1, 1, Method::kPairwise);
  game.params["v"] = games::number(1);
  game.x.init = game.y.init = games::point({1});
  game.dynamics = {.beta = {HUGE_VAL}, .eta = {1e-6}, .dt = Schedule{1e-3}};
  EXPECT_NEAR(after(game, 1)->cloud(1, 0).coordinates[0] - 1, 1e-9, 1e-15);
}

TEST_P(EveryDevice, BlowUpNamesStepAndParticleAndKeepsTheCloud) {
  Experiment game = quadratic_game(40, -1000, 0, 1);
  game.dynamics.dt->value = 1;
  const auto engine = start(game);
  const std::string message =
      scratch::message_of<NumericalError>([&] { simulation::advance_all(*engine, 1000); });
  // Each step multiplies x by 1001, and 1e100 counts as blown up.
  EXPECT_THAT(message, testing::AllOf(HasSubstr("at step 33 "), HasSubstr("x particle")));
  EXPECT_EQ(engine->cloud(0, 0), after(game, 33)->cloud(0, 0));
}

TEST(Steps, LengthIsRoundedAsPeopleMeanIt) {
  Experiment game = games::experiment("x*y");
  for (const auto& [time, dt, steps] : {std::tuple{0.3, 0.1, 3}, {0.07, 0.01, 7}, {1, 0.3, 4}}) {
    game.dynamics.time = time;
    game.dynamics.dt->value = dt;
    EXPECT_EQ(summarise_plan(game).steps, steps);
  }
}

TEST(Steps, UnstableStepIsRefusedWithOneThatWorks) {
  for (Experiment game : {games::experiment("50*cos(x) + sin(x)*sin(y)", games::torus()),
                          quadratic_game(100, 50, 1, 1)}) {
    game.dynamics.dt->value = 0.05;
    EXPECT_THAT(scratch::message_of([&] { summarise_plan(game); }), HasSubstr("Use dt = 0.0005"));
    game.dynamics.allow_unstable = true;
    EXPECT_EQ(summarise_plan(game).dt, 0.05);
    game.dynamics = {.eta = {1000}};
    EXPECT_LT(summarise_plan(game).dt * 1000, 0.05);
  }
}

TEST(Limits, OversizedRunIsRefusedBeforeAllocating) {
  Experiment game = games::experiment("x*y", games::space(), 1'000'000'000'000);
  EXPECT_THAT(scratch::message_of([&] { Simulation{game}; }), HasSubstr("limits are 2000000000"));
  game.x.n = 2'000'000'000;
  game.dynamics.replicas = 60000;
  EXPECT_THAT(scratch::message_of([&] { Simulation{game}; }), HasSubstr("memory limit"));
}

}  // namespace
}  // namespace saddlefield::engine
