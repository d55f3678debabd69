#include "analysis/theory/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/MatrixFunctions>

namespace saddlefield::theory {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index kBand = 128;
/// Enough to sum 2^64 terms of a series.
constexpr int kDoublings = 64;

}  // namespace

Matrix to_matrix(const Array& array) {
  return Eigen::Map<const RowMajor>(array.values.data(), static_cast<Index>(array.shape[0]),
                                    static_cast<Index>(array.shape[1]));
}

Array to_array(const Matrix& matrix) {
  Array array{{static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols())},
              std::vector<double>(static_cast<std::size_t>(matrix.size()))};
  Eigen::Map<RowMajor>(array.values.data(), matrix.rows(), matrix.cols()) = matrix;
  return array;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows(), b.cols());
  const auto fill_band = [&](Index first) {
    const Index width = std::min(kBand, b.cols() - first);
    result.middleCols(first, width).noalias() = a * b.middleCols(first, width);
  };
  if (b.cols() <= kBand) {
    fill_band(0);
    return result;
  }
#pragma omp parallel for schedule(dynamic)
  for (Index first = 0; first < b.cols(); first += kBand) fill_band(first);
  return result;
}

Matrix symmetric_part(const Matrix& a) { return (a + a.transpose()) / 2; }

double norm_1(const Matrix& a) { return a.cwiseAbs().colwise().sum().maxCoeff(); }

Matrix solve(const Matrix& a, const Matrix& b) { return a.partialPivLu().solve(b); }

bool is_definite(const Matrix& symmetric) {
  return symmetric.allFinite() && Eigen::LLT<Matrix>(symmetric).info() == Eigen::Success;
}

Matrix exponential(const Matrix& a) { return a.exp(); }

std::optional<Matrix> solve_stein(Matrix f, Matrix w) {
  // Each pass doubles the number of terms of sum_k F^k W F'^k.
  for (int pass = 0; pass < kDoublings && w.allFinite(); ++pass) {
    if (f.squaredNorm() < kEpsilon) return symmetric_part(w);
    w += product(product(f, w), f.transpose());
    f = product(f, f);
  }
  return std::nullopt;
}

std::optional<Matrix> solve_lyapunov(const Matrix& a, const Matrix& w) {
  // The Cayley transform takes the right half-plane into the unit disc. A shift midway between the
  // extreme moduli needs the fewest doublings.
  const Matrix identity = Matrix::Identity(a.rows(), a.cols());
  const double shift = std::sqrt(norm_1(a) / norm_1(solve(a, identity)));
  const Matrix resolvent = solve(a + shift * identity, identity);
  return solve_stein(identity - 2 * shift * resolvent,
                     2 * shift * product(product(resolvent, w), resolvent.transpose()));
}

}  // namespace saddlefield::theory
