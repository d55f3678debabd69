#include "numerics/cross_approximation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace saddlefield::numerics {
namespace {

constexpr std::size_t kSampleSize = 320;
constexpr std::size_t kPivotsPerRound = 96;
constexpr std::size_t kMaxRank = 1200;
constexpr std::size_t kMaxBasisRows = 96;
/// A sample's small pivots may be far from the largest entries elsewhere, and would amplify them.
constexpr double kPivotRange = 1e-3;

/// One index from each of kSampleSize strata, and the `extra` ones.
Indices sample_indices(std::size_t count, Indices extra, std::mt19937_64& random) {
  if (count <= kSampleSize) return first_indices(count);
  for (std::size_t k = 0; k < kSampleSize; ++k) {
    const std::size_t first = k * count / kSampleSize;
    const std::size_t width = (k + 1) * count / kSampleSize - first;
    extra.push_back(static_cast<Eigen::Index>(first + random() % width));
  }
  std::ranges::sort(extra);
  extra.erase(std::unique(extra.begin(), extra.end()), extra.end());
  return extra;
}

struct Pivots {
  Indices rows, columns;
  Matrix left, right;    ///< The eliminated crosses, within the sample.
  double remainder = 0;  ///< The largest entry that is left.
};

/// Complete pivoting, until no entry is above `floor` or there are `most` pivots.
Pivots eliminate(Matrix block, double floor, std::size_t most) {
  Pivots pivots{.left = Matrix(block.rows(), most), .right = Matrix(block.cols(), most)};
  Vector peaks = block.cwiseAbs().colwise().maxCoeff();
  for (Eigen::Index k = 0;; ++k) {
    Eigen::Index row = 0;
    Eigen::Index column = 0;
    pivots.remainder = peaks.maxCoeff(&column);
    if (pivots.remainder <= floor || pivots.rows.size() == most) {
      pivots.left.conservativeResize(Eigen::NoChange, k);
      pivots.right.conservativeResize(Eigen::NoChange, k);
      return pivots;
    }
    block.col(column).cwiseAbs().maxCoeff(&row);
    const double root = std::sqrt(pivots.remainder);
    pivots.left.col(k) = block.col(column) / root;
    pivots.right.col(k) = block.row(row).transpose() * (root / block(row, column));
    for (Eigen::Index j = 0; j < block.cols(); ++j) {
      block.col(j) -= pivots.right(j, k) * pivots.left.col(k);
      peaks[j] = block.col(j).cwiseAbs().maxCoeff();
    }
    pivots.rows.push_back(row);
    pivots.columns.push_back(column);
  }
}

/// Appends to `own` the new factors on every node. `slab` holds the matrix along the pivots' lines,
/// `other` the opposite old factor there, and `triangle` the opposite new one. Returns where each
/// new factor is largest: the best guesses for the next pivots.
Indices append_factors(Matrix& own, Matrix slab, const Matrix& other, const Matrix& triangle) {
  if (own.cols() > 0) slab -= times(own, other.transpose());
  triangle.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(slab);
  Indices largest(slab.cols());
  for (Eigen::Index k = 0; k < slab.cols(); ++k) slab.col(k).cwiseAbs().maxCoeff(&largest[k]);
  own.conservativeResize(Eigen::NoChange, own.cols() + slab.cols());
  own.rightCols(slab.cols()) = slab;
  return largest;
}

}  // namespace

Indices first_indices(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Indices picked(const Indices& from, const Indices& positions) {
  Indices result;
  for (const Eigen::Index position : positions) result.push_back(from[position]);
  return result;
}

CompressedMatrix compress(const Entries& entries, std::size_t rows, std::size_t columns,
                          const CompressionGoal& goal) {
  const Indices all_rows = first_indices(rows);
  const Indices all_columns = first_indices(columns);
  const bool whole = std::max(rows, columns) <= kSampleSize;
  const bool table_fits = rows * columns <= goal.max_numbers;
  const std::size_t max_rank =
      std::min(kMaxRank, (table_fits ? rows * columns / 2 : goal.max_numbers) / (rows + columns));
  CompressedMatrix result{.left = Matrix(rows, 0), .right = Matrix(columns, 0)};
  const auto tabulate = [&] {
    return CompressedMatrix{.table = entries(all_rows, all_columns), .largest = result.largest};
  };
  std::mt19937_64 random;
  Indices next_rows;
  Indices next_columns;
  for (;;) {
    const Indices some_rows = sample_indices(rows, next_rows, random);
    const Indices some_columns = sample_indices(columns, next_columns, random);
    Matrix block = entries(some_rows, some_columns);
    result.largest = std::max(result.largest, block.cwiseAbs().maxCoeff());
    const auto rank = static_cast<std::size_t>(result.left.cols());
    if (rank > 0) {
      block -= times(result.left(some_rows, Eigen::all),
                     result.right(some_columns, Eigen::all).transpose());
    }
    const double noise = (whole ? 16 : 64) * std::numeric_limits<double>::epsilon() *
                         (goal.size + result.largest) * (1 + static_cast<double>(rank) / 64);
    const double floor = std::max(goal.tolerance, noise);
    const double peak = block.cwiseAbs().maxCoeff();
    if (peak <= 2 * floor) return result;
    if (rank == max_rank) {
      result.shortfall = peak;
      return table_fits ? tabulate() : result;
    }
    Pivots pivots = eliminate(std::move(block), whole ? floor : std::max(floor, kPivotRange * peak),
                              whole ? max_rank : std::min(kPivotsPerRound, max_rank - rank));
    if (whole && pivots.remainder <= floor) {
      return {std::move(pivots.left), std::move(pivots.right), {}, result.largest};
    }
    // If even a steady decay would not arrive in time, go straight to the table.
    const auto reached = static_cast<double>(rank + pivots.rows.size());
    const bool hopeless =
        reached * std::log(result.largest / floor) >
        static_cast<double>(max_rank) * std::log(result.largest / pivots.remainder);
    if (table_fits && (whole || (hopeless && pivots.rows.size() == kPivotsPerRound))) {
      return tabulate();
    }
    const Indices pivot_rows = picked(some_rows, pivots.rows);
    const Indices pivot_columns = picked(some_columns, pivots.columns);
    const Matrix left_at_pivots = result.left(pivot_rows, Eigen::all);
    next_rows = append_factors(result.left, entries(all_rows, pivot_columns),
                               result.right(pivot_columns, Eigen::all),
                               pivots.right(pivots.columns, Eigen::all));
    next_columns = append_factors(result.right, entries(pivot_rows, all_columns).transpose(),
                                  left_at_pivots, pivots.left(pivots.rows, Eigen::all));
  }
}

std::optional<RowBasis> row_basis(const std::function<Matrix()>& draw_columns,
                                  const CompressionGoal& goal) {
  RowBasis basis;
  for (double largest = 0;;) {
    Matrix block = draw_columns();
    largest = std::max(largest, block.cwiseAbs().maxCoeff());
    const double floor = std::max(
        goal.tolerance, 16 * std::numeric_limits<double>::epsilon() * (goal.size + largest));
    if (basis.rows.empty()) {
      basis.weights.resize(block.rows(), 0);
    } else {
      block -= times(basis.weights, block(basis.rows, Eigen::all));
    }
    // Fresh columns are never fitted quite as well as those that chose the rows.
    if (block.cwiseAbs().maxCoeff() <= 8 * floor) break;
    Pivots pivots = eliminate(std::move(block), floor, kMaxBasisRows - basis.rows.size());
    if (pivots.remainder > floor) return std::nullopt;
    Matrix& added = pivots.left;
    const Matrix triangle = added(pivots.rows, Eigen::all);
    triangle.triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(added);
    basis.weights -= times(added, basis.weights(pivots.rows, Eigen::all));
    basis.weights.conservativeResize(Eigen::NoChange, basis.weights.cols() + added.cols());
    basis.weights.rightCols(added.cols()) = added;
    basis.rows.insert(basis.rows.end(), pivots.rows.begin(), pivots.rows.end());
  }
  if (basis.rows.empty()) return RowBasis{{0}, Matrix::Zero(basis.weights.rows(), 1)};
  return basis;
}

}  // namespace saddlefield::numerics
