#pragma once

// Vectors for the CPU, on GCC's and Clang's vector extensions.

#include "kernels/common/number.hpp"

#define SF_PRAGMA(text) _Pragma(#text)
#define SF_UNROLL SF_PRAGMA(GCC unroll 32)
#define SF_LAMBDA __attribute__((always_inline))

namespace saddlefield::kernels {

#if defined(SF_VECTOR_BYTES)
constexpr int kVectorBytes = SF_VECTOR_BYTES;
#elif defined(__AVX512DQ__)
constexpr int kVectorBytes = 64;
#define SF_X86_VECTORS
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#define SF_X86_VECTORS
#else
constexpr int kVectorBytes = 16;
#endif

template <class T, int kBytes = kVectorBytes>
struct VectorOf {
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(kBytes)));
  typedef T Unaligned __attribute__((vector_size(kBytes), aligned(sizeof(T))));
  // NOLINTEND(modernize-use-using)
};

template <class T>
using Native = typename VectorOf<T>::Type;

template <class T>
constexpr int kNativeLanes = kVectorBytes / sizeof(T);

/// N of the machine's vectors, used as one number. Each operation is done on all before the next
/// begins, which hides the latency of long chains such as polynomials.
template <class T, int N>
struct Pack {
  Native<T> part[N];

  Pack() = default;
  SF_INLINE explicit Pack(T value) {
    SF_UNROLL for (int i = 0; i < N; ++i) part[i] = value - Native<T>{};
  }

  SF_INLINE static Pack from(const T* address) {
    Pack result;
    const auto* vectors = reinterpret_cast<const typename VectorOf<T>::Unaligned*>(address);
    SF_UNROLL for (int i = 0; i < N; ++i) result.part[i] = vectors[i];
    return result;
  }
};

template <class T, int N>
struct Element<Pack<T, N>> {
  using Type = T;
};

/// All ones in the lanes where a comparison of T holds.
template <class T, int N>
struct Mask {
  decltype(Native<T>{} < Native<T>{}) part[N];
};

/// The body of a function that gives a `Result` whose part `i` is `value`.
#define SF_BY_PARTS(Result, value)                                \
  Result result;                                                  \
  SF_UNROLL for (int i = 0; i < N; ++i) result.part[i] = (value); \
  return result

#define SF_BINARY(Result, Operand, symbol)                                                 \
  template <class T, int N>                                                                \
  SF_INLINE Result<T, N> operator symbol(const Operand<T, N>& a, const Operand<T, N>& b) { \
    using Value = Result<T, N>;                                                            \
    SF_BY_PARTS(Value, a.part[i] symbol b.part[i]);                                        \
  }

SF_BINARY(Pack, Pack, +)
SF_BINARY(Pack, Pack, -)
SF_BINARY(Pack, Pack, *)
SF_BINARY(Pack, Pack, /)
SF_BINARY(Pack, Pack, &)
SF_BINARY(Pack, Pack, |)
SF_BINARY(Pack, Pack, ^)
SF_BINARY(Mask, Pack, <)
SF_BINARY(Mask, Pack, <=)
SF_BINARY(Mask, Pack, ==)

template <class T, int N, class V = Pack<T, N>>
SF_INLINE V operator-(const Pack<T, N>& a) {
  SF_BY_PARTS(V, -a.part[i]);
}

template <class T, int N, class V = Pack<T, N>>
SF_INLINE V operator<<(const Pack<T, N>& a, int bits) {
  SF_BY_PARTS(V, a.part[i] << bits);
}

template <class T, int N, class V = Pack<T, N>>
SF_INLINE V operator>>(const Pack<T, N>& a, int bits) {
  SF_BY_PARTS(V, a.part[i] >> bits);
}

template <class T, int N, class V = Pack<T, N>>
SF_INLINE V where(const Mask<T, N>& mask, const Pack<T, N>& yes, const Pack<T, N>& no) {
  SF_BY_PARTS(V, mask.part[i] ? yes.part[i] : no.part[i]);
}

template <class T, int N>
SF_INLINE void store(T* address, const Pack<T, N>& value) {
  auto* vectors = reinterpret_cast<typename VectorOf<T>::Unaligned*>(address);
  SF_UNROLL for (int i = 0; i < N; ++i) vectors[i] = value.part[i];
}

/// The same bits as another type of the same width.
template <class To, class T, int N, class V = Pack<To, N>>
SF_INLINE V reinterpret(const Pack<T, N>& a) {
  SF_BY_PARTS(V, (Native<To>)a.part[i]);
}

/// The same values as another type.
template <class To, class T, int N, int M = N * sizeof(To) / sizeof(T)>
SF_INLINE Pack<To, M> convert(const Pack<T, N>& a) {
  constexpr int kIn = N > M ? 2 : 1;
  constexpr int kOut = M > N ? 2 : 1;
  Pack<To, M> result;
  SF_UNROLL for (int i = 0; i < N / kIn; ++i) {
    using Source = typename VectorOf<T, kIn * kVectorBytes>::Type;
    using Target = typename VectorOf<To, kOut * kVectorBytes>::Type;
    Source source;
    __builtin_memcpy(&source, &a.part[kIn * i], sizeof source);
    const Target target = __builtin_convertvector(source, Target);
    __builtin_memcpy(&result.part[kOut * i], &target, sizeof target);
  }
  return result;
}

/// The sum of a vector's lanes, by halves.
template <class T, int kBytes = kVectorBytes>
SF_INLINE T sum_of_lanes(const typename VectorOf<T, kBytes>::Type& vector) {
  if constexpr (kBytes == 2 * sizeof(T)) {
    return vector[0] + vector[1];
  } else {
    typename VectorOf<T, kBytes / 2>::Type half[2];
    __builtin_memcpy(&half, &vector, sizeof half);
    return sum_of_lanes<T, kBytes / 2>(half[0] + half[1]);
  }
}

}  // namespace saddlefield::kernels
