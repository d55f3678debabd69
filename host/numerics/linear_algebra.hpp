#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

/// Eigen's products and decompositions, each compiled once.
namespace saddlefield::numerics {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using MatrixView = Eigen::Ref<const Matrix>;

inline Eigen::Map<const Vector> as_vector(std::span<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}
inline Eigen::Map<Vector> as_mutable_vector(std::span<double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}
inline std::vector<double> to_values(const Vector& vector) {
  return {vector.begin(), vector.end()};
}
/// A copy of a row-major array.
Matrix from_rows(std::span<const double> values, std::size_t rows, std::size_t columns);

/// a b and a'b. Long ones run in parallel over fixed bands, so the bytes never vary.
Matrix times(const MatrixView& a, const MatrixView& b);
Matrix transpose_times(const MatrixView& a, const MatrixView& b);

Vector solve_linear(const Matrix& matrix, const Vector& right);

struct SymmetricEigen {
  Vector values;  ///< Ascending.
  Matrix vectors;
};
SymmetricEigen symmetric_eigen(const Matrix& matrix);

struct GeneralEigen {
  Eigen::VectorXcd values;
  /// A real eigenvalue's column is its vector. For a pair, the one with positive imaginary part
  /// comes first, and the two columns are the real and imaginary parts of its vector.
  Matrix vectors;
};
/// Throws NumericalError if the iteration fails.
GeneralEigen general_eigen(const Matrix& matrix, bool with_vectors);

}  // namespace saddlefield::numerics
