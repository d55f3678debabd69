#include "saddlefield/certificate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

/// With one-way interaction the best rate may need an infinite gamma; settle for this share of it.
constexpr double kOneWayShare = 0.99;

/// Five-point Gauss-Legendre on each of `panels` equal pieces of [0, 1].
template <class Function>
double integrate_unit(const Function& f, int panels) {
  constexpr std::array<double, 3> kNodes{0, 0.5384693101056831, 0.9061798459386640};
  constexpr std::array<double, 3> kWeights{0.2844444444444444, 0.4786286704993665,
                                           0.2369268850561891};
  double sum = 0;
  for (int panel = 0; panel < panels; ++panel) {
    for (std::size_t k = 0; k < kNodes.size(); ++k) {
      sum += kWeights[k] * (f((panel + (1 - kNodes[k]) / 2) / panels) +
                            f((panel + (1 + kNodes[k]) / 2) / panels));
    }
  }
  return sum / (2 * panels);
}

/// Enough for rounding-level accuracy on integrands like exp(barrier s^2).
int panels_for(double barrier) { return 8 + static_cast<int>(4 * barrier); }

/// (exp(z) - 1) / z.
double exp_ratio(double z) { return z == 0 ? 1 : std::expm1(z) / z; }

/// The exponent beta m R^2 / 8: the height that noise must climb, in units of the temperature.
double barrier_of(const CurvatureProfile& profile, double beta) {
  return beta * profile.m * profile.radius * profile.radius / 8;
}

/// Past this barrier the rate underflows.
constexpr double kHighestBarrier = 700;

/// Solves (4/beta) f'' - k r f' = -c r, whose f' is c w.
PlayerContraction sharp_player(const CurvatureProfile& profile, double beta) {
  const double barrier = barrier_of(profile, beta);
  if (barrier > kHighestBarrier) return {};
  const double diffusion_time = beta * profile.radius * profile.radius / 8;
  const auto inner_w = [&](double s) {  // At r = s R, less the far field's part.
    return diffusion_time * (1 - s * s) * exp_ratio(barrier * (1 - s * s));
  };
  if (profile.compact) {
    const double c = 1 / inner_w(0);
    return {c, c * integrate_unit(inner_w, panels_for(barrier))};
  }
  const double c = profile.kappa / (std::exp(barrier) + profile.kappa * inner_w(0));
  return {c, c / profile.kappa};
}

/// f' = phi (1 - J / 2I), with phi = exp(-beta m min(r, R)^2 / 8) and J' = Phi / phi.
PlayerContraction eberle_player(const CurvatureProfile& profile, double beta) {
  const double barrier = barrier_of(profile, beta);
  if (barrier > kHighestBarrier) return {};
  const double radius = profile.radius;
  const auto ratio = [&](double s) {  // Phi / phi at r = s R.
    const double z = std::sqrt(barrier) * s;
    const double mean_phi = z == 0 ? 1 : std::erf(z) / (2 * z * std::numbers::inv_sqrtpi);
    return radius * s * mean_phi * std::exp(z * z);
  };
  const double reach = 8 / (beta * profile.kappa);
  const double beyond = 2 * reach / (radius + std::sqrt(radius * radius + 4 * reach));  // R1 - R
  const double integral =
      radius * integrate_unit(ratio, panels_for(barrier)) + beyond * (ratio(1) + beyond / 2);
  return {2 / (beta * integral), std::exp(-barrier) / 2};
}

/// Maximises min(c1 - gamma eta a, eta c2 - b / gamma) over gamma. Requires a b < c1 c2.
ContractionBound best_weighting(double c1, double c2, double a, double b, double eta) {
  const double fast = eta * c2;
  if (a > 0 && b > 0) {
    const double lead = fast - c1;
    const double root = std::hypot(lead, 2 * std::sqrt(eta * a) * std::sqrt(b));
    return {.rate = 2 * (1 - (a / c1) * (b / c2)) * c1 * (fast / (c1 + fast + root)),
            .gamma = lead > 0 ? 2 * b / (root + lead) : (root - lead) / (2 * eta * a)};
  }
  // The prefactor is least at gamma = 1, so leave it only as far as the rate needs.
  double gamma = 1;
  if (b > 0) gamma = std::max(1.0, b / (fast - std::min(c1, kOneWayShare * fast)));
  if (a > 0) gamma = std::min(1.0, (c1 - std::min(fast, kOneWayShare * c1)) / (eta * a));
  return {.rate = std::min(c1 - gamma * eta * a, fast - b / gamma), .gamma = gamma};
}

Contraction combine_players(Construction construction, const ContractionConstants& constants,
                            double beta, double eta) {
  const bool sharp = construction == Construction::kSharp;
  const auto player = sharp ? sharp_player : eberle_player;
  const PlayerContraction x = player(constants.x, beta);
  const PlayerContraction y = player(constants.y, beta);
  Contraction found{construction, x, y, std::numeric_limits<double>::infinity()};
  if (!(x.c > 0 && y.c > 0)) return found;
  const double a = sharp ? constants.l_x : constants.l_x / x.l;
  const double b = sharp ? constants.l_y : constants.l_y / y.l;
  found.load = a == 0 || b == 0 ? 0 : (a / x.c) * (b / y.c);
  if (!(found.load < 1)) return found;
  ContractionBound bound = best_weighting(x.c, y.c, a, b, eta);
  bound.prefactor = std::max(1 / x.l, 1 / (bound.gamma * y.l)) * std::max(1.0, bound.gamma);
  if (bound.rate > 0 && std::isfinite(bound.prefactor)) found.bound = bound;
  return found;
}

void require_constant(double value, const std::string& name, bool positive) {
  if (std::isfinite(value) && (positive ? value > 0 : value >= 0)) return;
  throw InputError(fmt::format("{} is {:g}, but must be finite and {}.", name, value,
                               positive ? "positive" : "not negative"));
}

void check_profile(const CurvatureProfile& profile, const std::string& player) {
  if (!profile.compact) require_constant(profile.kappa, "kappa_" + player, true);
  require_constant(profile.m, "m_" + player, false);
  require_constant(profile.radius, "R", profile.compact);
}

}  // namespace

CurvatureProfile CurvatureProfile::torus(const Domain& domain, double m) {
  double squares = 0;
  for (std::size_t k = 0; k < domain.high.size(); ++k) {
    squares += std::pow((domain.high[k] - domain.low[k]) / 2, 2);
  }
  return {.m = m, .radius = std::sqrt(squares), .compact = true};
}

const Contraction& Certificate::best() const {
  const bool eberle_wins =
      eberle && eberle->bound && (!sharp.bound || eberle->bound->rate > sharp.bound->rate);
  return eberle_wins ? *eberle : sharp;
}

Certificate certify(const ContractionConstants& constants, double beta, double eta) {
  check_profile(constants.x, "x");
  check_profile(constants.y, "y");
  require_constant(constants.l_x, "L_X", false);
  require_constant(constants.l_y, "L_Y", false);
  require_constant(beta, "beta", true);
  require_constant(eta, "eta", true);
  Certificate certificate{combine_players(Construction::kSharp, constants, beta, eta)};
  if (constants.x.compact || constants.y.compact) return certificate;
  certificate.eberle = combine_players(Construction::kEberle, constants, beta, eta);
  if (constants.x.radius == 0 && constants.y.radius == 0) {
    certificate.w2_rate = std::min(constants.x.kappa, eta * constants.y.kappa);
  }
  return certificate;
}

}  // namespace saddlefield
