#pragma once

#include <vector>

#include "plan/spectral.hpp"

namespace saddlefield::plan {

/// The first `size` Fourier or Chebyshev functions on an interval, from their definitions. A
/// Fourier size is odd.
class AxisBasis {
 public:
  AxisBasis(const Interval& interval, int size) : interval_(interval), size_(size) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Interval& interval() const { return interval_; }
  [[nodiscard]] kernels::BasisAxis for_kernels() const;

  /// The `size` points at which interpolation is exact.
  [[nodiscard]] double node(int j) const;
  /// Row-major, from values at the nodes to coefficients.
  [[nodiscard]] std::vector<double> analysis() const;
  /// Function `k` at `u`, or its slope.
  [[nodiscard]] double at(int k, double u, bool slope) const;
  /// The size of function k's slope over most of the interval.
  [[nodiscard]] double steepness(int k) const;

 private:
  Interval interval_;
  int size_;
};

}  // namespace saddlefield::plan
