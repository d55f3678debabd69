// Independent Gaussian laws stay so in a quadratic game. Their means follow J, and each
// covariance follows its own player's matrix alone.

#include <fmt/format.h>

#include <cmath>
#include <string_view>

#include "analysis/theory/parts.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

using theory::Index;
using theory::Matrix;
using theory::product;
using theory::SymmetricEigen;
using theory::Vector;

void check_dynamics(const QuadraticDynamics& dynamics) {
  theory::check_eta(dynamics.eta);
  if (!(dynamics.beta > 0)) throw InputError("beta must be positive.");
  if (!(dynamics.dt >= 0) || std::isinf(dynamics.dt)) {
    throw InputError("dt must be a positive number, or 0 for continuous time.");
  }
}

void check_start(const std::vector<double>& mean, const Array& cov, std::size_t dim,
                 std::string_view player) {
  if (mean.size() != dim) {
    throw InputError(
        fmt::format("The start of {} needs {} values, but has {}.", player, dim, mean.size()));
  }
  if (cov.values.empty()) return;
  if (cov.shape != std::vector{dim, dim} || cov.values.size() != dim * dim) {
    throw InputError(fmt::format("cov_{0} must be {1} x {1}.", player, dim));
  }
  const Matrix matrix = theory::to_matrix(cov);
  if (!matrix.isApprox(matrix.transpose()) || !theory::symmetric_eigen(matrix).semidefinite()) {
    throw InputError(fmt::format("cov_{} must be symmetric and positive semidefinite.", player));
  }
}

Matrix power(Matrix base, std::uint64_t exponent) {
  Matrix result = Matrix::Identity(base.rows(), base.cols());
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = product(result, base);
    if (exponent > 1) base = product(base, base);
  }
  return result;
}

/// A player's covariance after `time` of its own clock, in steps of `h` (0: continuous).
Array covariance_after(const SymmetricEigen& eigen, const Array& start, double beta, double time,
                       double h) {
  if (start.values.empty() || time == 0) return start;
  Vector decay(eigen.values.size());
  Vector gain(eigen.values.size());
  for (Index i = 0; i < decay.size(); ++i) {
    const double a = eigen.values[i];
    // The logarithm of |decay|, kept accurate for a near 0.
    const double steps = h > 0 ? std::round(time / h) : 0;
    const double exponent = h > 0 ? steps * std::log1p(h * a < 1 ? -h * a : h * a - 2) : -a * time;
    decay[i] = (h * a > 1 && std::fmod(steps, 2) == 1 ? -1 : 1) * std::exp(exponent);
    const double stiffness = a * (1 - h * a / 2);
    gain[i] = (stiffness == 0 ? 2 * time : -std::expm1(2 * exponent) / stiffness) / beta;
  }
  const Matrix contraction = eigen.with_values(decay);
  const Matrix cov = product(product(contraction, theory::to_matrix(start)), contraction) +
                     eigen.with_values(gain);
  if (!cov.allFinite()) throw NumericalError("A covariance overflows. Take a shorter time.");
  return theory::to_array(theory::symmetric_part(cov));
}

std::optional<Array> stationary_covariance(const SymmetricEigen& eigen, double beta, double h) {
  if (!eigen.definite() || h * eigen.norm() >= 2) return std::nullopt;
  const auto a = eigen.values.array();
  return theory::to_array(eigen.with_values((beta * a * (1 - h * a / 2)).inverse()));
}

}  // namespace

std::vector<GaussianLaws> QuadraticGame::evolve(const GaussianLaws& start,
                                                const QuadraticDynamics& dynamics, double interval,
                                                std::size_t count) const {
  check_dynamics(dynamics);
  check_start(start.mean_x, start.cov_x, structure().n, "x");
  check_start(start.mean_y, start.cov_y, structure().m, "y");
  const auto [eta, beta, h] = dynamics;
  const double steps = h > 0 ? std::round(interval / h) : 0;
  if (!(interval >= 0) || std::isinf(interval) || steps > 0x1p53) {
    throw InputError("A trajectory's time must be finite, not negative, and below 2^53 steps.");
  }
  if (h > 0) interval = steps * h;

  const theory::Blocks& blocks = parts_->blocks;
  // A is better balanced than J, so the means travel as phi = (sqrt(eta) x, y).
  const Matrix a = blocks.generator(eta);
  const Matrix advance =
      h > 0 ? power(Matrix::Identity(a.rows(), a.cols()) - h * a, static_cast<std::uint64_t>(steps))
            : theory::exponential(-interval * a);
  Vector phi(blocks.size());
  phi << std::sqrt(eta) * Vector::Map(start.mean_x.data(), blocks.n()),
      Vector::Map(start.mean_y.data(), blocks.m());

  std::vector<GaussianLaws> path{start};
  for (std::size_t k = 1; k <= count; ++k) {
    const double t = static_cast<double>(k) * interval;
    phi = advance * phi;
    if (!phi.allFinite()) {
      throw NumericalError(fmt::format(
          "The means overflow by time {:g}. Take a shorter time, or a smaller step.", t));
    }
    const Vector x = phi.head(blocks.n()) / std::sqrt(eta);
    path.push_back({{x.begin(), x.end()},
                    {phi.begin() + blocks.n(), phi.end()},
                    covariance_after(blocks.q_eigen, start.cov_x, beta, t, h),
                    covariance_after(blocks.r_eigen, start.cov_y, beta, eta * t, eta * h)});
  }
  return path;
}

StationaryCovariances QuadraticGame::stationary(const QuadraticDynamics& dynamics,
                                                std::size_t particles) const {
  check_dynamics(dynamics);
  if (particles == 0) throw InputError("The number of particles must be positive.");
  const auto [eta, beta, h] = dynamics;
  const theory::Blocks& blocks = parts_->blocks;
  StationaryCovariances found{stationary_covariance(blocks.q_eigen, beta, h),
                              stationary_covariance(blocks.r_eigen, beta, eta * h)};
  const QuadraticRates limits = rates({&dynamics.eta, 1}, false).front();
  if (!(limits.mu > 0) || h >= limits.max_step_means) return found;

  Vector noise = Vector::Constant(blocks.size(), 2 / (beta * static_cast<double>(particles)));
  noise.tail(blocks.m()) *= eta;
  const Matrix w = noise.asDiagonal();
  const Matrix j = blocks.jacobian(eta);
  const auto means = h > 0
                         ? theory::solve_stein(Matrix::Identity(j.rows(), j.cols()) - h * j, h * w)
                         : theory::solve_lyapunov(j, w);
  if (means) found.means = theory::to_array(*means);
  return found;
}

}  // namespace saddlefield
