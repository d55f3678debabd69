#include <gmock/gmock.h>

#include "formula/game.hpp"
#include "formula/operations.hpp"
#include "formula/program.hpp"
#include "support/games.hpp"
#include "support/random_formula.hpp"

namespace saddlefield::formula {
namespace {

// A central difference of step h errs by h^2 f'''/6 + eps f/h: near 1e-10 for tame functions.
constexpr double kStep = 1e-5;
constexpr double kDifferenceError = 1e-7;

double slope_at(const Experiment& experiment, double x, double y) {
  return Game(experiment).gradients(Side::kX, std::vector{x}, std::vector{y})[0];
}

TEST(Gradient, EveryOperationMatchesFiniteDifferences) {
  const double u = 0.7;
  const double v = 1.3;
  for (const Operation& function : operations()) {
    if (function.op == Op::kRoundToFloat) continue;
    Graph graph;
    const Id x = graph.input(Op::kX, 0);
    const Id y = graph.input(Op::kY, 0);
    const std::array slopes{function.slope(graph, x, y), function.arity() == 2
                                                             ? function.second_slope(graph, x, y)
                                                             : Graph::kZero};
    std::array<double, 2> found{};
    Evaluator(graph, slopes, {})({&u, 0}, {&v, 0}, 1, found.data());
    const auto f = function.value;
    EXPECT_NEAR(found[0], (f(u + kStep, v) - f(u - kStep, v)) / (2 * kStep), kDifferenceError)
        << function.name;
    EXPECT_NEAR(found[1], (f(u, v + kStep) - f(u, v - kStep)) / (2 * kStep), kDifferenceError)
        << function.name;
  }
}

TEST(Gradient, RandomFormulasMatchFiniteDifferences) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string payoff = games::random_formula(random, 2, 2, 3);
    const Game game(games::experiment(payoff, games::space(2)));
    const std::vector x{0.3, -0.8};
    const std::vector y{0.5, 0.1};
    const auto along_x = [&](double h) { return game.values(std::vector{x[0], x[1] + h}, y)[0]; };
    const auto along_y = [&](double h) { return game.values(x, std::vector{y[0] + h, y[1]})[0]; };
    EXPECT_NEAR(game.gradients(Side::kX, x, y)[1], (along_x(kStep) - along_x(-kStep)) / (2 * kStep),
                kDifferenceError)
        << payoff;
    EXPECT_NEAR(game.gradients(Side::kY, x, y)[0], (along_y(kStep) - along_y(-kStep)) / (2 * kStep),
                kDifferenceError)
        << payoff;
  }
}

TEST(Gradient, IsZeroAtKinks) {
  for (const char* payoff : {"abs(x - y)", "relu(x - y)", "max(x - y, 0)",
                             "norm([x - y, 2*(x - y)])", "abs(x - y)^1.5", "abs(x - y)^0.3"}) {
    EXPECT_EQ(slope_at(games::experiment(payoff), 2, 2), 0) << payoff;
  }
}

TEST(Gradient, StaysFiniteWhereTheValueSaturates) {
  EXPECT_DOUBLE_EQ(slope_at(games::experiment("softplus(1000*x)*y"), 1, 1), 1000);
  EXPECT_EQ(slope_at(games::experiment("tanh(1000*x) + sigmoid(-1000*x)"), 1, 1), 0);
}

TEST(Gradient, AllowsANegativeBaseUnderAWholeParameter) {
  Experiment experiment = games::experiment("(x - y)^p");
  experiment.params["p"] = games::number(2);
  EXPECT_DOUBLE_EQ(slope_at(experiment, -1, 1), -4);
}

TEST(Gradient, RecoversAQuadraticForm) {
  const auto form = Game(games::experiment("x^2 + 3*x*y - 2*(y - 1)^2 + 5*x")).quadratic();
  ASSERT_TRUE(form.has_value());
  EXPECT_THAT((std::array{form->q[0], form->p[0], form->r[0], form->a[0], form->b[0], form->c}),
              testing::ElementsAre(2, 3, 4, 5, 4, -2));
  EXPECT_FALSE(Game(games::experiment("x^2*y")).quadratic().has_value());
}

}  // namespace
}  // namespace saddlefield::formula
