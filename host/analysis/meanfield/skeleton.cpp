#include "analysis/meanfield/skeleton.hpp"

#include <utility>

namespace saddlefield::meanfield {
namespace {

/// The product of every ordered pair of columns.
Matrix column_products(const Matrix& matrix) {
  Matrix products(matrix.rows(), matrix.cols() * matrix.cols());
  for (Eigen::Index k = 0; k < products.cols(); ++k) {
    products.col(k) = matrix.col(k / matrix.cols()).cwiseProduct(matrix.col(k % matrix.cols()));
  }
  return products;
}

}  // namespace

std::optional<Skeleton> Skeleton::find(const Grid& grid, const Fibres& fibres,
                                       const CompressionGoal& goal) {
  std::array<RowBasis, 2> bases;
  for (std::size_t a = 0; a < 2; ++a) {
    std::mt19937_64 random;
    std::optional<RowBasis> basis = row_basis([&] { return fibres(a, random); }, goal);
    if (!basis) return std::nullopt;
    bases[a] = std::move(*basis);
  }
  if (2 * bases[0].rows.size() * bases[1].rows.size() > grid.size()) return std::nullopt;
  return Skeleton(std::move(bases[0]), std::move(bases[1]));
}

Skeleton::Skeleton(RowBasis first, RowBasis second)
    : weights_{std::move(first.weights), std::move(second.weights)} {
  for (const Eigen::Index i : first.rows) {
    for (const Eigen::Index j : second.rows) nodes_.push_back(i * weights_[1].rows() + j);
  }
}

bool Skeleton::fills_an_axis() const {
  return 4 * weights_[0].cols() > 3 * weights_[0].rows() ||
         4 * weights_[1].cols() > 3 * weights_[1].rows();
}

Eigen::Map<const Matrix> Skeleton::as_table(std::span<const double> masses) const {
  return {masses.data(), weights_[1].rows(), weights_[0].rows()};
}

Vector Skeleton::spread(const Vector& values) const {
  const Eigen::Map<const Matrix> table(values.data(), weights_[1].cols(), weights_[0].cols());
  const Matrix all = times(weights_[1], times(table, weights_[0].transpose()));
  return Eigen::Map<const Vector>(all.data(), all.size());
}

Vector Skeleton::gather(std::span<const double> masses) const {
  const Matrix few = times(transpose_times(weights_[1], as_table(masses)), weights_[0]);
  return Eigen::Map<const Vector>(few.data(), few.size());
}

Matrix Skeleton::gram(std::span<const double> masses) const {
  const Matrix sums = times(transpose_times(column_products(weights_[1]), as_table(masses)),
                            column_products(weights_[0]));
  const Eigen::Index outer = weights_[0].cols();
  const Eigen::Index inner = weights_[1].cols();
  Matrix result(outer * inner, outer * inner);
  for (Eigen::Index k = 0; k < sums.cols(); ++k) {
    result.block(k / outer * inner, k % outer * inner, inner, inner) =
        Eigen::Map<const Matrix>(sums.col(k).data(), inner, inner);
  }
  return result;
}

}  // namespace saddlefield::meanfield
