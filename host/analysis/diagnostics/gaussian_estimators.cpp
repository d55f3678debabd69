#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "analysis/diagnostics/densities.hpp"
#include "analysis/diagnostics/estimator.hpp"
#include "base/sampling.hpp"

namespace saddlefield::diagnostics {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr Eigen::Index kGaussianSlices = 6;
constexpr double kNormalReach = 8;

/// From row-major values.
Matrix to_matrix(const std::vector<double>& values, std::size_t rows) {
  const auto columns = static_cast<Eigen::Index>(values.size() / rows);
  return Matrix::Map(values.data(), columns, static_cast<Eigen::Index>(rows)).transpose();
}

/// The cloud's mean less `centre`.
Vector mean_offset(Statistics& cloud, const std::vector<double>& centre) {
  Vector offset(centre.size());
  for (std::size_t k = 0; k < centre.size(); ++k) {
    offset(static_cast<Eigen::Index>(k)) = cloud.mean_and_variance(k)[0] - centre[k];
  }
  return offset;
}

double moment_seconds(std::size_t n, std::size_t dim) {
  const double tiles = std::ceil(static_cast<double>(dim) / 4);
  return 1e-9 * static_cast<double>(n) * (static_cast<double>(dim) + 3 * tiles * (tiles + 1));
}

double log_determinant(const Eigen::LLT<Matrix>& factor) {
  return 2 * factor.matrixLLT().diagonal().array().log().sum();
}

LineTable standard_normal_table() {
  const std::vector<double> edges = even_edges(-kNormalReach, kNormalReach, 4096);
  std::vector<double> below(edges.size(), 1.0);
  below.front() = 0;
  for (std::size_t k = 1; k + 1 < edges.size(); ++k) {
    below[k] = std::erfc(-edges[k] / std::numbers::sqrt2) / 2;
  }
  return {-kNormalReach, kNormalReach, std::move(below)};
}

class GaussianEstimator final : public Estimator {
 public:
  GaussianEstimator(const Gaussian& target, std::size_t n, Wanted wanted)
      : mean_(target.mean),
        covariance_(to_matrix(target.covariance, mean_.size())),
        wanted_(wanted),
        table_(standard_normal_table()) {
    const std::size_t dim = mean_.size();
    const Eigen::LLT<Matrix> factor(covariance_);
    precision_ = factor.solve(Matrix::Identity(covariance_.rows(), covariance_.rows()));
    log_determinant_ = log_determinant(factor);
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
    directions_ = to_matrix(scatter({Domain::Kind::kSphere, dim, {}, {}}, kGaussianSlices, random),
                            kGaussianSlices)
                      .transpose();
    spreads_ = directions_.cwiseProduct(covariance_ * directions_).colwise().sum().cwiseSqrt();

    const std::string slices = fmt::format(
        " over {} fixed directions of the exact distance between the projections of the cloud and "
        "of the Gaussian equilibrium: a lower bound",
        kGaussianSlices);
    method.w1 = "sliced W1, the mean" + slices;
    method.w2 = "sliced W2, the root mean square" + slices;
    method.kl =
        "KL from the Gaussian with the cloud's mean and covariance to the equilibrium: a lower "
        "bound, which sampling raises by the floor";
    const transport::Wasserstein standard = sampling_floors(table_, n, false);
    floor.w1 = standard.w1 * spreads_.mean();
    floor.w2 = standard.w2 * std::sqrt(spreads_.squaredNorm() / kGaussianSlices);
    floor.kl = expected_divergence(n);
    const auto count = static_cast<double>(n);
    if (wanted.w1 || wanted.w2) {
      seconds += kGaussianSlices * 1e-9 * count * (18 + static_cast<double>(dim));
    }
    if (wanted.needs_kl()) seconds += moment_seconds(n, dim) + 1e-10 * std::pow(dim, 3);
  }

  void read(Statistics& cloud, Readings& readings) const override {
    if (wanted_.needs_kl()) readings.kl = divergence(cloud);
    if (!wanted_.w1 && !wanted_.w2) return;
    const Eigen::Map<const Vector> mean(mean_.data(), std::ssize(mean_));
    double absolute = 0;
    double square = 0;
    for (Eigen::Index slice = 0; slice < kGaussianSlices; ++slice) {
      const double spread = spreads_(slice);
      const Vector scaled = directions_.col(slice) / spread;
      cloud.sort_along({scaled.data(), mean_.size()}, -scaled.dot(mean));
      if (wanted_.w1) absolute += spread * cloud.absolute_cost(table_, 0).value;
      if (wanted_.w2) square += spread * spread * cloud.square_cost(table_, 0);
    }
    readings.w1 = absolute / kGaussianSlices;
    readings.w2 = std::sqrt(square / kGaussianSlices);
  }

 private:
  /// A cloud in a subspace would read as infinite, so it is blurred by 1e-4 of the equilibrium.
  static constexpr double kBlurVariance = 1e-8;

  [[nodiscard]] double divergence(Statistics& cloud) const {
    const Vector offset = mean_offset(cloud, mean_);
    std::vector<double> centre = mean_;
    Vector::Map(centre.data(), offset.size()) += offset;
    const Matrix fitted =
        to_matrix(cloud.second_moments(centre), mean_.size()) + kBlurVariance * covariance_;
    const Eigen::LLT<Matrix> factor(fitted);
    if (factor.info() != Eigen::Success) return INFINITY;
    const double spread_terms = precision_.cwiseProduct(fitted).sum() -
                                static_cast<double>(mean_.size()) + log_determinant_ -
                                log_determinant(factor);
    return std::max(0.0, (offset.dot(precision_ * offset) + spread_terms) / 2);
  }

  /// By Bartlett's decomposition the fitted determinant is a product of chi-squares, and the mean
  /// logarithm of one with k degrees of freedom is near log(k - 1 + 1 / 3k).
  [[nodiscard]] double expected_divergence(std::size_t n) const {
    double sum = 0;
    for (std::size_t k = 1; k <= mean_.size(); ++k) {
      const double freedom = static_cast<double>(n) - static_cast<double>(k);
      sum -= std::log(freedom < 1 ? kBlurVariance
                                  : (freedom - 1 + 1 / (3 * freedom)) / static_cast<double>(n));
    }
    return sum / 2;
  }

  std::vector<double> mean_;
  Matrix covariance_, precision_;
  double log_determinant_ = 0;
  Wanted wanted_;
  LineTable table_;
  Matrix directions_;  ///< A column each.
  Vector spreads_;     ///< The equilibrium's standard deviation along each.
};

/// About the saddle point, with S the cloud's second moments and m its mean, the opponent of x
/// gains at most tr(Q S) / 2 + m' P R^-1 P' m / 2. Its Gibbs response is its equilibrium moved by
/// R^-1 P' m, at a KL of beta times the second term. The other player is the same in turn.
class QuadraticReplyEstimator final : public Estimator {
 public:
  QuadraticReplyEstimator(const formula::QuadraticForm& form,
                          const meanfield::Pair<Gaussian>& saddle, double beta, Side side,
                          std::size_t n)
      : centre_(saddle[side].mean),
        curvature_(to_matrix(side == Side::kX ? form.q : form.r, centre_.size())),
        beta_(beta) {
    const Gaussian& other = saddle[meanfield::opponent(side)];
    Matrix coupling = to_matrix(form.p, saddle.x.mean.size());
    if (side == Side::kY) coupling.transposeInPlace();
    const Matrix half = coupling * to_matrix(other.covariance, other.mean.size());
    reply_ = half * Matrix(coupling.transpose());

    method.best_reply = "in closed form from the clouds' means and covariances";
    method.response_kl = "in closed form";
    const double spread =
        reply_.cwiseProduct(to_matrix(saddle[side].covariance, centre_.size())).sum();
    floor.response_kl = spread / (2 * static_cast<double>(n));
    floor.best_reply = (static_cast<double>(centre_.size()) / 2 + floor.response_kl) / beta;
    seconds = moment_seconds(n, centre_.size());
  }

  void read(Statistics& cloud, Readings& readings) const override {
    const Vector offset = mean_offset(cloud, centre_);
    const double reply = offset.dot(reply_ * offset) / 2;
    const Matrix moments = to_matrix(cloud.second_moments(centre_), centre_.size());
    readings.best_reply = curvature_.cwiseProduct(moments).sum() / 2 + reply;
    readings.response_kl = beta_ * reply;
  }

 private:
  std::vector<double> centre_;
  Matrix curvature_, reply_;
  double beta_;
};

}  // namespace

std::unique_ptr<Estimator> gaussian_estimator(const Gaussian& target, std::size_t n,
                                              Wanted wanted) {
  return std::make_unique<GaussianEstimator>(target, n, wanted);
}

std::unique_ptr<Estimator> quadratic_reply_estimator(const formula::QuadraticForm& form,
                                                     const meanfield::Pair<Gaussian>& saddle,
                                                     double beta, Side side, std::size_t n) {
  return std::make_unique<QuadraticReplyEstimator>(form, saddle, beta, side, n);
}

}  // namespace saddlefield::diagnostics
