// Each test is a place where docs/theory.md departs from An & Lu's printed statement.

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "analysis/theory/support.hpp"
#include "saddlefield/certificate.hpp"

namespace saddlefield::testing_theory {
namespace {

TEST(Counterexample, TheProjectionAssumptionForcesNoDecayForSingularQ) {
  const QuadraticGame game(square({1, 0, 0, 0}), {{2, 1}, {1, 0}}, number(1));
  EXPECT_TRUE(game.structure().small_eta.projection);
  EXPECT_FALSE(game.structure().small_eta.hold());
  EXPECT_EQ(game.rates(0.01).mu, 0);
}

TEST(Counterexample, ARectangularGameHasAPositiveLambdaLForOneRegime) {
  const QuadraticGame game(number(1), {{2, 1}, {3, 4}}, number(1));
  EXPECT_TRUE(game.structure().small_eta.hold());
  EXPECT_NEAR(game.structure().small_eta.lambda_l, 25, 1e-13);
  EXPECT_FALSE(game.structure().large_eta.macroscopic);
}

TEST(Counterexample, TheTermSaidToVanishIsMinusOneHalf) {
  // For Q = P = 1 on Pi_Q, M's only entry is M[1][0], which G = I - (M + M') shows. With
  // phi = (1, 1), <M diag(Q, 0) phi, phi> is that entry.
  const Array g = QuadraticGame(number(1), number(1), number(0))
                      .lyapunov_matrix(1, {.kind = LyapunovKind::kPiQ, .eps = 1});
  EXPECT_DOUBLE_EQ(-g.values[2], -0.5);
}

/// The proof's final rate for Q = P = 1, in the time s and over sqrt(eta), at its best eps.
double printed_rate(double r, double eta) {
  const double root = std::sqrt(eta);
  double best = -INFINITY;
  for (double eps = 1e-5; eps < 1; eps *= 1.001) {
    // lambda_Q = lambda_L = 1, C_R = r, and Lambda_Q = 1/2; C_M = 0.
    const double upper = 1 / root;
    const double lower = eps / 2;
    const double cross = eps * (0.5 / (2 * root) + r * root / 2 + 1);
    const double least = (upper + lower - std::hypot(upper - lower, cross)) / 2;
    best = std::max(best, (least - (1 + eps) * r * root) / (1 + eps));
  }
  return best / root;
}

TEST(Counterexample, ThePrintedRateIsTooLargeOrNegative) {
  const double eta = 1e-4;
  const auto true_rate = [&](double r) {
    const QuadraticRates rates = QuadraticGame(number(1), number(1), number(r)).rates(eta);
    EXPECT_NEAR(rates.lyapunov->rate / rates.mu, 1, 1e-6);
    return rates.mu / eta;
  };
  EXPECT_NEAR(true_rate(0), 1.00, 0.005);
  EXPECT_NEAR(true_rate(5), 6.00, 0.005);
  EXPECT_NEAR(printed_rate(0, eta), 3.23, 0.005);
  EXPECT_NEAR(printed_rate(5, eta), -1.77, 0.005);
}

TEST(Counterexample, EveryProjectorCanFailWhileMuIsPositive) {
  const QuadraticGame game(square({1, 0, 0, 0}), square({1, 2, -1, 1.5}), number(0));
  for (const auto kind : {LyapunovKind::kPiQ, LyapunovKind::kPiR, LyapunovKind::kPi0}) {
    EXPECT_LT(game.lyapunov(1, kind)->rate, 1e-9);
  }
  const QuadraticRates rates = game.rates(1.0);
  EXPECT_NEAR(rates.mu, 0.153, 5e-4);
  EXPECT_EQ(rates.lyapunov->kind, LyapunovKind::kEquation);
  EXPECT_NEAR(rates.lyapunov->rate, 0.9 * rates.mu, 1e-12);
}

TEST(Counterexample, EtaOneCanBeALocalMinimumInTheRescaledClock) {
  const QuadraticGame game(number(1), number(10), number(1));
  const auto rescaled = [&](double eta) { return game.rates(eta).mu / std::sqrt(eta); };
  EXPECT_LT(rescaled(1), std::min(rescaled(0.9), rescaled(1.1)));
  // The eigenvalues meet where (eta - 1)^2 = 400 eta.
  const double peak = 201 + std::sqrt(201 * 201 - 1);
  EXPECT_NEAR(game.best_eta(game.rates(std::vector{1.0, 1e4}), true).eta / peak, 1, 1e-8);
  EXPECT_NEAR(game.best_eta(game.rates(std::vector{1e-4, 1.0}), true).eta * peak, 1, 1e-8);
  EXPECT_TRUE(game.best_eta(game.rates(std::vector{0.1, 10.0}), false).at_edge);
}

TEST(Counterexample, OrbitsNeedShareNoPeriod) {
  const QuadraticGame game(number(0), square({1, 0, 0, std::numbers::sqrt2}), number(0));
  const auto path = game.evolve({{1, 1}, {0, 0}}, {}, 2 * std::numbers::pi, 100);
  for (std::size_t turns = 1; turns < path.size(); ++turns) {
    EXPECT_NEAR(path[turns].mean_x[0], 1, 1e-11);
    EXPECT_LT(path[turns].mean_x[1], 1 - 1e-4);
  }
}

TEST(Counterexample, AveragingMustGroupEqualSingularValues) {
  // Vector by vector, (u'Qu + w'Rw) / 2 would be 0.01.
  const Array ones = square({0.01, 0.01, 0.01, 0.01});
  const QuadraticRates rates = QuadraticGame(ones, number(1), ones).rates(1.0);
  EXPECT_EQ(rates.mu, 0);
  EXPECT_NEAR(rates.averaged_rate, 0, 1e-17);
}

TEST(Counterexample, GroupedAveragingErrsByTheCubeOfTheDamping) {
  std::mt19937_64 engine(5);
  for (const std::size_t m : {2, 4, 7}) {
    const Array q = random_gram(engine, 4, 4);
    const Array r = random_gram(engine, m, m);
    const auto error_at = [&](double alpha) {
      std::mt19937_64 same(6);
      const Array p = random_matrix(same, 4, m, 1 / alpha);
      const QuadraticRates rates = QuadraticGame(q, p, r).rates(2.0);
      return alpha * (rates.mu - rates.averaged_rate);
    };
    EXPECT_NEAR(error_at(2e-3) / error_at(1e-3), 8, 0.1) << m;
  }
}

TEST(Counterexample, TheLeastAveragedRateIsFarBelowTheMeanForRankOne) {
  std::mt19937_64 engine(7);
  const std::size_t n = 100;
  const Array q = random_gram(engine, n, 1);
  const Array r = random_gram(engine, n, 1);
  double trace = 0;
  for (std::size_t i = 0; i < n; ++i) trace += q.values[i * (n + 1)] + r.values[i * (n + 1)];
  const QuadraticGame game(q, random_matrix(engine, n, n), r);
  EXPECT_LT(2 * game.rates(std::vector{1.0}, false)[0].averaged_rate, 0.05 * trace / n);
}

TEST(Counterexample, ThePrintedContractionBeatsOrnsteinUhlenbeck) {
  const double kappa = 2, beta = 0.25;
  const double printed = (4 / beta) / (4 / kappa);
  EXPECT_GT(printed, kappa);
  const Certificate certificate = certify({{.kappa = kappa}, {.kappa = kappa}}, beta, 1);
  EXPECT_DOUBLE_EQ(certificate.sharp.bound->rate, kappa);
  EXPECT_DOUBLE_EQ(certificate.eberle->bound->rate, kappa / 2);
}

TEST(Counterexample, AShiftedEquilibriumBreaksThePrintedTheorem) {
  const double beta = 0.001, eta = 25, coupling = 19;
  // The printed hypotheses at R = 0, kappa = 1 and gamma = 1, under which the bound is at most 2.
  EXPECT_LE(coupling, 2 / (eta * beta) / 4);
  EXPECT_LE(coupling, 2 * eta / beta / 4);
  // The W1 distance between shifted copies of a law is the shift.
  const GaussianLaws laws = QuadraticGame(number(1), number(coupling), number(1))
                                .evolve({{1}, {0}}, {eta, beta}, 0.014, 1)
                                .back();
  EXPECT_GT(std::abs(laws.mean_y[0]), 4.06);
  EXPECT_FALSE(certify({{.kappa = 1}, {.kappa = 1}, coupling, coupling}, beta, eta).best().bound);
}

}  // namespace
}  // namespace saddlefield::testing_theory
