#include "analysis/meanfield/gaussian.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "analysis/meanfield/stability.hpp"
#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr std::size_t kMaxHermiteDim = 6;

struct QuadraticGame {
  Pair<Matrix> curvature;  ///< Q and R.
  Matrix coupling;
  Pair<Vector> slope;
  double constant;

  /// The game whose gradient flow is -matrix(eta) (x, y), up to a shift.
  [[nodiscard]] Matrix matrix(double eta) const {
    const Eigen::Index n = coupling.rows();
    const Eigen::Index m = coupling.cols();
    Matrix result(n + m, n + m);
    result.topLeftCorner(n, n) = curvature.x;
    result.topRightCorner(n, m) = std::sqrt(eta) * coupling;
    result.bottomLeftCorner(m, n) = -std::sqrt(eta) * coupling.transpose();
    result.bottomRightCorner(m, m) = eta * curvature.y;
    return result;
  }
  /// matrix(1) times the means equals this.
  [[nodiscard]] Vector forcing() const {
    Vector result(slope.x.size() + slope.y.size());
    result << -slope.x, slope.y;
    return result;
  }
};

std::optional<QuadraticGame> quadratic_game(const formula::Game& game) {
  const Domain& x = game.domain(Side::kX);
  const Domain& y = game.domain(Side::kY);
  if (x.kind != Domain::Kind::kEuclidean || y.kind != Domain::Kind::kEuclidean) return std::nullopt;
  const std::optional<formula::QuadraticForm> form = game.quadratic();
  if (!form) return std::nullopt;
  return QuadraticGame{{from_rows(form->q, x.dim, x.dim), from_rows(form->r, y.dim, y.dim)},
                       from_rows(form->p, x.dim, y.dim),
                       {as_vector(form->a), as_vector(form->b)},
                       form->c};
}

Matrix matrix_power(const SymmetricEigen& eigen, double power) {
  const Vector scales = eigen.values.cwiseMax(0).array().pow(power);
  return times(eigen.vectors * scales.asDiagonal(), eigen.vectors.transpose());
}

/// The Gaussian's points for standard normal ones, which are the columns of `normals`.
std::vector<double> transformed(const Gaussian& law, const Matrix& normals) {
  const std::size_t dim = law.mean.size();
  Matrix points =
      times(matrix_power(symmetric_eigen(from_rows(law.covariance, dim, dim)), 0.5), normals);
  points.colwise() += as_vector(law.mean);
  return {points.data(), points.data() + points.size()};
}

Matrix standard_normals(std::size_t dim, std::size_t n, const Uniforms& uniforms) {
  Matrix normals(dim, n);
  for (Eigen::Index i = 0; i < normals.cols(); ++i) {
    for (std::uint32_t k = 0; k < dim; k += 2) {
      const double radius = std::sqrt(-2 * std::log(uniforms(i, k)));
      const double angle = 2 * std::numbers::pi * uniforms(i, k + 1);
      normals(k, i) = radius * std::cos(angle);
      if (k + 1 < dim) normals(k + 1, i) = radius * std::sin(angle);
    }
  }
  return normals;
}

double hermite_mean(const Gaussian& law, const Exponent& function, Eigen::Index order) {
  Matrix jacobi = Matrix::Zero(order, order);
  for (Eigen::Index k = 1; k < order; ++k) {
    jacobi(k, k - 1) = jacobi(k - 1, k) = std::sqrt(static_cast<double>(k));
  }
  const SymmetricEigen rule = symmetric_eigen(jacobi);
  Eigen::Index count = 1;
  for (std::size_t k = 0; k < law.mean.size(); ++k) count *= order;
  Matrix normals(law.mean.size(), count);
  Vector weights = Vector::Ones(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index k = 0, rest = i; k < normals.rows(); ++k, rest /= order) {
      normals(k, i) = rule.values[rest % order];
      weights[i] *= rule.vectors(0, rest % order) * rule.vectors(0, rest % order);
    }
  }
  return weights.dot(as_vector(function(transformed(law, normals))));
}

Integral matched_mean(const Gaussian& law, const Exponent& function) {
  constexpr int kBatches = 8;
  const std::size_t dim = law.mean.size();
  const std::size_t pairs = std::max(2 * dim, (1U << 18) / dim);
  std::mt19937_64 random;
  const Uniforms uniforms = [&](std::uint64_t, std::uint32_t) {
    return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
  };
  Vector means(kBatches);
  for (double& mean : means) {
    const Matrix draws = standard_normals(dim, pairs, uniforms);
    const Matrix moments = times(draws, draws.transpose()) / static_cast<double>(pairs);
    Matrix normals(dim, 2 * pairs);
    normals.leftCols(draws.cols()) = times(matrix_power(symmetric_eigen(moments), -0.5), draws);
    normals.rightCols(draws.cols()) = -normals.leftCols(draws.cols());
    mean = as_vector(function(transformed(law, normals))).mean();
  }
  const double scatter = (means.array() - means.mean()).matrix().norm();
  return {means.mean(), scatter / std::sqrt(kBatches * (kBatches - 1))};
}

}  // namespace

std::optional<Pair<Gaussian>> gaussian_equilibrium(const formula::Game& game, double beta) {
  const std::optional<QuadraticGame> quadratic = quadratic_game(game);
  if (!quadratic) return std::nullopt;
  Pair<Gaussian> laws;
  for (const Side side : kSides) {
    const SymmetricEigen eigen = symmetric_eigen(quadratic->curvature[side]);
    const double rounding = 8 * std::numeric_limits<double>::epsilon() * eigen.values.norm();
    if (!(eigen.values[0] > rounding)) {
      throw NoEquilibrium(fmt::format(
          "The game has no equilibrium: the payoff is not strictly {0} in {1}, so nothing holds "
          "{1} in the whole space. Add a confining term, such as {2} sqnorm({1})/2, or choose a "
          "bounded domain.",
          side == Side::kX ? "convex" : "concave", name_of(side), side == Side::kX ? '+' : '-'));
    }
    const Matrix covariance = matrix_power(eigen, -1) / beta;
    laws[side].covariance.assign(covariance.data(), covariance.data() + covariance.size());
  }
  const Vector means = solve_linear(quadratic->matrix(1), quadratic->forcing()).array() + 0.0;
  laws.x.mean = to_values(means.head(quadratic->slope.x.size()));
  laws.y.mean = to_values(means.tail(quadratic->slope.y.size()));
  return laws;
}

void evaluate_gaussian(const formula::Game& game, const Pair<Gaussian>& laws, Equilibrium& result) {
  const QuadraticGame quadratic = quadratic_game(game).value();
  result.expected_payoff = result.value = game.values(laws.x.mean, laws.y.mean)[0];
  for (const Side side : kSides) {
    const Vector curvatures = symmetric_eigen(quadratic.curvature[side]).values;
    const double weight = cost_sign(side) / (2 * result.beta);
    // Each mode holds the energy 1/(2 beta), which its entropy's constant term cancels.
    result.expected_payoff += weight * static_cast<double>(curvatures.size());
    for (const double curvature : curvatures) {
      result.value += weight * std::log(result.beta * curvature / (2 * std::numbers::pi));
    }
  }
  Vector means(laws.x.mean.size() + laws.y.mean.size());
  means << as_vector(laws.x.mean), as_vector(laws.y.mean);
  result.residual =
      result.beta * (times(quadratic.matrix(1), means) - quadratic.forcing()).cwiseAbs().maxCoeff();
}

Spectrum gaussian_stability(const formula::Game& game, double eta, std::size_t count) {
  const QuadraticGame quadratic = quadratic_game(game).value();
  const Matrix matrix = quadratic.matrix(eta);
  Spectrum spectrum{.error = std::numeric_limits<double>::epsilon() * matrix.norm()};
  for (const std::complex<double> value : general_eigen(-matrix, false).values) {
    if (value.imag() >= 0) spectrum.eigenvalues.push_back(value);
  }
  // The coupling moves only the means. Hermite modes of degree 2 and up decay on their own, at sums
  // of curvatures; the slowest few are made of the lowest few.
  for (const Side side : kSides) {
    const Vector rates =
        (side == Side::kX ? 1 : eta) * symmetric_eigen(quadratic.curvature[side]).values;
    std::vector<std::pair<double, Eigen::Index>> sums;  // With the index of their last term.
    for (Eigen::Index k = 0; k < rates.size(); ++k) sums.emplace_back(rates[k], k);
    for (std::size_t degree = 2; degree <= count + 1; ++degree) {
      std::vector<std::pair<double, Eigen::Index>> longer;
      for (std::size_t i = 0; i < std::min(count, sums.size()); ++i) {
        for (Eigen::Index k = sums[i].second; k < rates.size(); ++k) {
          longer.emplace_back(sums[i].first + rates[k], k);
        }
      }
      std::ranges::sort(longer);
      longer.resize(std::min(count, longer.size()));
      for (const auto& [rate, last] : longer) spectrum.eigenvalues.emplace_back(-rate, 0);
      sums = std::move(longer);
    }
  }
  std::ranges::stable_sort(spectrum.eigenvalues, std::greater<>(),
                           [](std::complex<double> value) { return value.real(); });
  spectrum.eigenvalues.resize(count);
  return spectrum;
}

Cloud sample(const Gaussian& law, std::size_t n, const Uniforms& uniforms) {
  return {law.mean.size(), transformed(law, standard_normals(law.mean.size(), n, uniforms))};
}

Integral gaussian_mean(const Gaussian& law, const Exponent& function) {
  const std::size_t dim = law.mean.size();
  if (dim > kMaxHermiteDim) return matched_mean(law, function);
  const auto order =
      static_cast<Eigen::Index>(std::min(64.0, std::pow(6e5, 1 / static_cast<double>(dim))));
  const double value = hermite_mean(law, function, order);
  return {value, std::abs(value - hermite_mean(law, function, order - 1))};
}

}  // namespace saddlefield::meanfield
