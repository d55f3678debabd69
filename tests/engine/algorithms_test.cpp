// Without noise, each algorithm must follow its definition, written here with the double evaluator.

#include "engine/every_device.hpp"

namespace saddlefield::engine {
namespace {

using Pair = std::array<Cloud, 2>;

class Definition {
 public:
  Definition(const Experiment& experiment, Pair clouds)
      : game_(experiment), dynamics_(experiment.dynamics), now_(std::move(clouds)) {}

  Pair after(int steps) {
    for (int step = 0; step < steps; ++step) take_step(step);
    return now_;
  }

 private:
  /// One player's move along the gradient at `probe`, against `opponents`.
  [[nodiscard]] Cloud moved(int side, const Cloud& probe, const Cloud& opponents,
                            double share = 1) const {
    const double time = share * dynamics_.dt->value * (side == 0 ? -1 : dynamics_.eta.value);
    const std::vector<double> gradient =
        game_.potential_gradient(static_cast<Side>(side), probe.coordinates, opponents);
    const std::vector<double> potential =
        game_.potential(static_cast<Side>(side), probe.coordinates, opponents);
    Cloud cloud = now_[side];
    for (std::size_t i = 0; i < gradient.size(); ++i) cloud.coordinates[i] += time * gradient[i];
    for (std::size_t i = 0; i < cloud.weights.size(); ++i)
      cloud.weights[i] *= std::exp(dynamics_.weight_rate * time * potential[i]);
    const double total = std::accumulate(cloud.weights.begin(), cloud.weights.end(), 0.0);
    for (double& weight : cloud.weights) weight /= total;
    return cloud;
  }

  [[nodiscard]] Pair both_moved(const Pair& probe) const {
    return {moved(0, probe[0], probe[1]), moved(1, probe[1], probe[0])};
  }

  void remember(int step) {
    const double share = 1 - std::pow(step / (step + 1.0), dynamics_.average_power + 1);
    for (const int side : {0, 1}) {
      Cloud& past = past_[side];
      for (double& weight : past.weights) weight *= 1 - share;
      past.coordinates.insert(past.coordinates.end(), now_[side].coordinates.begin(),
                              now_[side].coordinates.end());
      past.weights.resize(past.size(), share / static_cast<double>(now_[side].size()));
    }
  }

  void take_step(int step) {
    if (dynamics_.algorithm == Algorithm::kAlternating) {
      now_[0] = moved(0, now_[0], now_[1]);
      for (std::size_t k = 0; k < dynamics_.inner_steps; ++k)
        now_[1] = moved(1, now_[1], now_[0], 1 / static_cast<double>(dynamics_.inner_steps));
    } else if (dynamics_.algorithm == Algorithm::kAveraged) {
      remember(step);
      now_ = {moved(0, now_[0], past_[1]), moved(1, now_[1], past_[0])};
    } else {
      now_ = both_moved(takes_trial_steps(dynamics_.algorithm) ? both_moved(now_) : now_);
    }
  }

  formula::Game game_;
  Dynamics dynamics_;
  Pair now_;
  Pair past_;
};

Experiment noiseless(Algorithm algorithm, Method method) {
  Experiment game = bump_game(37, 20, method);
  game.x.init = games::normal(1, 3, 0.4);
  game.y.init = games::normal(1, 2.5, 0.4);
  game.dynamics = {.beta = {HUGE_VAL},
                   .eta = {2},
                   .dt = Schedule{0.05},
                   .algorithm = algorithm,
                   .average_power = 1.5,
                   .weight_rate = 3};
  game.compute = {.method = method, .precision = Precision::kDouble, .tolerance = 1e-11};
  return game;
}

void expect_definition(const Experiment& game, Engine& engine) {
  const Pair expected = Definition(game, {engine.cloud(0, 0), engine.cloud(1, 0)}).after(8);
  simulation::advance_all(engine, 8);
  for (const int side : {0, 1}) {
    EXPECT_LT(largest_gap(engine.cloud(side, 0).coordinates, expected[side].coordinates), 1e-10);
    EXPECT_LT(largest_gap(engine.cloud(side, 0).weights, expected[side].weights), 1e-10);
  }
}

TEST_P(EveryDevice, AlgorithmsFollowTheirDefinitions) {
  for (const Algorithm algorithm :
       {Algorithm::kLangevin, Algorithm::kAlternating, Algorithm::kExtragradient,
        Algorithm::kWeighted, Algorithm::kMirrorProx}) {
    for (const Method method : {Method::kPairwise, Method::kSpectral}) {
      SCOPED_TRACE(testing::Message()
                   << static_cast<int>(algorithm) << " by " << static_cast<int>(method));
      Experiment game = noiseless(algorithm, method);
      if (algorithm == Algorithm::kAlternating) game.dynamics.inner_steps = 3;
      expect_definition(game, *start(game));
    }
  }
}

TEST_P(EveryDevice, AveragedMomentsAreExactAndSurviveSaving) {
  const Experiment game = noiseless(Algorithm::kAveraged, Method::kSpectral);
  const auto whole = start(game);
  expect_definition(game, *whole);
  const SimulationState state = after(game, 3)->save();
  const auto resumed = start(game, {.state = &state});
  simulation::advance_all(*resumed, 5);
  EXPECT_TRUE(resumed->save() == whole->save());
}

TEST_P(EveryDevice, SampledPastAgreesWithExactAverage) {
  Experiment game = quadratic_game(many() / 16, 0, 1, 0);
  game.x.init = games::point({1});
  game.y.init = games::point({0});
  game.dynamics = {.beta = {HUGE_VAL}, .dt = Schedule{0.1}, .algorithm = Algorithm::kAveraged};
  const double exact = mean_of(after(game, 15)->cloud(0, 0));
  game.compute.method = Method::kPairwise;
  // The past of y spreads by under 0.4, and acts on x for a time of 1.5.
  EXPECT_NEAR(mean_of(after(game, 15)->cloud(0, 0)), exact, sampling_bound(0.4 * 1.5, game.y.n));
  game.compute.method = Method::kSeparable;
  game.dynamics.algorithm = Algorithm::kLangevin;
  EXPECT_GT(exact - mean_of(after(game, 15)->cloud(0, 0)), 0.3);
}

TEST_P(EveryDevice, SchedulesSetEachStep) {
  Experiment game = quadratic_game(many(), 0, 0, 1);
  game.x.init = game.y.init = games::point({1});
  game.dynamics = {
      .beta = {1, "1 + 4*t"}, .eta = {2, "2/(1 + t)"}, .dt = Schedule{0.1, "0.1 + t/10"}};
  double time = 0;
  double variance_of_x = 0;
  double mean_of_y = 1;
  for (int step = 0; step < 8; ++step) {
    const double dt = 0.1 + time / 10;
    variance_of_x += 2 * dt / (1 + 4 * time);
    mean_of_y *= 1 - 2 / (1 + time) * dt;
    time += dt;
  }
  const auto engine = after(game, 8);
  EXPECT_NEAR(engine->runners()[0].time, time, 1e-14);
  EXPECT_NEAR(variance_of(engine->cloud(0, 0)), variance_of_x,
              sampling_bound(variance_of_x * std::sqrt(2), many()));
  EXPECT_NEAR(mean_of(engine->cloud(1, 0)), mean_of_y, sampling_bound(0.6, many()));
}

TEST_P(EveryDevice, EachCoupledCopyHasTheOrdinaryLaw) {
  constexpr int kSteps = 12;
  std::array copies{quadratic_game(many(), 1, 0, 1), quadratic_game(many(), 1, 0, 1)};
  for (const int copy : {0, 1}) {
    copies[copy].x.init = copies[copy].y.init = games::point({static_cast<double>(copy)});
    copies[copy].dynamics = {.beta = {1}, .dt = Schedule{0.1}};
  }
  const double decay = std::pow(0.9, kSteps);
  const double variance = 0.2 * (1 - decay * decay) / (1 - 0.81);
  using Kind = kernels::Coupling;
  for (const Kind kind : {Kind::kSynchronous, Kind::kMixed, Kind::kMaximal}) {
    const auto engine = start(copies, {.coupling = CouplingRule{kind, 1}});
    simulation::advance_all(*engine, kSteps);
    for (const int copy : {0, 1}) {
      const Cloud cloud = engine->cloud(copy, copy);
      EXPECT_NEAR(mean_of(cloud), copy * decay, sampling_bound(1, many()));
      EXPECT_NEAR(variance_of(cloud), variance, sampling_bound(variance * std::sqrt(2), many()));
    }
    Cloud gaps = engine->cloud(0, 1);
    std::ranges::transform(gaps.coordinates, engine->cloud(0, 0).coordinates,
                           gaps.coordinates.begin(), std::minus{});
    const double distance = mean_of(gaps, [](double gap) { return std::abs(gap); });
    // These two never let a pair cross, so their mean distance is the W1 distance of the laws.
    if (kind != Kind::kMixed) {
      EXPECT_NEAR(distance, decay, kind == Kind::kMaximal ? sampling_bound(1, many()) : 1e-11);
    }
    EXPECT_EQ(mean_of(gaps, [](double gap) { return gap == 0 ? 1 : 0; }) > 0.5,
              kind == Kind::kMaximal);
  }
}

}  // namespace
}  // namespace saddlefield::engine
