#pragma once

// The functions of the formula language, for any number type V, without branches or tables.
// The polynomials are minimax fits or Taylor series. Subnormal numbers lose their digits. With eps
// the type's machine epsilon, tests/kernels holds each function to the bound that its comment
// states.

#include "kernels/common/team.hpp"

namespace saddlefield::kernels {

constexpr double kPi = 3.141592653589793;
constexpr double kLn2 = 0.6931471805599453;
constexpr double kLog2E = 1.4426950408889634;

SF_INLINE double infinity() { return reinterpret<double>(Wide{0x7ff} << 52); }
SF_INLINE double not_a_number() { return reinterpret<double>(Wide{0xfff} << 51); }

template <class V>
using FormatOf = Format<ElementOf<V>>;

template <class V>
SF_DEVICE auto bits_of(const V& u) {
  return reinterpret<typename FormatOf<V>::Bits>(u);
}

template <class V, class Bits>
SF_DEVICE V from_bits(const Bits& bits) {
  return reinterpret<ElementOf<V>>(bits);
}

template <class V>
SF_DEVICE auto sign_bit(const V& u) {
  using Bits = decltype(bits_of(u));
  return bits_of(u) & Bits(typename FormatOf<V>::Bits{1} << (FormatOf<V>::kWidth - 1));
}

/// c0 + c1 u + c2 u^2 + ...
template <class V, class... Rest>
SF_DEVICE V polynomial(const V& u, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return V(first);
  } else {
    return polynomial(u, rest...) * u + V(first);
  }
}

template <class V>
SF_DEVICE V abs(const V& u) {
  using Bits = decltype(bits_of(u));
  return from_bits<V>(bits_of(u) & Bits(~typename FormatOf<V>::Bits{0} >> 1));
}

/// `size`, which is not negative, with the sign of `u`.
template <class V>
SF_DEVICE V with_sign_of(const V& u, const V& size) {
  return from_bits<V>(bits_of(size) | sign_bit(u));
}

template <class V>
SF_DEVICE V relu(const V& u) {
  return at_least(V(0), u);
}

// Any normal number times the largest power of two is at least 2, so clamping gives the step. A
// NaN passes through, as it would not through a comparison.
template <class V>
SF_DEVICE V step(const V& u) {
  return at_most(V(1), relu(u * V(kIsFloat<V> ? 0x1p127 : 0x1p1023)));
}

template <class V>
SF_DEVICE V sign(const V& u) {
  return at_most(V(1), at_least(V(-1), u * V(kIsFloat<V> ? 0x1p127 : 0x1p1023)));
}

template <class V>
SF_DEVICE auto is_number(const V& u) {
  return u == u;  // NOLINT(misc-redundant-expression)
}

template <class V>
SF_DEVICE V min(const V& u, const V& v) {
  return where(is_number(u), at_most(u, v), u);
}

template <class V>
SF_DEVICE V max(const V& u, const V& v) {
  return where(is_number(u), at_least(u, v), u);
}

template <class V>
SF_DEVICE V rsqrt_or_zero(const V& u) {
  return where(u == V(0), V(0), rsqrt(u));
}

template <class V>
SF_DEVICE V round_to_float(const V& u) {
  return convert<ElementOf<V>>(convert<float>(u));
}

/// 2^u as scale (1 + fraction series), with |fraction| <= 1/2 and scale a power of two.
template <class V>
struct PowerOfTwo {
  V scale;
  V fraction;
  V series;

  SF_DEVICE explicit PowerOfTwo(const V& u) {
    using F = FormatOf<V>;
    // At the two clamps the exponent field is all zeros or all ones: 0 or infinity.
    const V clamped = at_most(V(F::kBias + 1), at_least(V(-F::kBias), u));
    const V rounded = clamped + V(F::kRounder + F::kBias);
    fraction = clamped - (rounded - V(F::kRounder + F::kBias));
    scale = from_bits<V>(bits_of(rounded) << F::kMantissa);
    if constexpr (kIsFloat<V>) {
      series = polynomial(fraction, 0.693147038, 0.240222907, 0.0555069598, 0.00966922977,
                          0.00132679727);
    } else {
      series = polynomial(fraction, 0.69314718055994532, 0.2402265069591011, 0.055504108664820548,
                          0.0096181291076016588, 0.0013333558146709472, 1.540353044842762e-4,
                          1.5252733527570702e-5, 1.321543928142934e-6, 1.0178193226697517e-7,
                          7.0731430433523554e-9, 4.4348641174800298e-10);
    }
  }
};

/// Relative error under 3 eps. The type's last half power of two counts as infinity.
template <class V>
SF_DEVICE V exp2(const V& u) {
  if constexpr (kHasFastExp2 && kIsFloat<V>) {
    return fast_exp2(u);
  } else if constexpr (kHasScaling && kIsFloat<V>) {
    return scaled(polynomial(above_floor(u), 1, 0.693151312, 0.24016445, 0.0557999129,
                             0.00901703067, 0.00186712991),
                  u);
  } else if constexpr (kHasScaling) {
    return scaled(polynomial(above_floor(u), 1, 0.693147180559909, 0.24022650696094668,
                             0.055504108632585869, 0.0096181293844632324, 0.0013333544569945002,
                             0.00015403939738808397, 1.5244895801818885e-5, 1.3310800526206544e-6,
                             9.4696536095232395e-8, 9.9353216570213332e-9),
                  u);
  } else {
    const PowerOfTwo<V> power(u);
    return (power.series * power.fraction + V(1)) * power.scale;
  }
}

/// Relative error under (3 + |u|) eps.
template <class V>
SF_DEVICE V exp(const V& u) {
  return exp2(u * V(kLog2E));
}

/// exp(u) - 1, without cancellation near 0.
template <class V>
SF_DEVICE V expm1(const V& u) {
  const PowerOfTwo<V> power(u * V(kLog2E));
  return power.series * power.fraction * power.scale + (power.scale - V(1));
}

/// The logarithm of a positive, finite, normal number. Relative error under 3 eps.
template <class V>
SF_DEVICE V log_of_normal(const V& u) {
  using F = FormatOf<V>;
  using Bits = decltype(bits_of(u));
  // u = 2^exponent m, with m between sqrt(1/2) and sqrt(2).
  const Bits biased =
      (bits_of(u) + (bits_of(V(1)) - bits_of(V(0.7071067811865476)))) >> F::kMantissa;
  const V m = from_bits<V>(bits_of(u) + bits_of(V(1)) - (biased << F::kMantissa));
  const V exponent = from_bits<V>(biased | bits_of(V(F::kRounder))) - V(F::kRounder + F::kBias);
  const V s = (m - V(1)) / (m + V(1));
  const V z = s * s;
  if constexpr (kIsFloat<V>) {
    return s * polynomial(z, 2, 0.666667764, 0.399775373, 0.298718529) + exponent * V(kLn2);
  } else {
    return s * polynomial(z, 2, 0.66666666666667345, 0.39999999999414342, 0.28571428742469365,
                          0.2222219856411738, 0.18183564830775451, 0.15314036825177274,
                          0.14796094871763959) +
           exponent * V(kLn2);
  }
}

template <class V>
SF_DEVICE V log(const V& u) {
  const V not_positive = where(u == V(0), V(-infinity()), V(not_a_number()));
  return where(V(0) < u, where(u == V(infinity()), u, log_of_normal(u)), not_positive);
}

/// An angle as a whole number of half turns and a rest of at most a quarter turn. Sine and cosine
/// err by under 2 eps, absolutely, for angles up to 1e4 in float and 1e8 in double.
template <class V>
struct Angle {
  V rest;
  decltype(bits_of(V())) flip;  ///< The sign bit, after an odd number of half turns.

  SF_DEVICE static Angle of(const V& u) {
    using F = FormatOf<V>;
    const V rounded = u * V(1 / kPi) + V(F::kRounder);
    const V turns = rounded - V(F::kRounder);
    // Pi in three pieces, short enough that the first two products are exact.
    constexpr double kHigh = kIsFloat<V> ? 0x1.92p1 : 0x1.921fb5p1;
    constexpr double kMiddle = kIsFloat<V> ? 0x1.fb4p-11 : 0x1.110b46p-25;
    constexpr double kLow = kIsFloat<V> ? 0x1.4442d2p-23 : 0x1.1a62633145c07p-53;
    return {u - turns * V(kHigh) - turns * V(kMiddle) - turns * V(kLow), bits_of(rounded)
                                                                             << (F::kWidth - 1)};
  }

  [[nodiscard]] SF_DEVICE V sine() const {
    const V z = rest * rest;
    V series;
    if constexpr (kIsFloat<V>) {
      series = polynomial(z, 1, -0.166666604, 0.00833308671, -1.98109941e-4, 2.60864664e-6);
    } else {
      series = polynomial(z, 1, -0.16666666666666666, 0.0083333333333332104, -1.9841269841214696e-4,
                          2.755731921202518e-6, -2.5052106949919984e-8, 1.6058943391324469e-10,
                          -7.6430828506527149e-13, 2.7220929127751136e-15);
    }
    return series * from_bits<V>(bits_of(rest) ^ flip);
  }

  [[nodiscard]] SF_DEVICE V cosine() const {
    const V z = rest * rest;
    V series;
    if constexpr (kIsFloat<V>) {
      series = polynomial(z, 1, -0.499999318, 0.0416639736, -0.00138557979, 2.31912695e-5);
    } else {
      series = polynomial(z, 1, -0.49999999999999982, 0.041666666666664337, -0.0013888888888784412,
                          2.4801587278924811e-5, -2.7557316503700285e-7, 2.0876566611905229e-9,
                          -1.14630088353039e-11, 4.6099612289730821e-14);
    }
    return from_bits<V>(bits_of(series) ^ flip);
  }
};

template <class V>
SF_DEVICE V sin(const V& u) {
  return Angle<V>::of(u).sine();
}

template <class V>
SF_DEVICE V cos(const V& u) {
  return Angle<V>::of(u).cosine();
}

template <class V>
SF_DEVICE V tan(const V& u) {
  return quotient(sin(u), cos(u));
}

// The next six have a relative error under (16 + 2 |u|) eps.

template <class V>
SF_DEVICE V sinh(const V& u) {
  const V rise = expm1(abs(u));
  return with_sign_of(u, V(0.5) * rise * (V(1) + inverse(rise + V(1))));
}

template <class V>
SF_DEVICE V cosh(const V& u) {
  const V rise = exp(abs(u));
  return V(0.5) * (rise + inverse(rise));
}

/// exp(-2 |u|), and 1 over 1 plus that. The compiler shares them between tanh and its slope.
template <class V>
struct Saturation {
  V fall;
  V share;

  SF_DEVICE explicit Saturation(const V& u)
      : fall(exp2(V(-2 * kLog2E) * abs(u))), share(inverse(V(1) + fall)) {}
};

template <class V>
SF_DEVICE V tanh(const V& u) {
  const Saturation<V> far(u);
  const V z = u * u;
  V series;
  if constexpr (kIsFloat<V>) {
    series = polynomial(z, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315);
  } else {
    series = polynomial(z, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835, -1382.0 / 155925,
                        21844.0 / 6081075, -929569.0 / 638512875, 6404582.0 / 10854718875);
  }
  return where(z < V(0.03), u * series, with_sign_of(u, (V(1) - far.fall) * far.share));
}

template <class V>
SF_DEVICE V sech2(const V& u) {
  const Saturation<V> far(u);
  return V(4) * far.fall * (far.share * far.share);
}

template <class V>
SF_DEVICE V sigmoid(const V& u) {
  return inverse(V(1) + exp2(u * V(-kLog2E)));
}

template <class V>
SF_DEVICE V softplus(const V& u) {
  const V fall = exp2(V(-kLog2E) * abs(u));
  const V sum = V(1) + fall;
  return relu(u) + (log_of_normal(sum) + (fall - (sum - V(1))));
}

/// As in C: a negative base needs a whole exponent. Relative error under (4 + 4 |v log|u||) eps.
template <class V>
SF_DEVICE V pow(const V& u, const V& v) {
  const V size = where(v == V(0), V(1), exp2(v * V(kLog2E) * log(abs(u))));
  const V parity = v - V(2) * floor(V(0.5) * v);
  const V negative = where(parity == V(0), V(1), where(parity == V(1), V(-1), V(not_a_number())));
  return size * where(u < V(0), negative, V(1));
}

template <class V>
SF_DEVICE V pow_or_zero(const V& u, const V& v) {
  return where(u == V(0), where(v == V(0), V(1), V(0)), pow(u, v));
}

}  // namespace saddlefield::kernels
