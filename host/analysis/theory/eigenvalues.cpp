// Eigen's Schur solver always builds the whole triangular factor, and its symmetric solver every
// eigenvalue. A curve over eta needs thousands of spectra and lowest modes and nothing more,
// so these continue from Eigen's reductions, several times faster.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/theory/linear_algebra.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

constexpr int kSweepsPerEigenvalue = 300;
constexpr int kLaguerreSteps = 200;

/// A power of two near the largest magnitude, by which a matrix divides exactly.
double binary_scale(const Matrix& a) {
  const double largest = a.cwiseAbs().maxCoeff();
  return largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

/// Ahues and Tisseur's test, which keeps the small eigenvalues of a graded matrix accurate.
bool splits_above(const Matrix& h, Index k) {
  const double below = std::abs(h(k, k - 1));
  if (below < 1e-140) return true;
  double near = std::abs(h(k - 1, k - 1)) + std::abs(h(k, k));
  if (below <= kEpsilon * near) {
    const double apart = std::abs(h(k - 1, k - 1) - h(k, k));
    if (below * std::abs(h(k - 1, k)) <= kEpsilon * std::abs(h(k, k)) * apart) return true;
  }
  // A skew matrix keeps a zero diagonal, and a repeated eigenvalue no distance `apart`.
  if (k > 1) near += std::abs(h(k - 1, k - 2));
  if (k + 1 < h.rows()) near += std::abs(h(k + 1, k));
  return below <= kEpsilon * kEpsilon * near;
}

void append_block_eigenvalues(const Matrix& h, Index k, Spectrum& spectrum) {
  const double half_gap = (h(k, k) - h(k + 1, k + 1)) / 2;
  const double cross = h(k, k + 1) * h(k + 1, k);
  const double discriminant = half_gap * half_gap + cross;
  const double root = std::sqrt(std::abs(discriminant));
  if (discriminant < 0) {
    spectrum.emplace_back(h(k + 1, k + 1) + half_gap, root);
    spectrum.emplace_back(h(k + 1, k + 1) + half_gap, -root);
    return;
  }
  const double far = half_gap + std::copysign(root, half_gap);
  spectrum.emplace_back(h(k + 1, k + 1) + far);
  spectrum.emplace_back(far == 0 ? h(k + 1, k + 1) : h(k + 1, k + 1) - cross / far);
}

/// Reflects rows and columns k to k + Size - 1 of the window [low, high], so that `v` falls on its
/// first axis.
template <int Size>
void reflect(Matrix& h, const std::array<double, 3>& v, Index k, Index low, Index high) {
  const double length = std::copysign(std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]), v[0]);
  if (length == 0) return;
  const double head = v[0] + length;
  const double u1 = v[1] / head;
  const double u2 = v[2] / head;
  const double tau = head / length;
  const auto apply = [&](double* a, Index stride) {
    double sum = a[0] + u1 * a[stride];
    if constexpr (Size == 3) sum += u2 * a[2 * stride];
    sum *= tau;
    a[0] -= sum;
    a[stride] -= sum * u1;
    if constexpr (Size == 3) a[2 * stride] -= sum * u2;
  };
  if (k > low) {
    h(k, k - 1) = -length;
    for (Index i = 1; i < Size; ++i) h(k + i, k - 1) = 0;
  }
  for (Index j = k; j <= high; ++j) apply(&h(k, j), 1);
  double* const column = &h(0, k);
  const Index stride = h.rows();
  const Index last = std::min(k + 3, high);
#pragma omp simd
  for (Index i = low; i <= last; ++i) apply(column + i, stride);
}

/// One double-shift QR step on the window [low, high] of a Hessenberg matrix.
void francis_sweep(Matrix& h, Index low, Index high, int sweeps) {
  double a = h(high - 1, high - 1);
  double d = h(high, high);
  double cross = h(high - 1, high) * h(high, high - 1);
  if (sweeps % 10 == 0) {  // An unrelated shift breaks a stalemate.
    const Index k = sweeps % 20 == 0 ? low + 2 : high;
    const double size = std::abs(h(k, k - 1)) + std::abs(h(k - 1, k - 2));
    a = d = h(k, k) + 0.75 * size;
    cross = -0.4375 * size * size;
  }
  const double corner = h(low, low);
  const double below = h(low + 1, low);
  reflect<3>(h,
             {((corner - a) * (corner - d) - cross) / below + h(low, low + 1),
              (corner - a) + (h(low + 1, low + 1) - d), h(low + 2, low + 1)},
             low, low, high);
  for (Index k = low + 1; k < high - 1; ++k) {
    reflect<3>(h, {h(k, k - 1), h(k + 1, k - 1), h(k + 2, k - 1)}, k, low, high);
  }
  reflect<2>(h, {h(high - 1, high - 2), h(high, high - 2), 0}, high - 1, low, high);
}

/// Drops the subdiagonal entries that are rounding beside the window's norm: the last resort
/// for a cluster, which the stricter test may never accept.
void split_by_norm(Matrix& h, Index low, Index high) {
  const Index size = high - low + 1;
  const double floor = kEpsilon * h.block(low, low, size, size).norm();
  for (Index k = low + 1; k <= high; ++k) {
    if (std::abs(h(k, k - 1)) <= floor) h(k, k - 1) = 0;
  }
}

/// Laguerre's iteration rises to the least root of a tridiagonal matrix's characteristic polynomial
/// without passing it. Requires entries of order 1.
double least_root(const Vector& diagonal, const Vector& off) {
  const Index size = diagonal.size();
  const auto degree = static_cast<double>(size);
  const double reach = diagonal.cwiseAbs().maxCoeff() + 2 * off.cwiseAbs().maxCoeff();
  double x = diagonal.minCoeff() - 2 * off.cwiseAbs().maxCoeff() - 8 * kEpsilon * reach;
  for (int step = 0; step < kLaguerreSteps; ++step) {
    // With the pivots p of T - x: slope = -p'/p and bend = -p''/p, summed into the first two
    // logarithmic derivatives of the determinant.
    double inverse = 0, slope = 0, bend = 0, first = 0, second = 0;
    for (Index i = 0; i < size; ++i) {
      const double carry = i > 0 ? off[i - 1] * off[i - 1] * inverse : 0;
      const double pivot = diagonal[i] - x - carry;
      if (pivot <= 0) return x;
      inverse = 1 / pivot;
      bend = carry * (bend + 2 * slope * slope) * inverse;
      slope = (1 + carry * slope) * inverse;
      first += slope;
      second += slope * slope + bend;
    }
    const double spread = std::max(0.0, (degree - 1) * (degree * second - first * first));
    const double rise = degree / (first + std::sqrt(spread));
    x += rise;
    if (!(rise > kEpsilon * reach)) break;
  }
  return x;
}

/// Inverse iteration. `shift` lies just below the least eigenvalue, so no pivoting is needed.
Vector lowest_mode(const Vector& diagonal, const Vector& off, double shift) {
  const Index size = diagonal.size();
  Vector inverse(size);
  Vector mode(size);
  for (Index i = 0; i < size; ++i) {
    const double carry = i > 0 ? off[i - 1] * off[i - 1] * inverse[i - 1] : 0;
    inverse[i] = 1 / std::max(diagonal[i] - shift - carry, kEpsilon * kEpsilon);
    // The lowest mode has these signs, so this start is never orthogonal to it.
    mode[i] = i == 0 ? 1 : (off[i - 1] > 0 ? -mode[i - 1] : mode[i - 1]);
  }
  for (int pass = 0; pass < 2; ++pass) {
    for (Index i = 1; i < size; ++i) mode[i] -= off[i - 1] * inverse[i - 1] * mode[i - 1];
    mode[size - 1] *= inverse[size - 1];
    for (Index i = size - 2; i >= 0; --i) mode[i] = (mode[i] - off[i] * mode[i + 1]) * inverse[i];
    mode /= mode.cwiseAbs().maxCoeff();
  }
  return mode;
}

Eigen::SelfAdjointEigenSolver<Matrix> solve_symmetric(const Matrix& symmetric, int options) {
  Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric, options);
  if (solver.info() != Eigen::Success) {
    throw NumericalError("A symmetric eigenvalue problem did not converge. Rescale the matrices.");
  }
  return solver;
}

}  // namespace

Spectrum eigenvalues(const Matrix& a) {
  const double scale = binary_scale(a);
  Matrix h = Eigen::HessenbergDecomposition<Matrix>(Matrix(a / scale)).matrixH();
  Spectrum spectrum;
  spectrum.reserve(static_cast<std::size_t>(h.rows()));
  int sweeps = 0;
  for (Index high = h.rows() - 1; high >= 0;) {
    Index low = high;
    while (low > 0 && !splits_above(h, low)) --low;
    if (low > 0) h(low, low - 1) = 0;
    if (low >= high - 1) {
      if (low == high) spectrum.emplace_back(h(high, high));
      if (low < high) append_block_eigenvalues(h, low, spectrum);
      high = low - 1;
      sweeps = 0;
    } else if (++sweeps > kSweepsPerEigenvalue) {
      throw NumericalError("The spectrum did not converge. Rescale the matrices.");
    } else {
      francis_sweep(h, low, high, sweeps);
      if (sweeps > 8) split_by_norm(h, low, high);
    }
  }
  for (auto& value : spectrum) value *= scale;
  return spectrum;
}

Matrix SymmetricEigen::kernel() const {
  return with_values((values.array().abs() <= tolerance()).cast<double>());
}

Matrix SymmetricEigen::with_values(const Vector& others) const {
  return product(vectors * others.asDiagonal(), vectors.transpose());
}

SymmetricEigen symmetric_eigen(const Matrix& symmetric) {
  const auto solver = solve_symmetric(symmetric, Eigen::ComputeEigenvectors);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Vector symmetric_eigenvalues(const Matrix& symmetric) {
  return solve_symmetric(symmetric, Eigen::EigenvaluesOnly).eigenvalues();
}

Vector least_mode(const Matrix& symmetric) {
  const Index size = symmetric.rows();
  if (size == 1 || symmetric.isZero(0)) return Vector::Unit(size, 0);
  const Eigen::Tridiagonalization<Matrix> reduced(symmetric * (1 / binary_scale(symmetric)));
  const Vector diagonal = reduced.diagonal();
  const Vector off = reduced.subDiagonal();
  Vector mode = lowest_mode(diagonal, off, least_root(diagonal, off) - 16 * kEpsilon);
  const Vector weights = reduced.householderCoefficients();
  for (Index k = size - 2; k >= 0; --k) {
    const auto essential = reduced.packedMatrix().col(k).tail(size - k - 2);
    const double along = weights[k] * (mode[k + 1] + essential.dot(mode.tail(size - k - 2)));
    mode[k + 1] -= along;
    mode.tail(size - k - 2) -= along * essential;
  }
  return mode;
}

}  // namespace saddlefield::theory
