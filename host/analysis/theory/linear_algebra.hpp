#pragma once

#include <Eigen/Core>
#include <complex>
#include <limits>
#include <optional>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::theory {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Index = Eigen::Index;
using Spectrum = std::vector<std::complex<double>>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// Requires two axes.
Matrix to_matrix(const Array& array);
Array to_array(const Matrix& matrix);

/// a b, threaded over fixed bands of columns, so the bytes do not depend on the thread count.
Matrix product(const Matrix& a, const Matrix& b);
Matrix symmetric_part(const Matrix& a);
/// The largest sum of magnitudes in a column.
double norm_1(const Matrix& a);
/// Requires `a` invertible.
Matrix solve(const Matrix& a, const Matrix& b);
/// Whether Cholesky succeeds.
bool is_definite(const Matrix& symmetric);

/// In no order. For a graded matrix, put the large rows first. Throws NumericalError.
Spectrum eigenvalues(const Matrix& a);

struct SymmetricEigen {
  Vector values;   ///< Ascending.
  Matrix vectors;  ///< Orthonormal columns.

  [[nodiscard]] double norm() const { return values.cwiseAbs().maxCoeff(); }
  /// Eigenvalues no larger than this are zero but for rounding.
  [[nodiscard]] double tolerance() const {
    return 8 * static_cast<double>(values.size()) * kEpsilon * norm();
  }
  [[nodiscard]] bool semidefinite() const { return values[0] >= -tolerance(); }
  [[nodiscard]] bool definite() const { return values[0] > tolerance(); }
  /// The projector onto the kernel.
  [[nodiscard]] Matrix kernel() const;
  /// The matrix with these eigenvectors and other eigenvalues.
  [[nodiscard]] Matrix with_values(const Vector& others) const;
};

SymmetricEigen symmetric_eigen(const Matrix& symmetric);
/// Ascending.
Vector symmetric_eigenvalues(const Matrix& symmetric);

/// An eigenvector of the least eigenvalue, at the cost of one tridiagonal reduction.
Vector least_mode(const Matrix& symmetric);

Matrix exponential(const Matrix& a);

/// The solution of C = F C F' + W, if the powers of F decay.
std::optional<Matrix> solve_stein(Matrix f, Matrix w);
/// The solution of A C + C A' = W, if A's eigenvalues have positive real parts.
std::optional<Matrix> solve_lyapunov(const Matrix& a, const Matrix& w);

}  // namespace saddlefield::theory
