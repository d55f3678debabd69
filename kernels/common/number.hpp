#pragma once

#include "kernels/common/layout.hpp"

namespace saddlefield::kernels {

/// The IEEE layout of a floating-point type.
template <class T>
struct Format;

template <>
struct Format<float> {
  using Bits = Word;
  static constexpr int kWidth = 32;
  static constexpr int kMantissa = 23;
  static constexpr int kBias = 127;
  /// Adding this rounds to a whole number, and leaves that number in the low bits.
  static constexpr float kRounder = 0x1.8p23F;
};

template <>
struct Format<double> {
  using Bits = Wide;
  static constexpr int kWidth = 64;
  static constexpr int kMantissa = 52;
  static constexpr int kBias = 1023;
  static constexpr double kRounder = 0x1.8p52;
};

/// `Type` is the number in each lane of V.
template <class V>
struct Element {
  using Type = V;
};

template <class V>
using ElementOf = typename Element<V>::Type;

template <class V>
constexpr bool kIsFloat = sizeof(ElementOf<V>) == sizeof(float);

template <int kValue>
struct Constant {
  static constexpr int kIs = kValue;
};

/// Calls `body` with Constant<0> to Constant<kCount - 1>.
template <int kCount, class Body>
SF_INLINE void for_each_constant(Body&& body) {
  if constexpr (kCount > 0) {
    for_each_constant<kCount - 1>(body);
    body(Constant<kCount - 1>{});
  }
}

template <class T>
SF_INLINE constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
SF_INLINE constexpr T larger(T a, T b) {
  return a > b ? a : b;
}

/// How many `unit`s hold `count`.
template <class T>
SF_INLINE constexpr T divide_up(T count, decltype(count) unit) {
  return (count + unit - 1) / unit;
}

template <class T>
SF_INLINE constexpr T round_up(T count, decltype(count) unit) {
  return divide_up(count, unit) * unit;
}

/// The length of an array that holds `count` items, which may be none.
SF_INLINE constexpr int room_for(int count) { return count > 0 ? count : 1; }

}  // namespace saddlefield::kernels
