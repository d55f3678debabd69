#include "analysis/theory/blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string_view>

#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

/// Squares and products of entries must neither overflow nor vanish.
constexpr double kLargestEntry = 1e50;

bool is_number(const Array& array) { return array.shape.empty(); }

void check_entries(const Array& array, std::string_view name) {
  const std::size_t count =
      std::accumulate(array.shape.begin(), array.shape.end(), std::size_t{1}, std::multiplies<>());
  if (array.shape.size() > 2 || array.values.empty() || count != array.values.size()) {
    throw InputError(fmt::format("{} must be a matrix, but has shape ({}) and {} values.", name,
                                 fmt::join(array.shape, ", "), array.values.size()));
  }
  double largest = 0;
  for (const double value : array.values) {
    if (!std::isfinite(value)) throw InputError(fmt::format("{} holds {}.", name, value));
    largest = std::max(largest, std::abs(value));
  }
  if (largest > kLargestEntry || (largest > 0 && largest < 1 / kLargestEntry)) {
    throw InputError(fmt::format(
        "{}'s largest entry is {:g}, but the limits are {:g} and {:g}. Rescale the payoff.", name,
        largest, 1 / kLargestEntry, kLargestEntry));
  }
}

/// The side of a square matrix, or 0 for a number, which fits any.
std::size_t side_of(const Array& array, std::string_view name) {
  if (is_number(array)) return 0;
  if (array.values.size() == 1) return 1;
  if (array.shape.size() != 2 || array.shape[0] != array.shape[1]) {
    throw InputError(fmt::format("{} must be square, but has shape ({}). Give it row by row.", name,
                                 fmt::join(array.shape, ", ")));
  }
  return array.shape[0];
}

/// The shape that P has, or must have, between sides n and m (0 where they are free).
std::pair<std::size_t, std::size_t> coupling_shape(const Array& p, std::size_t n, std::size_t m) {
  if (p.shape.size() == 2) return {p.shape[0], p.shape[1]};
  const std::size_t count = p.values.size();
  if (is_number(p)) {
    const std::size_t side = std::max({n, m, std::size_t{1}});
    return {side, side};
  }
  if (n == 0 && m == 0 && count > 1) {
    throw InputError("P could be one row or one column. Give Q or R as a matrix, or P a shape.");
  }
  if (n == 1 || (m == count && n != count)) return {1, count};
  return {count, 1};
}

Matrix shaped(const Array& array, std::size_t rows, std::size_t columns) {
  if (!is_number(array)) return to_matrix({{rows, columns}, array.values});
  return array.values[0] * Matrix::Identity(static_cast<Index>(rows), static_cast<Index>(columns));
}

bool is_symmetric(const Matrix& a) { return (a - a.transpose()).norm() <= 1e-12 * a.norm(); }

double reciprocal_or_one(double value) { return value > 0 ? 1 / value : 1; }

}  // namespace

Blocks::Blocks(const Array& q_given, const Array& p_given, const Array& r_given) {
  check_entries(q_given, "Q");
  check_entries(p_given, "P");
  check_entries(r_given, "R");
  const std::size_t q_side = side_of(q_given, "Q");
  const std::size_t r_side = side_of(r_given, "R");
  const auto [rows, columns] = coupling_shape(p_given, q_side, r_side);
  if ((q_side != 0 && q_side != rows) || (r_side != 0 && r_side != columns)) {
    throw InputError(fmt::format(
        "P is {} x {}, but must be {} x {}: a row for each of Q's, and a column for each of R's.",
        rows, columns, q_side != 0 ? q_side : rows, r_side != 0 ? r_side : columns));
  }
  if (rows + columns > QuadraticGame::kMaxSize) {
    throw InputError(fmt::format("P is {} x {}, but the limit is {} rows and columns together.",
                                 rows, columns, QuadraticGame::kMaxSize));
  }
  q = shaped(q_given, rows, rows);
  p = shaped(p_given, rows, columns);
  r = shaped(r_given, columns, columns);
  q_was_symmetric = is_symmetric(q);
  r_was_symmetric = is_symmetric(r);
  q = symmetric_part(q);
  r = symmetric_part(r);
  q_eigen = symmetric_eigen(q);
  r_eigen = symmetric_eigen(r);
}

Matrix Blocks::combine(double q_weight, double l_weight, double r_weight) const {
  Matrix a(size(), size());
  a.topLeftCorner(n(), n()) = q_weight * q;
  a.topRightCorner(n(), m()) = l_weight * p;
  a.bottomLeftCorner(m(), n()) = -l_weight * p.transpose();
  a.bottomRightCorner(m(), m()) = r_weight * r;
  return a;
}

Matrix Blocks::generator(double eta) const { return combine(1, std::sqrt(eta), eta); }

Matrix Blocks::jacobian(double eta) const {
  Matrix j = combine(1, 1, 1);
  j.bottomRows(m()) *= eta;
  return j;
}

Spectrum Blocks::spectrum(double eta) const {
  Matrix a = generator(eta);
  if (eta * r_eigen.norm() > q_eigen.norm()) a.reverseInPlace();
  Spectrum values = eigenvalues(a);
  std::ranges::sort(values, {}, [](const auto& z) { return std::pair(z.real(), z.imag()); });
  return values;
}

bool Blocks::has_undamped_mode() const {
  if (!semidefinite() || (q_eigen.definite() && r_eigen.definite())) return false;
  // Such a mode lies in ker Q x ker R, whatever the three matrices' scales, so judge it where
  // they are equal.
  const Spectrum values =
      eigenvalues(combine(reciprocal_or_one(q_eigen.norm()), reciprocal_or_one(norm_1(p)),
                          reciprocal_or_one(r_eigen.norm())));
  const double rounding = 8 * std::sqrt(static_cast<double>(size())) * kEpsilon;
  return std::ranges::any_of(values, [&](const auto& z) { return z.real() <= rounding; });
}

void check_eta(double eta) {
  if (!(eta >= QuadraticGame::kMinEta && eta <= QuadraticGame::kMaxEta)) {
    throw InputError(fmt::format("eta is {:g}, but must lie between {:g} and {:g}.", eta,
                                 QuadraticGame::kMinEta, QuadraticGame::kMaxEta));
  }
}

}  // namespace saddlefield::theory
