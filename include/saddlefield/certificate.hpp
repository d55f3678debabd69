#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "saddlefield/experiment.hpp"

namespace saddlefield {

/// Bounds on one player's potential (K for x, -K for y), whatever the opponent does: along a chord
/// of length r, its mean curvature is at least -m for r < radius, and kappa beyond.
struct CurvatureProfile {
  double kappa = 0;
  double m = 0;
  double radius = 0;
  /// On a torus: `radius` is its diameter, and kappa is not used.
  bool compact = false;

  /// The profile of a torus on which the Hessian is at least -m.
  static CurvatureProfile torus(const Domain& domain, double m);
};

/// A certificate is only as sound as these, so they must be proved bounds.
struct ContractionConstants {
  CurvatureProfile x, y;
  double l_x = 0;  ///< The Lipschitz constant of grad_y K in x.
  double l_y = 0;  ///< The Lipschitz constant of grad_x K in y.
};

enum class Construction : std::uint8_t {
  kEberle,  ///< The concave metric that An & Lu use, with its constants corrected.
  kSharp,   ///< The metric that solves the contraction equation exactly.
};

/// One player alone contracts at the rate c in a metric f with l r <= f(r) <= r.
struct PlayerContraction {
  double c = 0;
  double l = 0;
};

/// That metric f, as a function of the distance r between two copies of a player. Under reflection
/// coupling, mean f_x(r_x) + gamma mean f_y(r_y) falls at the bound's rate. It is read from a
/// table, in constant time, to about seven digits.
class ConcaveMetric {
 public:
  /// f(r) = r.
  ConcaveMetric() = default;
  /// Throws InputError for a constant out of its range, and for kEberle where it has no rate.
  ConcaveMetric(const CurvatureProfile& profile, Construction construction, double beta);

  [[nodiscard]] double operator()(double r) const;

 private:
  /// f and f' at even steps from 0 to `radius_`.
  std::vector<double> values_{0}, slopes_{1};
  double radius_ = 0;
  /// Over the next `bend_`, f' falls by linear_ u + quadratic_ u^2, where u = r - radius_.
  double bend_ = 0, linear_ = 0, quadratic_ = 0;
};

/// D(t) <= prefactor exp(-rate t) D(0), where D = W1(p_t, p*) + W1(q_t, q*), for the mean-field law
/// in continuous time. `gamma` weighs y's metric against x's.
struct ContractionBound {
  double rate = 0;
  double gamma = 1;
  double prefactor = 1;
};

struct Contraction {
  Construction construction = Construction::kSharp;
  PlayerContraction x, y;
  /// The interaction over the players' own contraction. It does not depend on eta.
  double load = 0;
  /// Present when the load is below 1. Absent means no certificate, not divergence.
  std::optional<ContractionBound> bound;
};

struct Certificate {
  Contraction sharp;
  std::optional<Contraction> eberle;  ///< It does not apply on a torus.
  /// For a strongly convex-concave game (radius 0), with any interaction:
  /// sqrt(W2(p_t, p*)^2 + W2(q_t, q*)^2 / eta) decays at least at this rate, with prefactor 1.
  std::optional<double> w2_rate;

  /// The construction with the higher rate.
  [[nodiscard]] const Contraction& best() const;
};

/// Throws InputError for a constant out of its range.
Certificate certify(const ContractionConstants& constants, double beta, double eta);

/// Samples the constants of an experiment's payoff, on a torus or within `extent` of the origin in
/// each coordinate. The result is an estimate, from which nothing is certified. Without `radius`,
/// it takes the one that contracts best. Throws InputError for other domains; gives nothing if the
/// samples show no convex-concave far field.
std::optional<ContractionConstants> estimate_constants(const Experiment& experiment, double extent,
                                                       std::optional<double> radius = {});

}  // namespace saddlefield
