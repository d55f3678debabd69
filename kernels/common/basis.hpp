#pragma once

// A player's share of a spectral expansion: products of one Fourier or Chebyshev function an axis,
// the last axis running fastest. Fourier functions come as 1, cos, sin, cos 2, sin 2 and so on.

#include "kernels/common/functions.hpp"

namespace saddlefield::kernels {

/// The functions of one axis, at a team's particles.
template <bool kPeriodic>
class AxisFunctions {
 public:
  using V = Lanes<double>;

  /// Outside the box that a Chebyshev basis was fitted on, everything is NaN.
  SF_DEVICE void place(const BasisAxis& axis, const V& coordinate) {
    size_ = axis.size;
    scale_ = axis.scale;
    const V t = (coordinate - V(axis.centre)) * V(axis.scale);
    if constexpr (kPeriodic) {
      const Angle<V> angle = Angle<V>::of(t);
      first_ = angle.cosine();
      second_ = angle.sine();
    } else {
      first_ = where(abs(t) <= V(1 + 1e-12), t, V(not_a_number()));
      second_ = V(1) + V(0) * first_;
    }
  }

  [[nodiscard]] SF_DEVICE int size() const { return size_; }

  /// Calls `visit(k, value, factor, shape)` for each function. Its slope is `factor` times `shape`.
  template <class Visit>
  SF_DEVICE void for_each(Visit visit) const {
    visit(0, V(1), 0.0, V(0));
    // These are cosines and sines, or Chebyshev's polynomials of the first and second kind.
    Recurrence first{V(1), first_};
    Recurrence second{V(0), second_};
    const V twice = V(2) * first_;
    for (int k = 1; k < size_; k += kPeriodic ? 2 : 1) {
      const double frequency = (kPeriodic ? 0.5 * (k + 1) : k) * scale_;
      visit(k, first.last, kPeriodic ? -frequency : frequency, second.last);
      if constexpr (kPeriodic) visit(k + 1, second.last, frequency, first.last);
      first.advance(twice);
      second.advance(twice);
    }
  }

 private:
  struct Recurrence {
    V before;
    V last;

    SF_DEVICE void advance(const V& twice) {
      const V next = twice * last - before;
      before = last;
      last = next;
    }
  };

  V first_;
  V second_;
  double scale_;
  int size_;
};

/// The basis functions of player P, and their slopes, at a team's particles. With one axis each is
/// used once, and is made where it is used. With more they are tabulated.
template <class P>
class Basis {
 public:
  using V = Lanes<double>;
  static constexpr int kAxes = P::kAxes;

  SF_DEVICE void evaluate(const BasisAxis* axes, const V* position, bool with_slopes) {
    for (int a = 0; a < kAxes; ++a)
      evaluate_axis(a, axes[a], position[P::axis_coordinate(a)], with_slopes);
  }

  /// The expansion with `coefficients`, differentiated along axis `along` unless that is -1.
  template <int kAxis = 0>
  SF_DEVICE V contract(const double*& coefficients, int along) const {
    V sum(0);
    if constexpr (kAxes == 1) {
      axes_[0].for_each([&](int k, const V& value, double factor, const V& shape) SF_LAMBDA {
        sum = sum + (along == 0 ? V(coefficients[k] * factor) * shape : V(coefficients[k]) * value);
      });
    } else {
      const V* factors = along == kAxis ? slope_[kAxis] : value_[kAxis];
      for (int k = 0; k < axes_[kAxis].size(); ++k) {
        if constexpr (kAxis + 1 == kAxes) {
          sum = sum + V(*coefficients++) * factors[k];
        } else {
          sum = sum + contract<kAxis + 1>(coefficients, along) * factors[k];
        }
      }
    }
    return sum;
  }

  /// Adds every basis function, times `weight`, to the sums from `next` on.
  template <int kAxis = 0, class Sums>
  SF_DEVICE void tally(const V weight, Sums& sums, int& next) const {
    if constexpr (kAxes == 1) {
      axes_[0].for_each([&](int, const V& value, double, const V&)
                            SF_LAMBDA { sums.add(next++, value, weight); });
    } else {
      for (int k = 0; k < axes_[kAxis].size(); ++k) {
        if constexpr (kAxis + 1 == kAxes) {
          sums.add(next++, value_[kAxis][k], weight);
        } else {
          tally<kAxis + 1>(weight * value_[kAxis][k], sums, next);
        }
      }
    }
  }

 private:
  static constexpr int kTabulated = kAxes > 1 ? max_modes(kAxes) : 1;

  SF_BODY void evaluate_axis(int a, const BasisAxis& axis, const V& coordinate, bool with_slopes) {
    axes_[a].place(axis, coordinate);
    if constexpr (kAxes > 1) {
      axes_[a].for_each([&](int k, const V& value, double factor, const V& shape) SF_LAMBDA {
        value_[a][k] = value;
        if (with_slopes) slope_[a][k] = V(factor) * shape;
      });
    }
  }

  AxisFunctions<P::kShape == Shape::kTorus> axes_[room_for(kAxes)];
  V value_[room_for(kAxes)][kTabulated];
  V slope_[room_for(kAxes)][kTabulated];
};

}  // namespace saddlefield::kernels
