#include "numerics/linear_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>

#include "saddlefield/error.hpp"

namespace saddlefield::numerics {
namespace {

constexpr Eigen::Index kBandRows = 2048;

/// Products with fewer multiplications than this are not worth waking threads for.
bool is_long_product(const MatrixView& a, const MatrixView& b) {
  return static_cast<double>(a.size()) * static_cast<double>(b.cols()) > 2e7;
}

}  // namespace

Matrix from_rows(std::span<const double> values, std::size_t rows, std::size_t columns) {
  return Eigen::Map<const Matrix>(values.data(), static_cast<Eigen::Index>(columns),
                                  static_cast<Eigen::Index>(rows))
      .transpose();
}

Matrix times(const MatrixView& a, const MatrixView& b) {
  Matrix product(a.rows(), b.cols());
#pragma omp parallel for schedule(dynamic) if (is_long_product(a, b))
  for (Eigen::Index first = 0; first < a.rows(); first += kBandRows) {
    const Eigen::Index rows = std::min(kBandRows, a.rows() - first);
    product.middleRows(first, rows).noalias() = a.middleRows(first, rows) * b;
  }
  return product;
}

Matrix transpose_times(const MatrixView& a, const MatrixView& b) {
  Matrix sum = Matrix::Zero(a.cols(), b.cols());
#pragma omp parallel for ordered schedule(dynamic) if (is_long_product(a, b))
  for (Eigen::Index first = 0; first < a.rows(); first += kBandRows) {
    const Eigen::Index rows = std::min(kBandRows, a.rows() - first);
    const Matrix part = a.middleRows(first, rows).transpose() * b.middleRows(first, rows);
#pragma omp ordered
    sum += part;
  }
  return sum;
}

Vector solve_linear(const Matrix& matrix, const Vector& right) {
  return matrix.partialPivLu().solve(right);
}

SymmetricEigen symmetric_eigen(const Matrix& matrix) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

GeneralEigen general_eigen(const Matrix& matrix, bool with_vectors) {
  const Eigen::EigenSolver<Matrix> solver(matrix, with_vectors);
  if (solver.info() != Eigen::Success) {
    throw NumericalError("The iteration for the eigenvalues did not converge.");
  }
  return {solver.eigenvalues(), with_vectors ? solver.pseudoEigenvectors() : Matrix()};
}

}  // namespace saddlefield::numerics
