#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "numerics/linear_algebra.hpp"

namespace saddlefield::numerics {

using Indices = std::vector<Eigen::Index>;
Indices first_indices(std::size_t count);
/// The elements of `from` at `positions`.
Indices picked(const Indices& from, const Indices& positions);

/// Gives the entries of a matrix at some rows and columns.
using Entries = std::function<Matrix(const Indices& rows, const Indices& columns)>;

/// Either left right', or the whole table where that is smaller.
struct CompressedMatrix {
  Matrix left, right, table;
  double largest = 0;    ///< The largest entry that was seen.
  double shortfall = 0;  ///< What was left, if the limits stopped it short of the tolerance.
};

struct CompressionGoal {
  double tolerance;
  double size;  ///< Of the numbers from which entries are made, for their rounding.
  std::size_t max_numbers;
};

/// Gaussian elimination with pivots from changing samples of the matrix, until a fresh sample has
/// nothing left above the tolerance. It reads O(rank (rows + columns)) entries.
CompressedMatrix compress(const Entries& entries, std::size_t rows, std::size_t columns,
                          const CompressionGoal& goal);

/// Each column of a matrix is `weights` times its own entries in `rows`.
struct RowBasis {
  Indices rows;  ///< At least one.
  Matrix weights;
};

/// For a matrix with too many columns to read: it takes fresh ones from `draw_columns` until the
/// basis predicts them to the tolerance. Empty if that takes very many rows.
std::optional<RowBasis> row_basis(const std::function<Matrix()>& draw_columns,
                                  const CompressionGoal& goal);

}  // namespace saddlefield::numerics
