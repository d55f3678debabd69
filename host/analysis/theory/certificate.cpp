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

/// f' = phi (1 - J / 2I), with phi = exp(-beta m min(r, R)^2 / 8), J' = Phi / phi and I = J(R1).
struct EberleMetric {
  double radius, barrier;
  double beyond = 0;    ///< R1 - R.
  double integral = 0;  ///< I.

  EberleMetric(const CurvatureProfile& profile, double beta)
      : radius(profile.radius), barrier(barrier_of(profile, beta)) {
    const double reach = 8 / (beta * profile.kappa);
    beyond = 2 * reach / (radius + std::sqrt(radius * radius + 4 * reach));
    integral = radius * integrate_unit([&](double s) { return ratio(s); }, panels_for(barrier)) +
               beyond * (ratio(1) + beyond / 2);
  }

  /// Phi / phi at r = s R.
  [[nodiscard]] double ratio(double s) const {
    const double z = std::sqrt(barrier) * s;
    const double mean_phi = z == 0 ? 1 : std::erf(z) / (2 * z * std::numbers::inv_sqrtpi);
    return radius * s * mean_phi * std::exp(z * z);
  }
};

PlayerContraction eberle_player(const CurvatureProfile& profile, double beta) {
  if (barrier_of(profile, beta) > kHighestBarrier) return {};
  const EberleMetric metric(profile, beta);
  return {2 / (beta * metric.integral), std::exp(-metric.barrier) / 2};
}

/// The steps of a concave metric's table.
constexpr int kMetricSteps = 4096;

/// f' = w / w(0) along the table, with exp(barrier) divided out so that nothing overflows.
std::vector<double> sharp_slopes(const CurvatureProfile& profile, double beta) {
  const double barrier = barrier_of(profile, beta);
  const double diffusion_time = beta * profile.radius * profile.radius / 8;
  const double far = profile.compact ? 0 : 1 / profile.kappa;
  const auto w = [&](double s) {
    const double rest = 1 - s * s;
    return std::exp(-barrier * s * s) * (far + diffusion_time * rest * exp_ratio(-barrier * rest));
  };
  std::vector<double> slopes;
  for (int k = 0; k <= kMetricSteps; ++k) slopes.push_back(w(1.0 * k / kMetricSteps) / w(0));
  return slopes;
}

std::vector<double> eberle_slopes(const EberleMetric& metric) {
  std::vector<double> slopes{1};
  double j = 0;
  for (int k = 1; k <= kMetricSteps; ++k) {
    j += metric.radius / kMetricSteps *
         integrate_unit([&](double u) { return metric.ratio((k - u) / kMetricSteps); }, 1);
    const double s = 1.0 * k / kMetricSteps;
    slopes.push_back(std::exp(-metric.barrier * s * s) * (1 - j / metric.integral / 2));
  }
  return slopes;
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

void check_profile(const CurvatureProfile& profile, const std::string& suffix) {
  if (!profile.compact) require_constant(profile.kappa, "kappa" + suffix, true);
  require_constant(profile.m, "m" + suffix, false);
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

ConcaveMetric::ConcaveMetric(const CurvatureProfile& profile, Construction construction,
                             double beta)
    : radius_(profile.radius) {
  check_profile(profile, "");
  require_constant(beta, "beta", true);
  if (construction == Construction::kSharp) {
    slopes_ = sharp_slopes(profile, beta);
  } else {
    if (profile.compact || barrier_of(profile, beta) > kHighestBarrier) {
      throw InputError("Eberle's metric needs the whole space, and beta m R^2 / 8 below 700.");
    }
    const EberleMetric metric(profile, beta);
    slopes_ = eberle_slopes(metric);
    const double scale = std::exp(-metric.barrier) / 2;
    bend_ = metric.beyond;
    linear_ = scale * (metric.ratio(1) / metric.integral);
    quadratic_ = scale / metric.integral / 2;
  }
  for (int k = 0; k < kMetricSteps; ++k) {
    values_.push_back(values_[k] + radius_ / kMetricSteps * (slopes_[k] + slopes_[k + 1]) / 2);
  }
}

double ConcaveMetric::operator()(double r) const {
  if (r < radius_) {
    const double at = std::max(r, 0.0) / radius_ * kMetricSteps;
    const int k = std::min(static_cast<int>(at), kMetricSteps - 1);
    const double mean_slope = std::lerp(slopes_[k], slopes_[k + 1], (at - k) / 2);
    return values_[k] + (at - k) * radius_ / kMetricSteps * mean_slope;
  }
  const double past = r - radius_;
  const double u = std::min(past, bend_);
  const double lost =
      u * u * (linear_ / 2 + quadratic_ * u / 3) + (past - u) * u * (linear_ + quadratic_ * u);
  return values_.back() + past * slopes_.back() - lost;
}

const Contraction& Certificate::best() const {
  const bool eberle_wins =
      eberle && eberle->bound && (!sharp.bound || eberle->bound->rate > sharp.bound->rate);
  return eberle_wins ? *eberle : sharp;
}

Certificate certify(const ContractionConstants& constants, double beta, double eta) {
  check_profile(constants.x, "_x");
  check_profile(constants.y, "_y");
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
