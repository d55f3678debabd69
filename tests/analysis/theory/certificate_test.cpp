#include "saddlefield/certificate.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "analysis/theory/constants.hpp"
#include "analysis/theory/support.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::testing_theory {
namespace {

void expect_contraction(const Contraction& found, const io::Value& known) {
  const auto expect_near = [&](double value, const char* key) {
    EXPECT_NEAR(value / known[key].real(), 1, 1e-13) << key;
  };
  expect_near(found.x.c, "c_x");
  expect_near(found.x.l, "l_x");
  expect_near(found.y.c, "c_y");
  expect_near(found.y.l, "l_y");
  expect_near(found.load, "load");
  ASSERT_EQ(found.bound.has_value(), known["admissible"].flag());
  if (!found.bound) return;
  expect_near(found.bound->rate, "c");
  expect_near(found.bound->gamma, "gamma");
  expect_near(found.bound->prefactor, "prefactor");
}

TEST(Certificate, BothConstructionsMatchTheReference) {
  for (const io::Value& known : reference_cases("certificates")) {
    const io::Value& inputs = known["inputs"];
    const Certificate certificate = certify(theory::read_constants(io::Field(inputs), {}, {}),
                                            inputs["beta"].real(), inputs["eta"].real());
    expect_contraction(certificate.sharp, known["sharp"]);
    expect_contraction(*certificate.eberle, known["eberle"]);
    EXPECT_EQ(certificate.best().construction, Construction::kSharp);
  }
}

TEST(Certificate, NoShiftedGaussianBreaksABound) {
  std::mt19937_64 engine(8);
  const auto power = [&](double most) {
    return std::pow(10, std::uniform_real_distribution(-most, most)(engine));
  };
  int certified = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const double q = power(1), r = power(1), p = power(1.5) / 3, eta = power(3), beta = power(2);
    const double radius = trial % 2 ? 0 : power(1) / 5;
    const Certificate certificate =
        certify({{q, power(1), radius}, {r, power(1), radius}, p, p}, beta, eta);
    const double x = trial % 3 - 1, y = 1 - std::abs(x) * (trial % 5) / 4;
    const double interval = power(1) * 0.02 / std::min(q, eta * r);
    const auto path = QuadraticGame(number(q), number(p), number(r))
                          .evolve({{x}, {y}}, {eta, beta}, interval, 20);
    for (std::size_t k = 0; k < path.size(); ++k) {
      const double t = interval * k, dx = path[k].mean_x[0], dy = path[k].mean_y[0];
      for (const Contraction& found : {certificate.sharp, *certificate.eberle}) {
        if (!found.bound) continue;
        ++certified;
        const double factor = found.bound->prefactor * std::exp(-found.bound->rate * t);
        ASSERT_LE(std::abs(dx) + std::abs(dy), factor * (std::abs(x) + std::abs(y)) * (1 + 1e-8));
      }
      if (!certificate.w2_rate) continue;
      ASSERT_LE(
          std::hypot(dx, dy / std::sqrt(eta)),
          std::exp(-*certificate.w2_rate * t) * std::hypot(x, y / std::sqrt(eta)) * (1 + 1e-8));
    }
  }
  EXPECT_GT(certified, 20000);
}

TEST(Certificate, OneWayInteractionGetsAFiniteGamma) {
  for (const auto& [l_x, l_y] : {std::pair{0.0, 5.0}, {5.0, 0.0}, {0.0, 0.0}}) {
    for (const double eta : {0.1, 1.0, 10.0}) {
      const auto bound =
          certify({{.kappa = 1}, {.kappa = 1}, l_x, l_y}, 1, eta).sharp.bound.value();
      EXPECT_DOUBLE_EQ(bound.rate, std::min(1 - bound.gamma * eta * l_x, eta - l_y / bound.gamma));
      EXPECT_GT(bound.rate, 0.989 * std::min(1.0, eta));
    }
  }
}

TEST(Certificate, ALoadOfExactlyOneIsNotAdmissible) {
  const Certificate certificate = certify({{.kappa = 1}, {.kappa = 4}, 2, 2}, 1, 3);
  EXPECT_FALSE(certificate.best().bound);
  EXPECT_EQ(certificate.w2_rate, 1);
}

TEST(Certificate, OnATorusItNeedsNoFarField) {
  const double pi = std::numbers::pi;
  const Domain torus{Domain::Kind::kTorus, 2, {0, 0}, {2 * pi, 2 * pi}};
  const Certificate certificate =
      certify({CurvatureProfile::torus(torus, 3), CurvatureProfile::torus(torus, 0)}, 0.5, 1);
  EXPECT_FALSE(certificate.eberle);
  const double barrier = 0.5 * 3 * 2 * pi * pi / 8;
  const double c = 3 / std::expm1(barrier);
  const double mean_gaussian = std::sqrt(pi / barrier) / 2 * std::erf(std::sqrt(barrier));
  EXPECT_NEAR(certificate.sharp.x.c, c, 1e-15);
  EXPECT_NEAR(certificate.sharp.x.l, c * (std::exp(barrier) * mean_gaussian - 1) / 3, 1e-14);
  // Without curvature, w is a parabola.
  EXPECT_NEAR(certificate.sharp.y.c, 8 / (0.5 * 2 * pi * pi), 1e-15);
  EXPECT_NEAR(certificate.sharp.y.l, 2.0 / 3, 1e-15);
}

TEST(ConcaveMetric, SatisfiesTheContractionInequality) {
  const double beta = 1.5, step = 0.01;
  for (const CurvatureProfile& profile :
       {CurvatureProfile{0.7, 2, 1.6}, {2, 0, 1}, {3, 0, 0}, {0, 1, 3, true}}) {
    const Certificate certificate = certify({profile, profile}, beta, 1);
    for (const Contraction& found :
         {certificate.sharp, certificate.eberle.value_or(certificate.sharp)}) {
      const ConcaveMetric f(profile, found.construction, beta);
      EXPECT_EQ(f(0), 0);
      const double end = profile.compact ? profile.radius - step : 8;
      for (double r = 0.015; r < end; r += 0.1) {
        const double slope = (f(r + step) - f(r - step)) / (2 * step);
        const double bend = (f(r + step) - 2 * f(r) + f(r - step)) / (step * step);
        const double drift =
            4 / beta * bend - (r < profile.radius ? -profile.m : profile.kappa) * r * slope;
        // Central differences are good to about step^2.
        if (found.construction == Construction::kSharp) {
          EXPECT_NEAR(drift, -found.x.c * r, 3e-4);
        }
        EXPECT_LT(drift, -found.x.c * f(r) + 3e-4);
        EXPECT_LE(f(r), r * (1 + 1e-12));
        EXPECT_GE(f(r), found.x.l * r * (1 - 1e-12));
      }
      if (profile.compact) {
        EXPECT_NEAR(f(profile.radius) / profile.radius, found.x.l, 1e-7);
      } else {
        EXPECT_NEAR(f(21) - f(20), found.x.l, 1e-12);
      }
    }
  }
  EXPECT_EQ(ConcaveMetric()(2.5), 2.5);
  EXPECT_TRUE(std::isfinite(ConcaveMetric({1, 10, 10}, Construction::kSharp, 1000)(3)));
}

TEST(Certificate, AHugeBarrierGivesNoBoundAndNoNaN) {
  const Certificate certificate = certify({{1, 10, 10}, {1, 10, 10}, 0, 0}, 1000, 1);
  EXPECT_FALSE(certificate.best().bound);
  EXPECT_EQ(certificate.sharp.x.c, 0);
}

TEST(Certificate, RefusesConstantsOutOfRange) {
  EXPECT_THROW(certify({{.kappa = 0}, {.kappa = 1}}, 1, 1), InputError);
  EXPECT_THROW(certify({{.kappa = 1}, {.kappa = 1}, -1, 1}, 1, 1), InputError);
  EXPECT_THROW(certify({{.kappa = 1}, {.kappa = 1}}, INFINITY, 1), InputError);
}

}  // namespace
}  // namespace saddlefield::testing_theory
