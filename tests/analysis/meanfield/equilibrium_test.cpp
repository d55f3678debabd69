#include "saddlefield/equilibrium.hpp"

#include <fmt/format.h>

#include <random>

#include "io/field.hpp"
#include "support/games.hpp"
#include "support/scratch.hpp"

namespace saddlefield {
namespace {

using testing::HasSubstr;

Experiment game_at(const std::string& payoff, const Domain& domain, double beta) {
  Experiment game = games::experiment(payoff, domain);
  game.dynamics.beta.value = beta;
  return game;
}

double observed(Experiment game, const std::string& formula) {
  game.observe = {{"wanted", formula}};
  return solve_equilibrium(game, {.eigenvalues = 0}).observables.at(0).value;
}

/// The mean of exp(-c u) on [-1, 1] is minus this.
double langevin_function(double c) { return 1 / std::tanh(c) - 1 / c; }

// reference.json holds 30-digit solves. Its payoffs are sums of a cos(k x + l y + phase).
TEST(Equilibrium, MatchesTheReferenceOnTheTorus) {
  const auto path = SADDLEFIELD_SOURCE_DIR "/tests/analysis/meanfield/reference.json";
  const io::Value cases = io::parse_json(read_file(path), {});
  for (const io::Value& known : cases.items()) {
    const std::vector<double> terms = io::Field(known["terms"]).array().values;
    Experiment game = game_at("0", games::torus(), known["beta"].real());
    for (std::size_t k = 0; k < terms.size(); k += 4) {
      game.payoff += fmt::format(" + {}*cos({}*x + {}*y + {})", terms[k], terms[k + 1],
                                 terms[k + 2], terms[k + 3]);
    }
    game.observe = {{"a", "cos(x)"}, {"b", "sin(2*y)"}};
    for (const io::Value& mode : known["leading_eigenvalue"].items()) {
      game.dynamics.eta.value = mode["eta"].real();
      const Equilibrium found = solve_equilibrium(game);
      SCOPED_TRACE(fmt::format("{}, eta = {}", known["name"].text(), found.eta));
      EXPECT_NEAR(found.value, known["value"].real(), 1e-8);
      EXPECT_NEAR(found.expected_payoff, known["expected_payoff"].real(), 1e-8);
      EXPECT_NEAR(found.observables[0].value, known["p_moments"]["cos1"].real(), 1e-8);
      EXPECT_NEAR(found.observables[1].value, known["q_moments"]["sin2"].real(), 1e-8);
      EXPECT_NEAR(found.spectrum.eigenvalues.at(0).real(), mode["re"].real(), 1e-8);
      EXPECT_NEAR(found.spectrum.eigenvalues.at(0).imag(), mode["im"].real(), 1e-8);
    }
  }
}

TEST(Equilibrium, TheDoubleWellHasItsComputedEigenvalues) {
  const std::string payoff = "1.5*x*y + x^4/12 - x^2/2 - y^4/12 + y^2/2";
  for (const auto& [beta, mode] : {std::pair{8.0, std::complex(-0.018394, 0.019090)},
                                   {2.0, std::complex(-0.365283, 0.714332)}}) {
    const Spectrum found = solve_equilibrium(game_at(payoff, games::space(), beta)).spectrum;
    EXPECT_LT(std::abs(found.eigenvalues.at(0) - mode), 1e-6) << beta;
  }
}

TEST(Equilibrium, UncoupledPlayersHaveTheirGibbsLawsOnEveryDomain) {
  EXPECT_NEAR(observed(game_at("x - y", games::box(-1, 1), 1000), "x"), -0.999, 1e-9);
  EXPECT_NEAR(observed(game_at("abs(x - 3) - y^2", games::space(), 5), "(x - 3)^2"), 0.08, 1e-8);
  EXPECT_NEAR(observed(game_at("x[0] + y[2]", games::sphere(3), 4), "y[2]"), langevin_function(4),
              1e-7);
  EXPECT_NEAR(observed(game_at("cos(x[1]) + sin(y[0])", games::torus(2), 3), "cos(x[1])"),
              -std::cyl_bessel_i(1, 3.0) / std::cyl_bessel_i(0, 3.0), 1e-7);
}

TEST(Equilibrium, AQuadraticGameIsGaussianInAnyDimension) {
  const Equilibrium found = solve_equilibrium(
      game_at("sqnorm(x) + dot(x, y) - sqnorm(y)/2 + 3*x[0]", games::space(5), 4));
  ASSERT_EQ(found.method, "gaussian");
  // The saddle point solves 2 x + y + 3 = 0 and x = y.
  EXPECT_NEAR(found.x.gaussian.value().mean[0], -1, 1e-12);
  EXPECT_NEAR(found.x.gaussian.value().covariance[0], 1.0 / 8, 1e-12);
  EXPECT_NEAR(found.y.gaussian.value().covariance[6], 1.0 / 4, 1e-12);
  EXPECT_NEAR(found.spectrum.eigenvalues.at(0).real(), -1.5, 1e-12);
}

// The sums here share nothing with the solver but its nodes.
TEST(Equilibrium, EachLawOfARandomGameIsTheGibbsResponseToTheOther) {
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (const double beta : {1.0, 30.0, 1000.0}) {
    const double a = unit(random), b = unit(random), c = unit(random);
    const auto payoff = [&](double x, double y) {
      return std::exp(a * std::cos(x - y)) + b * std::sin(2 * x + y) + c * std::cos(x);
    };
    const Equilibrium found = solve_equilibrium(
        game_at(fmt::format("exp({}*cos(x - y)) + {}*sin(2*x + y) + {}*cos(x)", a, b, c),
                games::torus(), beta),
        {.eigenvalues = 0});
    const GridDensity &p = found.x.grid.value(), &q = found.y.grid.value();
    std::vector<double> levels;
    for (std::size_t i = 0; i < p.density.values.size(); ++i) {
      if (p.density.values[i] < 1e-6) continue;
      double& level = levels.emplace_back(std::log(p.density.values[i]));
      for (std::size_t j = 0; j < q.density.values.size(); ++j) {
        level += beta * payoff(p.points.values[i], q.points.values[j]) * q.density.values[j] *
                 q.volumes.values[j];
      }
    }
    EXPECT_LT(std::ranges::max(levels) - std::ranges::min(levels), 1e-7) << beta;
  }
}

TEST(Equilibrium, SaysWhenThereIsNoneOrNoGrid) {
  for (const char* payoff : {"x*y", "cos(x - y) - y^2", "x^3 - y^4"}) {
    EXPECT_THROW(solve_equilibrium(game_at(payoff, games::space(), 2)), NoEquilibrium) << payoff;
  }
  EXPECT_THAT(scratch::message_of(
                  [] { solve_equilibrium(game_at("sum(cos(x - y))", games::torus(3), 2)); }),
              HasSubstr("at most 2"));
  EXPECT_THROW(solve_equilibrium(game_at("cos(x - y)", games::torus(), INFINITY)), InputError);
}

}  // namespace
}  // namespace saddlefield
