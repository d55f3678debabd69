#pragma once

// The operations on packs that need a particular instruction, each with a portable form. Assembly
// serves every vector width, and spares each compilation the intrinsics' header.

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/pack.hpp"

#ifdef SF_VECTOR_LIBM
#define SF_LIBM __attribute__((simd("notinbranch"), const))
#else
#define SF_LIBM
#endif

// NOLINTBEGIN(readability-redundant-declaration, readability-named-parameter)
extern "C" {
SF_LIBM float atanf(float) noexcept;
SF_LIBM double atan(double) noexcept;
SF_LIBM float erff(float) noexcept;
SF_LIBM double erf(double) noexcept;
}
// NOLINTEND(readability-redundant-declaration, readability-named-parameter)

/// Sets each part of `result` by the instruction whose name is `stem` and the suffix for T.
#define SF_INSTRUCTION(stem, operands, ...)       \
  if constexpr (sizeof(T) == 4) {                 \
    SF_ASSEMBLE(stem "ps " operands, __VA_ARGS__) \
  } else {                                        \
    SF_ASSEMBLE(stem "pd " operands, __VA_ARGS__) \
  }
#define SF_ASSEMBLE(text, ...) \
  SF_EACH(N, Native<T> value; asm(text : "=v"(value) : __VA_ARGS__); result.part[i] = value)

namespace saddlefield::kernels {

SF_INLINE double floor(double u) { return __builtin_floor(u); }
SF_INLINE double sqrt(double u) { return __builtin_sqrt(u); }

/// Applies a scalar function to each lane, in a loop that the compiler can vectorise.
template <class T, int N, class Function>
SF_INLINE Pack<T, N> by_lanes(const Pack<T, N>& a, Function function) {
  T lanes[N * kNativeLanes<T>];
  store(lanes, a);
#pragma omp simd
  for (int i = 0; i < N * kNativeLanes<T>; ++i) lanes[i] = function(lanes[i]);
  return Pack<T, N>::from(lanes);
}

/// The larger of `bound` and `u`. A NaN in `u` is kept.
template <class T, int N>
SF_INLINE Pack<T, N> at_least(const Pack<T, N>& bound, const Pack<T, N>& u) {
#ifdef SF_X86_VECTORS
  Pack<T, N> result;
  SF_INSTRUCTION("vmax", "%2, %1, %0", "v"(bound.part[i]), "v"(u.part[i]))
  return result;
#else
  return where(u < bound, bound, u);
#endif
}

/// The smaller of `bound` and `u`. A NaN in `u` is kept.
template <class T, int N>
SF_INLINE Pack<T, N> at_most(const Pack<T, N>& bound, const Pack<T, N>& u) {
#ifdef SF_X86_VECTORS
  Pack<T, N> result;
  SF_INSTRUCTION("vmin", "%2, %1, %0", "v"(bound.part[i]), "v"(u.part[i]))
  return result;
#else
  return where(bound < u, bound, u);
#endif
}

template <class T, int N>
SF_INLINE Pack<T, N> floor(const Pack<T, N>& u) {
#ifdef SF_X86_VECTORS
  Pack<T, N> result;
  if constexpr (kVectorBytes == 64) {
    SF_INSTRUCTION("vrndscale", "$9, %1, %0", "v"(u.part[i]))
  } else {
    SF_INSTRUCTION("vround", "$9, %1, %0", "v"(u.part[i]))
  }
  return result;
#else
  return by_lanes(u, [](T lane) { return static_cast<T>(__builtin_floor(lane)); });
#endif
}

template <class T, int N>
SF_INLINE Pack<T, N> sqrt(const Pack<T, N>& u) {
#ifdef SF_X86_VECTORS
  Pack<T, N> result;
  SF_INSTRUCTION("vsqrt", "%1, %0", "v"(u.part[i]))
  return result;
#else
  return by_lanes(u, [](T lane) { return static_cast<T>(__builtin_sqrt(lane)); });
#endif
}

template <class T, int N>
SF_INLINE Pack<T, N> inverse(const Pack<T, N>& u) {
  return Pack<T, N>(1) / u;
}

template <class T, int N>
SF_INLINE Pack<T, N> quotient(const Pack<T, N>& u, const Pack<T, N>& v) {
  return u / v;
}

/// 1/sqrt(u) within 4 ulp. Where an estimate is refined, 0 and infinity give NaN.
template <class T, int N, class V = Pack<T, N>>
SF_INLINE V rsqrt(const Pack<T, N>& u) {
#ifdef SF_X86_VECTORS
  if constexpr (kVectorBytes == 64 || kIsFloat<V>) {
    V result;
    if constexpr (kVectorBytes == 64) {
      SF_INSTRUCTION("vrsqrt14", "%1, %0", "v"(u.part[i]))
    } else {
      SF_INSTRUCTION("vrsqrt", "%1, %0", "v"(u.part[i]))
    }
    const V defect = V(1) - u * result * result;
    V series(0.5);
    if constexpr (!kIsFloat<V>) series = series + defect * (V(0.375) + defect * V(0.3125));
    return result + result * series * defect;
  }
#endif
  return inverse(sqrt(u));
}

#ifdef SF_X86_VECTORS
constexpr bool kHasScaling = kVectorBytes == 64;
#else
constexpr bool kHasScaling = false;
#endif

/// u - floor(u), and 0 for an infinite u. Only where kHasScaling.
template <class T, int N>
SF_INLINE Pack<T, N> above_floor(const Pack<T, N>& u) {
  Pack<T, N> result;
  SF_INSTRUCTION("vreduce", "$9, %1, %0", "v"(u.part[i]))
  return result;
}

/// u 2^floor(v). Only where kHasScaling.
template <class T, int N>
SF_INLINE Pack<T, N> scaled(const Pack<T, N>& u, const Pack<T, N>& v) {
  Pack<T, N> result;
  SF_INSTRUCTION("vscalef", "%2, %1, %0", "v"(u.part[i]), "v"(v.part[i]))
  return result;
}

template <class T, int N>
SF_INLINE Pack<T, N> atan(const Pack<T, N>& u) {
  return by_lanes(u, [](T lane) -> T { return sizeof(T) == 4 ? ::atanf(lane) : ::atan(lane); });
}

template <class T, int N>
SF_INLINE Pack<T, N> erf(const Pack<T, N>& u) {
  return by_lanes(u, [](T lane) -> T { return sizeof(T) == 4 ? ::erff(lane) : ::erf(lane); });
}

/// Keeps the compiler from reading `vector` from memory again at each use.
template <class Vector>
SF_INLINE Vector in_register(Vector vector) {
#ifdef SF_X86_VECTORS
  asm("" : "+v"(vector));
#endif
  return vector;
}

template <int N>
SF_INLINE Pack<Wide, N> multiply_low_words(const Pack<Wide, N>& a, const Pack<Wide, N>& b) {
#ifdef SF_X86_VECTORS
  Pack<Wide, N> result;
  using T = Wide;
  SF_ASSEMBLE("vpmuludq %2, %1, %0", "v"(a.part[i]), "vm"(b.part[i]))
  return result;
#else
  const Pack<Wide, N> low(0xffffffff);
  return (a & low) * (b & low);
#endif
}

}  // namespace saddlefield::kernels
