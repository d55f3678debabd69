#include "analysis/diagnostics/verdict.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <random>

#include "saddlefield/error.hpp"
#include "support/games.hpp"

namespace saddlefield::diagnostics {
namespace {

using Kind = Verdict::Kind;
using Curve = std::function<double(double)>;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr double kStep = 0.01;
constexpr double kFloor = 0.01;

/// Players of unit spread and curvature; 10,000 particles each, or a flow.
Setting plain_setting(bool flow = false, double relaxation_time = 1) {
  const Setting::Player player{games::space(), flow ? 0U : 10'000U, 1, 1, relaxation_time};
  return {.x = player, .y = player};
}

io::Table made_rows(double duration, double spacing, const Curve& mean, const Curve& w1,
                    double floor = kFloor) {
  io::Table rows{{"step", "time", "mean_x", "var_x", "mean_y", "var_y", "w1_x", "w1_x_floor",
                  "w1_y", "w1_y_floor"},
                 {}};
  for (int row = 0; row * spacing <= duration; ++row) {
    const double t = row * spacing;
    rows.cells.insert(rows.cells.end(),
                      {t / kStep, t, mean(t), 1, 0, 1, w1(t), floor, w1(t), floor});
  }
  return rows;
}

Curve constant(double value) {
  return [=](double /*t*/) { return value; };
}

Curve wave(double amplitude, double period, double decay = 0) {
  return [=](double t) {
    return amplitude * std::exp(-decay * t) * std::sin(2 * std::numbers::pi * t / period + 1);
  };
}

HalfStep rerun_of(const Curve& mean) {
  return [=](const Rerun& rerun) {
    return made_rows(rerun.time, rerun.row_spacing, mean, constant(1));
  };
}

io::Table no_rerun(const Rerun& /*rerun*/) {
  ADD_FAILURE() << "a rerun was asked for";
  return {};
}

TEST(Verdict, ASamplingFloorIsConvergence) {
  const Curve w1 = [](double t) { return std::hypot(3 * std::exp(-0.7 * t), 1.3 * kFloor); };
  const Verdict verdict = judge(made_rows(30, 0.1, constant(0), w1), plain_setting(), no_rerun);
  EXPECT_EQ(verdict.kind, Kind::kConverged);
  EXPECT_NEAR(verdict.rate.value(), 0.7, 0.02);
}

TEST(Verdict, AFlowConvergesAtItsFittedRateThroughSwings) {
  const Curve w1 = [](double t) { return std::exp(-0.1 * t) * (1.5 + std::sin(2 * t)); };
  const Verdict verdict =
      judge(made_rows(80, 0.1, wave(1, 6, 0.1), w1, 0), plain_setting(true), no_rerun);
  EXPECT_EQ(verdict.kind, Kind::kConverged);
  EXPECT_NEAR(verdict.rate.value(), 0.1, 0.003);
}

TEST(Verdict, AShallowFallOrAShortRunIsUndecided) {
  const Curve w1 = [](double t) { return std::exp(-0.1 * t); };
  for (const double duration : {0.2, 10.0}) {
    EXPECT_EQ(
        judge(made_rows(duration, duration / 50, constant(0), w1), plain_setting(), no_rerun).kind,
        Kind::kUndecided);
  }
}

TEST(Verdict, ADecayedMeanIsNotConvergence) {
  for (const bool flow : {false, true}) {
    const Verdict verdict =
        judge(made_rows(100, 0.1, wave(1, 4, 0.3), constant(0.3), flow ? 0 : kFloor),
              plain_setting(flow, 1e9), no_rerun);
    EXPECT_EQ(verdict.kind, Kind::kMetastable);
    EXPECT_THAT(verdict.evidence, Contains(HasSubstr("1e+09")));
  }
}

TEST(Verdict, ASlowFallNearTheFloorIsNotMetastability) {
  // From 3.9 floors to 3.4 between the last two quarters, which is within the noise.
  const Curve w1 = [](double t) { return 5.5 * kFloor * std::exp(-t / 180); };
  const Verdict verdict =
      judge(made_rows(100, 0.1, constant(0), w1), plain_setting(false, 1e6), no_rerun);
  EXPECT_EQ(verdict.kind, Kind::kUndecided);
  EXPECT_THAT(verdict.evidence, Contains(HasSubstr("more particles")));
  const io::Table level = made_rows(100, 0.1, constant(0), constant(w1(90)));
  EXPECT_EQ(judge(level, plain_setting(false, 1e6), no_rerun).kind, Kind::kMetastable);
}

TEST(Verdict, TheStepsOwnBiasIsNotMetastability) {
  const Verdict verdict =
      judge(made_rows(30, 0.1, constant(0), constant(2e-3), 1e-4), plain_setting(), no_rerun);
  EXPECT_EQ(verdict.kind, Kind::kConverged);
  EXPECT_THAT(verdict.evidence, Contains(HasSubstr("biases")));
}

TEST(Verdict, FindsNoPeriodInRingingNoise) {
  for (int seed = 0; seed < 50; ++seed) {
    // A lightly damped mode, driven to the size of the sampling error.
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal(0, kFloor * std::sqrt(2 * 0.002));
    std::complex<double> mode;
    const Curve mean = [&](double /*t*/) {
      mode = mode * std::polar(std::exp(-0.002), 0.2) + normal(random);
      return 1.5 * mode.real();
    };
    EXPECT_EQ(judge(made_rows(200, 0.2, mean, constant(kFloor)), plain_setting(), no_rerun).kind,
              Kind::kConverged);
  }
}

TEST(Verdict, MeasuresACycleBetweenItsRows) {
  const Curve mean = wave(0.8, 7.477);
  const Verdict verdict =
      judge(made_rows(100, 0.4, mean, constant(1), 0), plain_setting(true), rerun_of(mean));
  EXPECT_EQ(verdict.kind, Kind::kCycling);
  EXPECT_EQ(verdict.signal, "mean_x");
  EXPECT_NEAR(verdict.period.value(), 7.477, 1e-5);
  EXPECT_NEAR(verdict.amplitude.value(), 0.8, 1e-5);
  EXPECT_EQ(to_value(verdict)["period"].real(), verdict.period);
  EXPECT_THAT(headline(verdict), HasSubstr("cycling, with period 7.477"));
}

TEST(Verdict, RowsTooFarApartStillGiveTheTruePeriod) {
  const Curve mean = wave(0.8, 7.477);
  for (const double spacing : {2.5, 5.0, 7.0, 10.0}) {
    const Verdict verdict =
        judge(made_rows(600, spacing, mean, constant(1)), plain_setting(), rerun_of(mean));
    ASSERT_EQ(verdict.kind, Kind::kCycling) << spacing;
    EXPECT_NEAR(verdict.period.value(), 7.477, 0.01) << spacing;
  }
}

TEST(Verdict, ACycleMustSurviveHalfTheStep) {
  const io::Table rows = made_rows(100, 0.1, wave(0.8, 6), constant(1));
  // Euler's step of 0.01 swelled this swing at the rate (2 pi / 6)^2 0.01 / 2, against the game's
  // own damping. Half that step with a trial adds half as much damping again.
  const HalfStep shrinking = [](const Rerun& request) {
    EXPECT_TRUE(request.damped);
    return rerun_of([](double t) { return wave(0.8, 6)(t) * std::exp(-0.0082 * t); })(request);
  };
  const Verdict spiral = judge(rows, plain_setting(), shrinking);
  EXPECT_EQ(spiral.kind, Kind::kUndecided);
  EXPECT_THAT(spiral.evidence, Contains(HasSubstr("smaller dt")));
  EXPECT_EQ(judge(rows, plain_setting(), rerun_of(wave(0.79, 6))).kind, Kind::kCycling);
  EXPECT_EQ(judge(rows, plain_setting(), {}).kind, Kind::kUndecided);
  const HalfStep failing = [](const Rerun&) -> io::Table { throw NumericalError("blew up"); };
  EXPECT_THAT(judge(rows, plain_setting(), failing).evidence, Contains(HasSubstr("blew up")));
}

TEST(Verdict, SpiralsAreNotCycles) {
  for (const double decay : {-0.005, 0.005}) {
    EXPECT_EQ(
        judge(made_rows(100, 0.1, wave(1, 6, decay), constant(1)), plain_setting(), no_rerun).kind,
        Kind::kUndecided);
  }
}

TEST(HalfStep, GoesOnFromTheFinalCloudsWithFrozenSchedules) {
  Experiment experiment = games::experiment("x*y");
  experiment.dynamics.beta = {1, "1 + t"};
  experiment.dynamics.dt = Schedule{0.02, ""};
  experiment.dynamics.steps = 500;
  experiment.dynamics.replicas = 4;
  const Cloud x{1, {0, 1, 2, 3}, {}};
  const Cloud y{1, {5}, {}};
  const Experiment half = half_step_experiment(
      experiment, {.time = 30, .row_spacing = 0.255, .particles = 2}, 0.02, 10, x, y);
  EXPECT_EQ(half.dynamics.dt.value().value, 0.01);
  EXPECT_EQ(half.dynamics.beta.value, 11);
  EXPECT_EQ(half.dynamics.beta.formula, "");
  EXPECT_EQ(half.dynamics.time, 30);
  EXPECT_FALSE(half.dynamics.steps);
  EXPECT_EQ(half.dynamics.replicas, 1);
  EXPECT_EQ(half.output.every, 25);
  EXPECT_EQ(half.x.n, 2);
  EXPECT_EQ(half.y.init.particles, y);
}

}  // namespace
}  // namespace saddlefield::diagnostics
