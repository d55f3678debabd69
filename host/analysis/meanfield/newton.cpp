#include "analysis/meanfield/newton.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr int kMaxNewtonSteps = 80;
constexpr int kMaxHalvings = 30;
constexpr Eigen::Index kMaxKrylovSteps = 500;

/// Potentials with their laws and misfits. A constant changes no law, so misfits have none.
struct Iterate {
  Pair<Vector> potentials;
  Pair<GibbsLaw> laws;
  Pair<Vector> misfits;

  Iterate(const PayoffOperator& payoff, double beta, Pair<Vector> from)
      : potentials(std::move(from)),
        laws{gibbs_law(payoff.grid(Side::kX), Side::kX, beta, to_values(potentials.x)),
             gibbs_law(payoff.grid(Side::kY), Side::kY, beta, to_values(potentials.y))} {
    for (const Side side : kSides) {
      misfits[side] =
          potentials[side] - as_vector(payoff.potential(side, laws[opponent(side)].masses));
      const double constant = misfits[side].mean();
      misfits[side].array() -= constant;
      potentials[side].array() -= constant;
      laws[side].log_normaliser += cost_sign(side) * beta * constant;
    }
  }

  [[nodiscard]] double norm() const { return std::hypot(misfits.x.norm(), misfits.y.norm()); }
  [[nodiscard]] double largest() const {
    return std::max(misfits.x.cwiseAbs().maxCoeff(), misfits.y.cwiseAbs().maxCoeff());
  }
};

/// S with S S' = diag(p) - p p', the covariance of a law's nodes.
class CovarianceRoot {
 public:
  explicit CovarianceRoot(const Law& law) : roots_(as_vector(law.masses).cwiseSqrt()) {}

  [[nodiscard]] Vector transposed(const Vector& values) const {
    return centred(roots_.cwiseProduct(values));
  }
  [[nodiscard]] Values masses(const Vector& weighted) const {
    return to_values(roots_.cwiseProduct(centred(weighted)));
  }

 private:
  [[nodiscard]] Vector centred(const Vector& weighted) const {
    return weighted - roots_.dot(weighted) * roots_;
  }

  Vector roots_;
};

/// Conjugate gradients with every residual kept orthogonal, so that each large singular value
/// costs one step. Returns false if `most` steps were too few.
template <class Apply>
bool conjugate_gradients(const Apply& apply, Vector residual, Eigen::Index most, Vector& solution) {
  solution = Vector::Zero(residual.size());
  Vector direction = residual;
  std::vector<Vector> earlier;
  double square = residual.squaredNorm();
  for (const double goal = 1e-20 * square; square > goal;) {
    if (static_cast<Eigen::Index>(earlier.size()) == most) return false;
    earlier.emplace_back(residual / std::sqrt(square));
    const Vector image = apply(direction);
    const double length = square / direction.dot(image);
    solution += length * direction;
    residual -= length * image;
    for (const Vector& unit : earlier) residual -= unit.dot(residual) * unit;
    const double previous = std::exchange(square, residual.squaredNorm());
    direction = residual + square / previous * direction;
  }
  return true;
}

/// With M = beta Sx'K Sy, the Newton system is [[I, -M], [M', I]], and its Schur complement
/// I + M M' is positive definite.
bool krylov_step(const PayoffOperator& payoff, double beta, const Iterate& at, Eigen::Index most,
                 Pair<Vector>& step) {
  const Pair<CovarianceRoot> roots{CovarianceRoot(at.laws.x), CovarianceRoot(at.laws.y)};
  const auto pushed = [&](Side side, const Vector& weighted) -> Vector {
    return beta * as_vector(payoff.potential(side, roots[opponent(side)].masses(weighted)));
  };
  const auto coupled = [&](Side side, const Vector& weighted) {
    return roots[side].transposed(pushed(side, weighted));
  };
  const Vector of_y = roots.y.transposed(at.misfits.y);
  Vector a;
  const bool done = conjugate_gradients(
      [&](const Vector& v) -> Vector { return v + coupled(Side::kX, coupled(Side::kY, v)); },
      -roots.x.transposed(at.misfits.x) - coupled(Side::kX, of_y), most, a);
  step.y = -at.misfits.y - pushed(Side::kY, a);
  step.x = -at.misfits.x + pushed(Side::kX, roots.y.transposed(step.y));
  return done;
}

/// The same step from the covariances of the payoff's features.
class FactoredStep {
 public:
  FactoredStep(const PayoffOperator& payoff, std::size_t rank, double beta, const Iterate& at)
      : payoff_(payoff), beta_(beta) {
    for (const Side side : kSides) {
      covariances_[side] =
          beta * from_rows(payoff.feature_covariance(side, at.laws[side].masses), rank, rank);
    }
    system_ = times(covariances_.y, covariances_.x);
    system_.diagonal().array() += 1;
  }

  /// At the iterate of the constructor, or one very near it.
  [[nodiscard]] Pair<Vector> operator()(const Iterate& at) const {
    Pair<Vector> pull;
    for (const Side side : kSides) {
      const CovarianceRoot root(at.laws[side]);
      pull[side] = beta_ * as_vector(payoff_.feature_sums(
                               side, root.masses(root.transposed(at.misfits[side]))));
    }
    const Vector of_y = solve_linear(system_, times(covariances_.y, pull.x) - pull.y);
    const Vector of_x = pull.x - times(covariances_.x, of_y);
    return {as_vector(payoff_.combine_features(Side::kX, to_values(of_y))) - at.misfits.x,
            as_vector(payoff_.combine_features(Side::kY, to_values(of_x))) - at.misfits.y};
  }

 private:
  const PayoffOperator& payoff_;
  double beta_;
  Pair<Matrix> covariances_;
  Matrix system_;
};

/// The Krylov steps that cost about as much as one factored step.
Eigen::Index krylov_budget(const PayoffOperator& payoff) {
  const std::optional<std::size_t> rank = payoff.rank();
  if (!rank) return kMaxKrylovSteps;
  const std::size_t steps = *rank / 24 + *rank * *rank * *rank / (2 * payoff.cost() + 100'000);
  return std::min(kMaxKrylovSteps, static_cast<Eigen::Index>(steps));
}

GridEquilibrium to_equilibrium(const PayoffOperator& payoff, double beta, const Iterate& at) {
  GridEquilibrium result{.beta = beta,
                         .payoff = payoff,
                         .laws = at.laws,
                         .potentials = {to_values(at.potentials.x), to_values(at.potentials.y)},
                         .residual = beta * at.largest()};
  result.expected_payoff = at.laws.x.mean(payoff.potential(Side::kX, at.laws.y.masses));
  result.value =
      result.expected_payoff +
      (at.laws.x.mean(at.laws.x.log_density) - at.laws.y.mean(at.laws.y.log_density)) / beta;
  for (const Side side : kSides) {
    result.error += beta * CovarianceRoot(at.laws[side]).transposed(at.misfits[side]).norm();
  }
  return result;
}

}  // namespace

GibbsLaw gibbs_law(const Grid& grid, Side side, double beta, std::span<const double> potential) {
  Values exponent(potential.begin(), potential.end());
  for (double& value : exponent) value *= -cost_sign(side) * beta;
  return {grid, exponent};
}

NewtonResult newton(const PayoffOperator& payoff, double beta, Pair<Values> start,
                    double tolerance) {
  Iterate at(payoff, beta, {as_vector(start.x), as_vector(start.y)});
  const std::size_t rank = payoff.rank().value_or(0);
  Eigen::Index krylov_steps = krylov_budget(payoff);
  std::optional<FactoredStep> factored;
  int iterations = 0;
  for (; iterations < kMaxNewtonSteps && beta * at.largest() > tolerance; ++iterations) {
    Pair<Vector> step{-at.misfits.x, -at.misfits.y};
    const bool solved = krylov_steps > 3 && krylov_step(payoff, beta, at, krylov_steps, step);
    if (!solved && rank > 0) {
      krylov_steps = 0;
      if (!factored) factored.emplace(payoff, rank, beta, at);
      step = (*factored)(at);
      // The covariances serve again if the step hardly moves the laws.
      if (beta * (beta * payoff.range() + 1) * (step.x.norm() + step.y.norm()) > 1)
        factored.reset();
    }
    // Near the solution a full step gains many digits, unless only rounding is left.
    const bool near = beta * at.largest() < 1e-7 || at.largest() < 100 * payoff.rounding();
    const double before = at.norm();
    double length = 1;
    for (int halvings = 0; halvings < (near ? 1 : kMaxHalvings); ++halvings, length /= 2) {
      Iterate trial(payoff, beta,
                    {at.potentials.x + length * step.x, at.potentials.y + length * step.y});
      if (trial.norm() <= (1 - 1e-4 * length) * before) {
        at = std::move(trial);
        break;
      }
    }
    if (at.norm() >= (near ? before / 4 : before)) break;
  }
  return {to_equilibrium(payoff, beta, at), iterations};
}

}  // namespace saddlefield::meanfield
