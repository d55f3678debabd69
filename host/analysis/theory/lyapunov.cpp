#include "analysis/theory/lyapunov.hpp"

#include <algorithm>
#include <cmath>

namespace saddlefield::theory {
namespace {

/// eps |B| stays below this, so that cond G is at most 199.
constexpr double kLargestWeight = 0.99;
constexpr double kRateTolerance = 5e-10;
constexpr int kMostTrials = 200;

/// The rate that one vector v allows each eps: v'GAv / v'Gv = (a - eps b) / (1 - eps d). It is
/// monotone, lies above the true rate, and touches it at `at`.
struct Cut {
  double at = 0, a = 0, b = 0, d = 0;

  double operator()(double eps) const { return (a - eps * b) / (1 - eps * d); }
  [[nodiscard]] double value() const { return (*this)(at); }
  [[nodiscard]] double slope() const { return (a * d - b) / ((1 - at * d) * (1 - at * d)); }
};

/// Maximises one family's rate, which is quasi-concave in eps, between a rising and a falling cut.
/// Their crossing bounds the maximum, so a family that cannot win is dropped early.
class EpsSearch {
 public:
  EpsSearch(const Blocks& blocks, const Hypocoercive& family, double eta)
      : family_(&family),
        a_(family.q + std::sqrt(eta) * family.l + eta * family.r),
        limit_(kLargestWeight / family.b_values.cwiseAbs().maxCoeff()),
        rising_(cut_of(blocks.q_eigen.values[0] < eta * blocks.r_eigen.values[0] ? family.q_mode
                                                                                 : family.r_mode,
                       0)),
        best_(rising_),
        ceiling_(std::max(rising_.value(), rising_(limit_))) {}

  [[nodiscard]] const Hypocoercive& family() const { return *family_; }
  [[nodiscard]] const Cut& best() const { return best_; }
  /// No eps does better than this.
  [[nodiscard]] double ceiling() const { return ceiling_; }

  void refine() {
    const double eps = next_trial();
    const Cut trial = cut(eps);
    if (falling_) {
      const double by_cuts = std::min(rising_(eps), (*falling_)(eps));
      kinked_ = std::abs(by_cuts - trial.value()) < std::abs(cubic(eps) - trial.value());
    }
    if (trial.value() > best_.value()) best_ = trial;
    if (trial.slope() > 0) {
      rising_ = trial;
    } else {
      falling_ = trial;
    }
    ceiling_ = rising_(falling_ ? crossing() : limit_);
  }

 private:
  [[nodiscard]] Cut cut_of(const Vector& v, double eps) const {
    const Vector av = a_ * v;
    const Vector dv = family_->b_values.cwiseProduct(v);
    return {eps, v.dot(av), dv.dot(av), dv.dot(v)};
  }

  [[nodiscard]] Cut cut(double eps) const {
    const Vector root = (1 - eps * family_->b_values.array()).sqrt();
    const Vector inverse_root = root.cwiseInverse();
    const Vector mode =
        least_mode(symmetric_part(root.asDiagonal() * a_ * inverse_root.asDiagonal()));
    return cut_of(mode.cwiseProduct(inverse_root).normalized(), eps);
  }

  [[nodiscard]] double crossing() const {
    // Clearing the denominators of rising = falling leaves c2 eps^2 + c1 eps + c0, which rises
    // through the root that is wanted.
    const Cut& f = *falling_;
    const double c2 = rising_.b * f.d - f.b * rising_.d;
    const double c1 = f.b - rising_.b + f.a * rising_.d - rising_.a * f.d;
    const double c0 = rising_.a - f.a;
    const double root = std::sqrt(std::max(0.0, c1 * c1 - 4 * c2 * c0));
    const double eps = c1 > 0 ? -2 * c0 / (c1 + root) : (root - c1) / (2 * c2);
    return eps > rising_.at ? std::min(eps, f.at) : rising_.at;
  }

  /// Hermite's interpolant between the two cuts' points of contact.
  [[nodiscard]] double cubic(double eps) const {
    const double width = falling_->at - rising_.at;
    const double t = (eps - rising_.at) / width;
    const double rise = falling_->value() - rising_.value();
    return rising_.value() + t * rise +
           t * (1 - t) *
               ((1 - t) * (width * rising_.slope() - rise) -
                t * (width * falling_->slope() - rise));
  }

  /// The crossing converges fast on a kink, and the cubic's peak on a smooth maximum.
  [[nodiscard]] double next_trial() const {
    if (!falling_) return rising_.at == 0 ? limit_ / 2 : limit_;
    const double width = falling_->at - rising_.at;
    const double s0 = rising_.slope();
    const double s1 = falling_->slope();
    const double mix = s0 + s1 - 3 * (falling_->value() - rising_.value()) / width;
    const double root = std::sqrt(mix * mix - s0 * s1);
    const double peak = rising_.at + width * (s0 + root + mix) / (s0 - s1 + 2 * root);
    // Near a smooth peak the values differ by little more than rounding, but the slopes stay sound.
    const bool flat = ceiling_ - best_.value() < 1e-6 * std::abs(ceiling_);
    const double secant = rising_.at + width * s0 / (s0 - s1);
    const double eps = kinked_ ? crossing() : (flat ? secant : peak);
    return eps > rising_.at && eps < falling_->at ? eps : rising_.at + width / 2;
  }

  const Hypocoercive* family_;
  Matrix a_;
  double limit_;
  Cut rising_;
  std::optional<Cut> falling_;
  Cut best_;
  double ceiling_;
  bool kinked_ = true;
};

/// What rounding can add to a rate computed from `a` and a form of this condition number.
double rounding_margin(const Matrix& a, double condition) {
  return (4 + std::sqrt(static_cast<double>(a.rows()))) * kEpsilon * norm_1(a) * condition;
}

/// Whether G is definite and decays faster than `rate` along dphi/dt = -A phi.
bool confirms(const Matrix& g, const Matrix& a, double rate) {
  return is_definite(g) && is_definite(symmetric_part(product(g, a)) - rate * g);
}

Matrix projector_of(const Blocks& blocks, LyapunovKind kind) {
  Matrix pi = Matrix::Identity(blocks.size(), blocks.size());
  if (kind != LyapunovKind::kPiR)
    pi.topLeftCorner(blocks.n(), blocks.n()) = blocks.q_eigen.kernel();
  if (kind != LyapunovKind::kPiQ) {
    pi.bottomRightCorner(blocks.m(), blocks.m()) = blocks.r_eigen.kernel();
  }
  return pi;
}

}  // namespace

Hypocoercive::Hypocoercive(const Blocks& blocks, LyapunovKind projector) : kind(projector) {
  const Matrix skew = blocks.combine(0, 1, 0);
  const Matrix pi = projector_of(blocks, projector);
  const Matrix identity = Matrix::Identity(blocks.size(), blocks.size());
  b = Matrix::Zero(blocks.size(), blocks.size());
  if (pi.isZero(0)) return;
  const Matrix l_pi = product(skew, pi);
  const Matrix m = -solve(identity + product(l_pi.transpose(), l_pi), l_pi.transpose());
  if (!m.allFinite() || (m + m.transpose()).norm() <= 1e-12 * m.norm()) return;
  b = m + m.transpose();
  const SymmetricEigen eigen = symmetric_eigen(b);
  b_values = eigen.values;
  const Matrix u = eigen.vectors.topRows(blocks.n());
  const Matrix w = eigen.vectors.bottomRows(blocks.m());
  q = product(u.transpose(), product(blocks.q, u));
  r = product(w.transpose(), product(blocks.r, w));
  const Matrix half = product(u.transpose(), product(blocks.p, w));
  l = half - half.transpose();
  q_mode = u.transpose() * blocks.q_eigen.vectors.col(0);
  r_mode = w.transpose() * blocks.r_eigen.vectors.col(0);
}

Matrix Hypocoercive::form(double eps) const {
  return Matrix::Identity(b.rows(), b.cols()) - eps * b;
}

LyapunovBound norm_bound(const Blocks& blocks, double eta) {
  const auto least = [](const SymmetricEigen& eigen) {
    const double lowered = eigen.values[0] - eigen.tolerance();
    return eigen.semidefinite() ? std::max(0.0, lowered) : lowered;
  };
  return {.kind = LyapunovKind::kNorm,
          .rate = std::min(least(blocks.q_eigen), eta * least(blocks.r_eigen))};
}

LyapunovBound hypocoercive_bound(const Blocks& blocks, std::span<const Hypocoercive> families,
                                 double eta, double mu) {
  const LyapunovBound plain = norm_bound(blocks, eta);
  std::vector<EpsSearch> searches;
  for (const Hypocoercive& family : families) {
    if (!family.trivial()) searches.emplace_back(blocks, family, eta);
  }
  if (searches.empty()) return plain;

  const Matrix a = blocks.generator(eta);
  const double noise = rounding_margin(a, 1);
  const auto leader = [&]() -> const EpsSearch& {
    return *std::ranges::max_element(searches, {}, [](auto& s) { return s.best().value(); });
  };
  for (int trial = 0; trial < kMostTrials; ++trial) {
    EpsSearch& hopeful = *std::ranges::max_element(searches, {}, &EpsSearch::ceiling);
    const double found = leader().best().value();
    if (std::min(hopeful.ceiling(), mu) <= found + kRateTolerance * std::abs(found) + noise) break;
    hopeful.refine();
  }

  const Hypocoercive& family = leader().family();
  const Cut& best = leader().best();
  const Vector g_values = 1 - best.at * family.b_values.array();
  const double condition = g_values.maxCoeff() / g_values.minCoeff();
  const Matrix g = family.form(best.at);
  for (double margin = noise * condition;; margin *= 16) {
    const double rate = std::min(best.value(), mu) - margin;
    if (!(rate > plain.rate)) return plain;
    if (confirms(g, a, rate)) return {family.kind, rate, std::sqrt(condition), best.at};
  }
}

std::optional<Matrix> equation_form(const Blocks& blocks, double eta, double rate) {
  const Matrix identity = Matrix::Identity(blocks.size(), blocks.size());
  return solve_lyapunov(blocks.generator(eta).transpose() - rate * identity, identity);
}

std::optional<LyapunovBound> equation_bound(const Blocks& blocks, double eta, double mu) {
  if (!(mu > 0)) return std::nullopt;
  const Matrix a = blocks.generator(eta);
  // Nearer mu, G is worse conditioned: at a repeated eigenvalue, past what doubles can confirm.
  for (const double share : {0.9, 0.5, 0.1}) {
    const double rate = share * mu;
    const std::optional<Matrix> g = equation_form(blocks, eta, rate);
    if (!g || !confirms(*g, a, rate + rounding_margin(a, 1))) continue;
    const Vector values = symmetric_eigenvalues(*g);
    const double largest = values[values.size() - 1];
    const double least = values[0] - static_cast<double>(values.size()) * kEpsilon * largest;
    if (least > 0) return LyapunovBound{LyapunovKind::kEquation, rate, std::sqrt(largest / least)};
  }
  return std::nullopt;
}

}  // namespace saddlefield::theory
