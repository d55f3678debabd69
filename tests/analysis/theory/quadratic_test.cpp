#include <gmock/gmock.h>
#include <omp.h>

#include <algorithm>
#include <numbers>

#include "analysis/theory/support.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::testing_theory {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

QuadraticGame game_of(const io::Value& game) {
  return {array_of(game["Q"]), array_of(game["P"]), array_of(game["R"])};
}

TEST(Quadratic, RatesMatchTheReference) {
  for (const io::Value& known : reference_cases("quadratic_games")) {
    const QuadraticGame game = game_of(known);
    for (const io::Value& row : known["results"].items()) {
      const double eta = row["eta"].real();
      SCOPED_TRACE(known["name"].text() + " at eta " + std::to_string(eta));
      const QuadraticRates rates = game.rates(eta);
      EXPECT_NEAR(rates.mu, row["mu"].real(), 1e-11 * rates.mu);
      EXPECT_NEAR(rates.lyapunov->rate, row["best_lyapunov_rate"].real(), 1e-9 * rates.mu);
      EXPECT_LE(rates.lyapunov->rate, rates.mu);
      for (const auto& [name, kind] : {std::pair{"Pi_Q", LyapunovKind::kPiQ},
                                       {"Pi_R", LyapunovKind::kPiR},
                                       {"Pi_0", LyapunovKind::kPi0}}) {
        EXPECT_NEAR(game.lyapunov(eta, kind)->rate, row[name]["rate"].real(), 1e-9 * rates.mu);
      }
    }
  }
}

TEST(Quadratic, GaussianLawsMatchTheReference) {
  const auto expect_near = [](const std::vector<double>& found, const io::Value& known) {
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-12), array_of(known).values));
  };
  for (const io::Value& known : reference_cases("gaussian_flows")) {
    const QuadraticGame game = game_of(known);
    QuadraticDynamics dynamics{known["eta"].real(), known["beta"].real()};
    const GaussianLaws start{array_of(known["mean_x0"]).values, array_of(known["mean_y0"]).values,
                             array_of(known["cov_x0"]), array_of(known["cov_y0"])};
    for (const io::Value& row : known["results"].items()) {
      const GaussianLaws laws = game.evolve(start, dynamics, row["t"].real() / 3, 3).back();
      expect_near(laws.mean_x, row["mean_x"]);
      expect_near(laws.mean_y, row["mean_y"]);
      expect_near(laws.cov_x.values, row["cov_x"]);
      expect_near(laws.cov_y.values, row["cov_y"]);
    }
    const io::Value& euler = known["euler"];
    EXPECT_NEAR(game.rates(dynamics.eta).max_step, euler["h_max"].real(), 1e-12);
    dynamics.dt = euler["h"].real();
    const StationaryCovariances limit = game.stationary(dynamics, 16);
    ASSERT_EQ(limit.x.has_value(), !euler["stationary_cov_x"].is_null());
    if (limit.x) expect_near(limit.x->values, euler["stationary_cov_x"]);
    expect_near(limit.y.value().values, euler["stationary_cov_y"]);
    expect_near(limit.means.value().values, euler["stationary_cov_of_empirical_means"]);
  }
}

TEST(Quadratic, DiscreteLawsFollowTheRecursion) {
  // With h = 0.7, x's factor 1 - 2h is negative and y's is 1.
  const double h = 0.7, eta = 0.5, beta = 3;
  double x = 1, y = -2, var_x = 0.3, var_y = 0.1;
  const auto path =
      QuadraticGame(number(2), number(0.4), number(0))
          .evolve({{x}, {y}, square({var_x}), square({var_y})}, {eta, beta, h}, 3 * h, 3);
  for (int step = 0; step < 9; ++step) {
    std::tie(x, y) = std::pair(x - h * (2 * x + 0.4 * y), y + eta * h * 0.4 * x);
    var_x = std::pow(1 - 2 * h, 2) * var_x + 2 * h / beta;
    var_y += 2 * eta * h / beta;
  }
  EXPECT_NEAR(path[3].mean_x[0], x, 1e-14);
  EXPECT_NEAR(path[3].mean_y[0], y, 1e-14);
  EXPECT_NEAR(path[3].cov_x.values[0], var_x, 1e-14);
  EXPECT_NEAR(path[3].cov_y.values[0], var_y, 1e-14);
}

TEST(Quadratic, ContinuousMeansSolveTheirLyapunovEquation) {
  const double q = 2, p = 3, r = 5, eta = 7, beta = 4;
  const std::vector<double> c = QuadraticGame(number(q), number(p), number(r))
                                    .stationary({eta, beta}, 10)
                                    .means.value()
                                    .values;
  EXPECT_NEAR(q * c[0] + p * c[1], 1 / (beta * 10), 1e-15);
  EXPECT_NEAR(r * c[3] - p * c[1], 1 / (beta * 10), 1e-15);
  EXPECT_NEAR((q + eta * r) * c[1] + p * c[3] - eta * p * c[0], 0, 1e-14);
}

TEST(Quadratic, NoExactSolutionBreaksItsBound) {
  std::mt19937_64 engine(1);
  for (int trial = 0; trial < 1500; ++trial) {
    SCOPED_TRACE(trial);
    const std::size_t n = 1 + engine() % 6;
    const std::size_t m = 1 + engine() % 6;
    const auto power = [&](double most) {
      return std::pow(10, std::uniform_real_distribution(-most, most)(engine));
    };
    const Array q =
        trial % 10 == 0 ? random_matrix(engine, n, n) : random_gram(engine, n, engine() % (n + 2));
    const Array p = random_matrix(engine, n, m, power(1.5));
    const QuadraticGame game(q, p, random_gram(engine, m, engine() % (m + 2)));
    const double eta = power(3);
    const QuadraticRates rates = game.rates(eta);
    const LyapunovBound bound = *rates.lyapunov;
    ASSERT_LE(bound.rate, rates.mu);
    ASSERT_TRUE(rates.mu < 1e-4 || bound.rate > 0.0099 * rates.mu);

    const GaussianLaws start{random_matrix(engine, n, 1).values,
                             random_matrix(engine, m, 1).values};
    const auto norm = [&](const GaussianLaws& laws) {
      return std::hypot(std::sqrt(eta) * length(laws.mean_x), length(laws.mean_y));
    };
    const double interval = power(1) * 0.05 / std::max(std::abs(rates.mu), 0.01);
    const auto path = game.evolve(start, {.eta = eta}, interval, 20);
    for (std::size_t k = 0; k < path.size(); ++k) {
      const double allowed = bound.prefactor * std::exp(-bound.rate * interval * k) * norm(start);
      ASSERT_LE(norm(path[k]), allowed * (1 + 1e-7));
    }
  }
}

TEST(Quadratic, SpectraKeepTheTracesOfTheMatrixAndItsSquare) {
  std::mt19937_64 engine(2);
  for (int trial = 0; trial < 2000; ++trial) {
    // Entries of 0 and +-1 make the repeated and defective eigenvalues that stall QR.
    const std::size_t n = 1 + engine() % 9;
    const auto sparse = [&] {
      Array a{{n, n}, std::vector<double>(n * n)};
      for (std::size_t k = engine() % (2 * n); k > 0; --k)
        a.values[engine() % (n * n)] = k % 2 ? 1 : -1;
      return a;
    };
    const Array p = sparse();
    const double q = engine() % 3, r = engine() % 2, eta = trial % 2 ? 1 : 4;
    std::complex<double> sum, squares;
    for (const auto z : QuadraticGame(number(q), p, number(r)).rates(eta).eigenvalues) {
      sum += z;
      squares += z * z;
    }
    ASSERT_LT(std::abs(sum - n * (q + eta * r)), 1e-11) << trial;
    const double expected =
        n * (q * q + eta * eta * r * r) - 2 * eta * std::pow(length(p.values), 2);
    ASSERT_LT(std::abs(squares - expected), 1e-10) << trial;
  }
}

TEST(Quadratic, MuReachesBothLimitsAtExtremeEta) {
  std::mt19937_64 engine(3);
  for (int trial = 0; trial < 50; ++trial) {
    const Array q = random_gram(engine, 5, 12);
    const Array p = random_matrix(engine, 5, 3);
    const QuadraticGame game(q, p, random_gram(engine, 3, 9));
    EXPECT_NEAR(game.rates(1e-12).mu / 1e-12 / *game.structure().small_eta.limit, 1, 1e-8);
    EXPECT_NEAR(game.rates(1e12).mu / *game.structure().large_eta.limit, 1, 1e-8);
  }
}

TEST(Quadratic, LyapunovMatrixHasTheStatedPrefactor) {
  const QuadraticGame game(number(1), number(1), number(0));
  const LyapunovBound bound = *game.rates(1.0).lyapunov;
  EXPECT_NEAR(bound.prefactor, std::sqrt(3), 1e-4);
  EXPECT_THAT(game.lyapunov_matrix(1, bound).values,
              Pointwise(DoubleNear(1e-4), std::vector{1.0, 0.5, 0.5, 1.0}));
}

TEST(Quadratic, BilinearGamesHaveNoRateAndNoStableStep) {
  const QuadraticGame game(number(0), square({1, 2, -1, 0.5}), number(0));
  const QuadraticRates rates = game.rates(3.0);
  EXPECT_TRUE(game.structure().undamped);
  EXPECT_EQ(rates.mu, 0);
  EXPECT_EQ(rates.lyapunov->rate, 0);
  EXPECT_EQ(rates.max_step, 0);
  EXPECT_FALSE(game.stationary({}, 10).means);
}

TEST(Quadratic, AModeAtRestDoesNotLimitTheStep) {
  EXPECT_DOUBLE_EQ(QuadraticGame(square({4, 0, 0, 0}), number(0), number(1)).rates(1.0).max_step,
                   0.5);
}

TEST(Quadratic, UsesTheSymmetricPartAndSaysSo) {
  const QuadraticGame skewed(square({2, 1, 0, 1}), number(1), number(1));
  const QuadraticGame clean(square({2, 0.5, 0.5, 1}), number(1), number(1));
  EXPECT_EQ(skewed.rates(2.0).mu, clean.rates(2.0).mu);
  EXPECT_THAT(skewed.structure().remarks.at(0), HasSubstr("Q is not symmetric"));
  EXPECT_TRUE(clean.structure().remarks.empty());
}

TEST(Quadratic, AFastOpponentStabilisesTheMeansOfANonconvexGame) {
  const QuadraticGame game(number(-1), number(2), number(1));
  EXPECT_THAT(game.structure().remarks.at(0), HasSubstr("not positive semidefinite"));
  EXPECT_NEAR(game.rates(0.5).mu, -0.25, 1e-14);
  const QuadraticRates fast = game.rates(3.0);
  EXPECT_NEAR(fast.mu, 1, 1e-14);
  EXPECT_GT(fast.lyapunov->rate, 0);
  EXPECT_GT(fast.max_step_means, 0);
  EXPECT_EQ(fast.max_step, 0);
}

TEST(Quadratic, RefusesShapesThatDoNotFit) {
  const auto refusal = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  EXPECT_THAT(
      [] {
        QuadraticGame({{2}, {1, 2}}, number(1), number(1));
      },
      refusal("Q must be square"));
  EXPECT_THAT(
      [] {
        QuadraticGame(square({1}), square({1, 0, 0, 1}), number(1));
      },
      refusal("P is 2 x 2, but must be 1 x 2"));
  EXPECT_THAT(
      [] {
        QuadraticGame(number(1), {{2}, {1, 2}}, number(1));
      },
      refusal("one row or one column"));
  EXPECT_THAT([] { QuadraticGame(number(1), number(1), number(NAN)); }, refusal("R holds nan"));
  EXPECT_THAT(
      [] {
        QuadraticGame(number(1), {{5000, 1}, std::vector<double>(5000)}, number(1));
      },
      refusal("the limit is 4000"));
}

TEST(Quadratic, ThreadsChangeNoByte) {
  std::mt19937_64 engine(4);
  const Array q = random_gram(engine, 70, 70);
  const Array p = random_matrix(engine, 70, 65);
  const auto rates_on = [&](int threads) {
    omp_set_num_threads(threads);
    std::vector<double> found;
    for (const auto& rates : QuadraticGame(q, p, number(1)).rates(std::vector{0.1, 10.0})) {
      found.insert(found.end(), {rates.mu, rates.lyapunov->rate, rates.lyapunov->prefactor});
    }
    return found;
  };
  EXPECT_EQ(rates_on(1), rates_on(2));
}

}  // namespace
}  // namespace saddlefield::testing_theory
