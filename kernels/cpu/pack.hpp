#pragma once

// Vectors for the CPU, on GCC's and Clang's vector extensions.

#include "kernels/common/number.hpp"

#define SF_PRAGMA(text) _Pragma(#text)
#define SF_UNROLL SF_PRAGMA(GCC unroll 32)
#define SF_LAMBDA __attribute__((always_inline))

/// Repeats a statement for each constant `i` below `count`, which is at most 16. A loop would do
/// the same, but is unrolled so late that a module takes twice as long to compile.
#define SF_EACH(count, ...) \
  SF_EIGHT(0, count, __VA_ARGS__) if constexpr ((count) > 8) { SF_EIGHT(8, count, __VA_ARGS__) }
#define SF_EIGHT(first, ...) SF_FOUR(first, __VA_ARGS__) SF_FOUR((first) + 4, __VA_ARGS__)
#define SF_FOUR(first, ...) SF_TWO(first, __VA_ARGS__) SF_TWO((first) + 2, __VA_ARGS__)
#define SF_TWO(first, ...) SF_ONE(first, __VA_ARGS__) SF_ONE((first) + 1, __VA_ARGS__)
#define SF_ONE(index, count, ...)                         \
  if constexpr (constexpr int i = (index); i < (count)) { \
    __VA_ARGS__;                                          \
  }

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
  SF_INLINE explicit Pack(T value){SF_EACH(N, part[i] = value - Native<T>{})}

  SF_INLINE static Pack from(const T* address) {
    Pack result;
    SF_EACH(N,
            result.part[i] = reinterpret_cast<const typename VectorOf<T>::Unaligned*>(address)[i])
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
#define SF_BY_PARTS(Result, value)     \
  Result result;                       \
  SF_EACH(N, result.part[i] = (value)) \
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
  // A pointer declared `auto` would lose the type's alignment.
  SF_EACH(N, reinterpret_cast<typename VectorOf<T>::Unaligned*>(address)[i] = value.part[i])
}

/// The same bits as another type of the same width.
template <class To, class T, int N, class V = Pack<To, N>>
SF_INLINE V reinterpret(const Pack<T, N>& a) {
  SF_BY_PARTS(V, (Native<To>)a.part[i]);
}

template <int... kItems>
struct Indices {};

template <int kCount, int... kItems>
struct Count : Count<kCount - 1, kCount - 1, kItems...> {};

template <int... kItems>
struct Count<0, kItems...> : Indices<kItems...> {};

/// The lanes kLane of `a` and `b` end to end.
template <class Result, int... kLane, class Vector>
SF_INLINE Result picked(Vector a, Vector b) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, kLane...);
#else
  constexpr int kCount = sizeof a / sizeof a[0];
  return Result{(kLane < kCount ? a : b)[kLane % kCount]...};
#endif
}

using HalfOfFloats = VectorOf<float, kVectorBytes / 2>::Type;

template <int kFirst, int... kLane>
SF_INLINE Native<double> widened(Native<float> a, Indices<kLane...> /*lanes*/) {
  return __builtin_convertvector((picked<HalfOfFloats, (kFirst + kLane)...>(a, a)), Native<double>);
}

template <int... kLane>
SF_INLINE Native<float> narrowed(Native<double> low, Native<double> high,
                                 Indices<kLane...> /*lanes*/) {
  return picked<Native<float>, kLane...>(__builtin_convertvector(low, HalfOfFloats),
                                         __builtin_convertvector(high, HalfOfFloats));
}

template <class T, int... kLane>
SF_INLINE Native<T> counted(int first, Indices<kLane...> /*lanes*/) {
  return Native<T>{static_cast<T>(first + kLane)...};
}

/// 0, 1, 2 and so on.
template <class T, int N, class V = Pack<T, N>>
SF_INLINE V counting() {
  SF_BY_PARTS(V, counted<T>(i * kNativeLanes<T>, Count<kNativeLanes<T>>{}));
}

/// The same values as another type.
template <class To, class T, int N, int M = N * sizeof(To) / sizeof(T)>
SF_INLINE Pack<To, M> convert(const Pack<T, N>& a) {
  constexpr int kHalf = kNativeLanes<double>;
  Pack<To, M> result;
  if constexpr (M == N) {
    SF_EACH(N, result.part[i] = __builtin_convertvector(a.part[i], Native<To>))
  } else if constexpr (M > N) {
    SF_EACH(M, result.part[i] = widened<i % 2 * kHalf>(a.part[i / 2], Count<kHalf>{}))
  } else {
    SF_EACH(M, result.part[i] = narrowed(a.part[2 * i], a.part[2 * i + 1], Count<2 * kHalf>{}))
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

/// Swaps vectors with lanes. Each round moves one bit from a lane's number to its vector's.
template <class T, int N, int... kLane>
SF_INLINE Pack<T, N> transposed(Pack<T, N> square, Indices<kLane...> /*lanes*/) {
  SF_UNROLL for (int bit = 1; bit < N; bit *= 2) {
    const Pack<T, N> before = square;
    SF_EACH(N, square.part[i] = picked<Native<T>, (2 * kLane + 2 * i / N)...>(
                   before.part[2 * i % N], before.part[2 * i % N + 1]))
  }
  return square;
}

/// Lane l is the sum of the lanes of `vectors[l * stride]`. A smaller kCount gives partial sums.
template <class T, int kCount = kNativeLanes<T>, int... kLane>
SF_INLINE Native<T> sums_of_lanes(const Native<T>* vectors, int stride, Indices<kLane...> lanes) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const Native<T> a = sums_of_lanes<T, kCount / 2>(vectors, stride, lanes);
    const Native<T> b = sums_of_lanes<T, kCount / 2>(vectors + kCount / 2 * stride, stride, lanes);
    return picked<Native<T>, (2 * kLane)...>(a, b) + picked<Native<T>, (2 * kLane + 1)...>(a, b);
  }
}

}  // namespace saddlefield::kernels
