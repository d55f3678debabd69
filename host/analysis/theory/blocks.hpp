#pragma once

#include "analysis/theory/linear_algebra.hpp"
#include "saddlefield/quadratic.hpp"

namespace saddlefield::theory {

/// A quadratic game's matrices. With S = diag(Q, eta R) and L = [[0, P], [-P', 0]], the vector
/// phi = (sqrt(eta) x, y) follows dphi/dt = -A phi, where A = S + sqrt(eta) L.
struct Blocks {
  Matrix q, p, r;
  SymmetricEigen q_eigen, r_eigen;
  bool q_was_symmetric = true;
  bool r_was_symmetric = true;

  /// See QuadraticGame's constructor.
  Blocks(const Array& q_given, const Array& p_given, const Array& r_given);

  [[nodiscard]] Index n() const { return q.rows(); }
  [[nodiscard]] Index m() const { return r.rows(); }
  [[nodiscard]] Index size() const { return n() + m(); }
  [[nodiscard]] bool semidefinite() const {
    return q_eigen.semidefinite() && r_eigen.semidefinite();
  }

  /// diag(Q, R) and L, each times its weight.
  [[nodiscard]] Matrix combine(double q_weight, double l_weight, double r_weight) const;
  /// A.
  [[nodiscard]] Matrix generator(double eta) const;
  /// J = [[Q, P], [-eta P', eta R]], which moves (x, y) itself.
  [[nodiscard]] Matrix jacobian(double eta) const;
  /// A's eigenvalues, by real and then imaginary part.
  [[nodiscard]] Spectrum spectrum(double eta) const;
  /// Whether a convex-concave game has a mode that nothing damps. That is the same for every eta.
  [[nodiscard]] bool has_undamped_mode() const;
};

/// Throws InputError for an eta out of QuadraticGame's range.
void check_eta(double eta);

}  // namespace saddlefield::theory
