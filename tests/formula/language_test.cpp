#include <gmock/gmock.h>

#include "formula/game.hpp"
#include "formula/scalar.hpp"
#include "saddlefield/error.hpp"
#include "support/games.hpp"

namespace saddlefield::formula {
namespace {

using testing::AllOf;
using testing::HasSubstr;

double value_of(const std::string& payoff) {
  Experiment experiment = games::experiment(payoff, games::space(2));
  experiment.params = {
      {"P", {{2, 2}, {1, 2, 3, 4}}}, {"c", {{3}, {5, 6, 7}}}, {"n", games::number(3)}};
  experiment.define = {{"V(u)", "u^2 + n"}, {"r2", "sqnorm(x - y)"}, {"W(u, x)", "V(u) - x"}};
  return Game(experiment).values(std::vector{1.0, 2.0}, std::vector{3.0, 5.0})[0];
}

std::string complaint(const Experiment& experiment) {
  try {
    const Game game(experiment);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string complaint(const std::string& payoff) {
  return complaint(games::experiment(payoff, games::space(2)));
}

TEST(Language, ReadsLikeNumPy) {
  const std::vector<std::pair<std::string, double>> cases{
      {"1/2", 0.5},
      {"-x[1]^2", -4},
      {"2**3**2", 512},
      {"2^-1", 0.5},
      {"8/4/2 - 1 - 1", -1},
      {"x @ P @ y", 71},
      {"x @ P.T @ y", 70},
      {"dot(x, y) + P[1, 0] + P[0][1]", 18},
      {"sum(P[:, 1]*x)", 10},
      {"sum(P*x)", 16},
      {"mean(c[1:]) + c[-1] + len(c)", 16.5},
      {"norm([3, 4]) + prod(c)", 215},
      {"sum(c[k]*k for k in range(1, n))", 20},
      {"sum(P[i, j]*x[i]*y[j] for i in range(2) for j in range(2))", 71},
      {"sum(sum(j for j in range(i)) for i in range(4))", 4},
      {"sqnorm(sum(k*x for k in range(3)))", 45},
      {"sum(dot(row, x) for row in P) + sum(k for k in range(0))", 16},
      {"max(x) + min(y[0], 2, x[0]) + sum(max(x, 1.5))", 6.5},
      {"r2 + W(2, 1)", 19},
      {"x[0] \u2212 y[0] +\n  2\u00d7\u03c0/pi  # a comment\n", 0},
      {"1e-1 + .5 + 2.", 2.6}};
  for (const auto& [payoff, expected] : cases)
    EXPECT_DOUBLE_EQ(value_of(payoff), expected) << payoff;
}

TEST(Language, ErrorsNameTheKeyColumnAndRemedy) {
  EXPECT_THAT(complaint("2x"), AllOf(HasSubstr("payoff, column 2"), HasSubstr("2*x")));
  EXPECT_THAT(complaint("sin(x"), AllOf(HasSubstr("column 4"), HasSubstr("Add ')'")));
  EXPECT_THAT(complaint(" "), HasSubstr("empty"));
  EXPECT_THAT(complaint("1 + yy"), AllOf(HasSubstr("column 5"), HasSubstr("Did you mean 'y'")));
  EXPECT_THAT(complaint("x[2]"), AllOf(HasSubstr("column 3"), HasSubstr("from 0 to 1")));
  EXPECT_THAT(complaint("x*y"), AllOf(HasSubstr("vector of 2"), HasSubstr("sum")));
  EXPECT_THAT(complaint("1 +\n \u2212 $"), HasSubstr("line 2, column 4"));
  EXPECT_THAT(complaint("sum(x + [1, 2, 3])"), HasSubstr("same shape"));
  EXPECT_THAT(complaint("x[y[0]]"), HasSubstr("whole number"));
  EXPECT_THAT(complaint("np.sin(x)"), HasSubstr("not np.sin"));
  EXPECT_THAT(complaint("x(1 + y)"), HasSubstr("not a function"));
  EXPECT_THAT(complaint("0,5*x[0]"), HasSubstr("point"));
}

TEST(Language, RejectsCircularDefinitionsAndMixedObservables) {
  Experiment experiment = games::experiment("a*x");
  experiment.define = {{"a", "b + 1"}, {"b", "2*a"}};
  EXPECT_THAT(complaint(experiment), AllOf(HasSubstr("define.b, column 3"), HasSubstr("circular")));
  experiment.define = {{"a", "1"}};
  experiment.observe = {{"both", "x*y"}};
  EXPECT_THAT(complaint(experiment), AllOf(HasSubstr("observe.both"), HasSubstr("one player")));
}

TEST(Language, RefusesOversizedFormulasWithTheLimit) {
  EXPECT_THAT(complaint(std::string(100000, '(') + "1"), HasSubstr("limit of 200"));
  EXPECT_THAT(complaint(std::string(100000, '-') + "1"), HasSubstr("limit of 200"));
  EXPECT_THAT(complaint("sum(k for k in range(1e9))"), HasSubstr("limit of 2000000"));
  EXPECT_THAT(complaint("sum(i for i in range(2000) for j in range(2000))"), HasSubstr("limit"));
  Experiment doubling = games::experiment("f60(x)");
  doubling.define["f0(u)"] = "u";
  for (int k = 1; k <= 60; ++k) {
    const std::string inner = "f" + std::to_string(k - 1) + "(u)";
    doubling.define["f" + std::to_string(k) + "(u)"] = inner + "*" + inner;
  }
  EXPECT_THAT(complaint(doubling), HasSubstr("limit"));
}

TEST(Language, RequiresPeriodicPayoffsOnATorus) {
  EXPECT_THAT(complaint(games::experiment("x*y", games::torus())), HasSubstr("not periodic in x"));
  EXPECT_THAT(complaint(games::experiment("cos(x[0]) + sin(y[1]/2)", games::torus(2))),
              HasSubstr("not periodic in y[1]"));
  EXPECT_THAT(complaint(games::experiment("exp(-1e6*sqnorm(x - y))", games::torus(3))),
              HasSubstr("not periodic"));
  EXPECT_EQ(complaint(games::experiment("abs(sin(pi*(x - y)))", games::torus(1, 1))), "accepted");
  EXPECT_EQ(complaint(games::experiment("sin(x)^2 + cos(x)^2", games::torus())), "accepted");
}

TEST(Language, EvaluatesConstantsAndSchedules) {
  EXPECT_DOUBLE_EQ(constant_value("2*pi*a", "period", {{"a", games::number(0.5)}}),
                   std::numbers::pi);
  EXPECT_THROW(constant_value("log(-1)", "beta"), InputError);
  EXPECT_DOUBLE_EQ(TimeFormula("1 + t^2", "beta")(3), 10);
  EXPECT_TRUE(TimeFormula("sqrt(4)", "beta").is_constant());
}

}  // namespace
}  // namespace saddlefield::formula
