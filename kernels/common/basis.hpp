#pragma once

// A player's share of a spectral expansion: products of one Fourier or Chebyshev function an axis,
// the last axis running fastest. Fourier functions come as 1, cos, sin, cos 2, sin 2 and so on.

#include "kernels/common/functions.hpp"

namespace saddlefield::kernels {

/// The basis functions of player P, and their slopes, at a team's particles.
template <class P>
class Basis {
 public:
  using V = Lanes<double>;
  static constexpr int kAxes = P::kAxes;

  /// Outside the box that a Chebyshev basis was fitted on, everything is NaN.
  SF_DEVICE void evaluate(const BasisAxis* axes, const V* position, bool with_slopes) {
    for (int a = 0; a < kAxes; ++a) {
      size_[a] = axes[a].size;
      const V t = (position[P::axis_coordinate(a)] - V(axes[a].centre)) * V(axes[a].scale);
      fill(t, axes[a].scale, size_[a], value_[a], with_slopes ? slope_[a] : nullptr);
    }
  }

  /// The expansion with `coefficients`, differentiated along axis `along` unless that is -1.
  template <int kAxis = 0>
  SF_DEVICE V contract(const double*& coefficients, int along) const {
    const V* factors = along == kAxis ? slope_[kAxis] : value_[kAxis];
    V sum(0);
    for (int k = 0; k < size_[kAxis]; ++k) {
      if constexpr (kAxis + 1 == kAxes) {
        sum = sum + V(*coefficients++) * factors[k];
      } else {
        sum = sum + contract<kAxis + 1>(coefficients, along) * factors[k];
      }
    }
    return sum;
  }

  /// Adds every basis function, times `weight`, to the sums from `next` on.
  template <int kAxis = 0, class Sums>
  SF_DEVICE void tally(const V weight, Sums& sums, int& next) const {
    for (int k = 0; k < size_[kAxis]; ++k) {
      if constexpr (kAxis + 1 == kAxes) {
        sums.add(next++, value_[kAxis][k], weight);
      } else {
        tally<kAxis + 1>(weight * value_[kAxis][k], sums, next);
      }
    }
  }

 private:
  /// Both families obey f[k] = 2 c f[k - s] - f[k - 2 s], with c = cos t and s = 2, or c = t and
  /// s = 1.
  SF_FUNCTION static void fill(const V& t, double scale, int size, V* value, V* slope) {
    constexpr bool kPeriodic = P::kShape == Shape::kTorus;
    constexpr int kBack = kPeriodic ? 2 : 1;
    value[0] = V(1);
    if constexpr (kPeriodic) {
      const Angle<V> angle = Angle<V>::of(t);
      value[1] = angle.cosine();
      value[2] = angle.sine();
    } else {
      value[1] = where(abs(t) <= V(1 + 1e-12), t, V(not_a_number()));
    }
    const V twice = V(2) * value[1];
    if constexpr (kPeriodic) {
      value[3] = twice * value[1] - V(1);
      value[4] = twice * value[2];
    }
    for (int k = kPeriodic ? 5 : 2; k < size; ++k) {
      value[k] = twice * value[k - kBack] - value[k - 2 * kBack];
    }
    if (slope == nullptr) return;
    slope[0] = V(0);
    if constexpr (kPeriodic) {
      for (int k = 1; k < size; k += 2) {
        const double frequency = 0.5 * (k + 1) * scale;
        slope[k] = V(-frequency) * value[k + 1];
        slope[k + 1] = V(frequency) * value[k];
      }
    } else {
      slope[1] = V(scale) + V(0) * value[1];
      for (int k = 2; k < size; ++k) {
        slope[k] = V(2 * scale) * value[k - 1] + (twice * slope[k - 1] - slope[k - 2]);
      }
    }
  }

  V value_[room_for(kAxes)][kAxes == 0 ? 1 : max_modes(kAxes)];
  V slope_[room_for(kAxes)][kAxes == 0 ? 1 : max_modes(kAxes)];
  int size_[room_for(kAxes)];
};

}  // namespace saddlefield::kernels
