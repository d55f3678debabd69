#pragma once

// For plain numbers, the operations that cpu/pack.hpp gives vectors.

#include "kernels/common/number.hpp"

namespace saddlefield::kernels {

template <class T>
SF_INLINE T where(bool mask, T yes, T no) {
  return mask ? yes : no;
}

template <class To, class T>
SF_INLINE To convert(T value) {
  return static_cast<To>(value);
}

template <class To, class T>
SF_INLINE To reinterpret(T value) {
  // The NVRTC of CUDA 12 has no bit_cast. Every compiler of ours defines this use of a union.
  const union {
    T from;
    To to;
  } bits{value};
  return bits.to;
}

template <class T>
SF_INLINE T at_least(T bound, T u) {
  return u < bound ? bound : u;
}

template <class T>
SF_INLINE T at_most(T bound, T u) {
  return bound < u ? bound : u;
}

}  // namespace saddlefield::kernels
