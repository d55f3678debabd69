#pragma once

#include <vector>

#include "analysis/theory/blocks.hpp"

namespace saddlefield::theory {

/// The rotations that P drives, and the damping that each sees on average when P dominates.
class Averaging {
 public:
  explicit Averaging(const Blocks& blocks);

  /// The least, over the groups of modes that share a frequency, of S's least eigenvalue on them.
  [[nodiscard]] double rate(double eta) const;
  /// |S| over the least gap between distinct frequencies of sqrt(eta) L.
  [[nodiscard]] double ratio(double eta) const;

  /// P's positive singular values, ascending.
  [[nodiscard]] const Vector& singular_values() const { return singular_values_; }

 private:
  /// Q and R, compressed onto a group.
  struct Group {
    Matrix q, r;
  };

  std::vector<Group> groups_;
  Vector singular_values_;
  double gap_;
  double q_norm_;
  double r_norm_;
};

}  // namespace saddlefield::theory
