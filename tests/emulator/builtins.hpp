#pragma once

// What nvcc gives a kernel, for the system's compiler. It comes before an emulated module's text.

#include "emulator/thread.hpp"

// NOLINTBEGIN: these are CUDA's and the C library's names.
#define SF_EMULATED_CUDA
#define __device__
#define __global__ __attribute__((visibility("default")))
#define __forceinline__ inline
#define __noinline__
#define __shared__ static
#define __grid_constant__
#define __launch_bounds__(...)
#define threadIdx sf_thread.in_block
#define blockIdx sf_thread.block

extern "C" {
__global__ inline saddlefield::emulator::Thread sf_thread;
float exp2f(float) noexcept;
float sqrtf(float) noexcept;
float floorf(float) noexcept;
float atanf(float) noexcept;
float erff(float) noexcept;
double sqrt(double) noexcept;
double floor(double) noexcept;
double atan(double) noexcept;
double erf(double) noexcept;
}

inline double rsqrt(double u) { return 1 / sqrt(u); }
inline void __syncwarp() { sf_thread.meet(saddlefield::emulator::Meeting::kWarp, 0, 0); }
inline void __syncthreads() { sf_thread.meet(saddlefield::emulator::Meeting::kBlock, 0, 0); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int source) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = sf_thread.meet(saddlefield::emulator::Meeting::kShuffle, bits, source % 32);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int gap) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % 32) ^ gap);
}
// NOLINTEND
