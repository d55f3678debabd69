#pragma once

#include <optional>
#include <vector>

#include "analysis/theory/blocks.hpp"

namespace saddlefield::theory {

/// The Lyapunov functions G = I - eps B of one projector Pi, where B = M + M' and
/// M = -(I + (L Pi)'(L Pi))^-1 (L Pi)'. None of it depends on eta.
struct Hypocoercive {
  LyapunovKind kind;
  Matrix b;
  Vector b_values;  ///< Ascending; empty where B is 0.
  /// diag(Q, 0), L and diag(0, R) in B's eigenbasis, where every G is diagonal.
  Matrix q, l, r;
  /// The lowest eigenvectors of Q and R in that basis. One of them sets the rate at eps = 0.
  Vector q_mode, r_mode;

  /// `projector` is kPiQ, kPiR or kPi0.
  Hypocoercive(const Blocks& blocks, LyapunovKind projector);

  [[nodiscard]] bool trivial() const { return b_values.size() == 0; }
  [[nodiscard]] Matrix form(double eps) const;
};

/// The bound of G = I.
LyapunovBound norm_bound(const Blocks& blocks, double eta);

/// The best bound over the families and their eps. `mu`, which no rate exceeds, ends the search.
LyapunovBound hypocoercive_bound(const Blocks& blocks, std::span<const Hypocoercive> families,
                                 double eta, double mu);

/// The solution G of (A - rate)'G + G(A - rate) = I.
std::optional<Matrix> equation_form(const Blocks& blocks, double eta, double rate);
/// The bound of `equation_form`, at a rate somewhat below a positive `mu`.
std::optional<LyapunovBound> equation_bound(const Blocks& blocks, double eta, double mu);

}  // namespace saddlefield::theory
