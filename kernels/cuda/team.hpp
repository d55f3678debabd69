#pragma once

// A team on the GPU: one warp, with a lane in each thread. cpu/team.hpp has the same names.

#include "kernels/common/philox.hpp"
#include "kernels/common/scalar.hpp"

#define SF_DEVICE __device__ __forceinline__
#define SF_FUNCTION __device__ __noinline__
#define SF_BODY SF_DEVICE
#define SF_TABLE __device__ constexpr
#define SF_WORKSPACE
#define SF_LAMBDA
#ifdef __CUDACC__
#define SF_UNROLL _Pragma("unroll")
#else
#define SF_UNROLL
#endif

namespace saddlefield::kernels {

constexpr Word kWholeWarp = 0xffffffff;
constexpr bool kHasFastExp2 = true;
constexpr bool kHasScaling = false;

template <class T>
using Lanes = T;

template <class T>
SF_DEVICE T* pinned(T* workspace) {
  return workspace;
}

constexpr int kTeamThreads = kLanes;
SF_DEVICE int team_rank() { return static_cast<int>(threadIdx.x % kLanes); }
SF_DEVICE void team_sync() { __syncwarp(); }

SF_DEVICE double team_sum(double share) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) share += __shfl_xor_sync(kWholeWarp, share, gap);
  return share;
}

SF_DEVICE double team_min(double value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) {
    value = smaller(value, __shfl_xor_sync(kWholeWarp, value, gap));
  }
  return value;
}

template <class T>
SF_DEVICE T load(const T* address) {
  return address[team_rank()];
}

template <class T>
SF_DEVICE void store(T* address, T value) {
  address[team_rank()] = value;
}

template <class T>
SF_DEVICE T lane_numbers() {
  return static_cast<T>(team_rank());
}

SF_DEVICE double first_lane(double value) { return __shfl_sync(kWholeWarp, value, 0); }

/// The special-function unit's forms, each within 2 ulp. Subnormal numbers count as zero.
#ifdef __CUDA_ARCH__
#define SF_APPROXIMATE(name, instruction, exact)                        \
  SF_DEVICE float name(float u) {                                       \
    float result;                                                       \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(u)); \
    return result;                                                      \
  }
#else
#define SF_APPROXIMATE(name, instruction, exact) \
  SF_DEVICE float name(float u) { return exact; }
#endif

SF_APPROXIMATE(fast_exp2, "ex2", ::exp2f(u))
SF_APPROXIMATE(inverse, "rcp", 1 / u)
SF_APPROXIMATE(sqrt, "sqrt", ::sqrtf(u))
SF_APPROXIMATE(rsqrt, "rsqrt", 1 / ::sqrtf(u))

SF_DEVICE double inverse(double u) { return 1 / u; }
SF_DEVICE float quotient(float u, float v) { return u * inverse(v); }
SF_DEVICE double quotient(double u, double v) { return u / v; }
SF_DEVICE double sqrt(double u) { return ::sqrt(u); }
SF_DEVICE double rsqrt(double u) { return ::rsqrt(u); }
SF_DEVICE float floor(float u) { return ::floorf(u); }
SF_DEVICE double floor(double u) { return ::floor(u); }
SF_DEVICE float atan(float u) { return ::atanf(u); }
SF_DEVICE double atan(double u) { return ::atan(u); }
SF_DEVICE float erf(float u) { return ::erff(u); }
SF_DEVICE double erf(double u) { return ::erf(u); }

/// A sum over particles, in double precision and in an order that never changes.
class Total {
 public:
  SF_DEVICE void clear() { sum_ = 0; }

  template <class T>
  SF_DEVICE void add(T value, T weight) {
    sum_ += value * weight;
  }

  [[nodiscard]] SF_DEVICE double value() const { return team_sum(sum_); }

 private:
  double sum_;
};

/// Whether a team can hold `count` Totals at once. Each takes two registers or 8 bytes of every
/// resident thread's local memory.
SF_INLINE constexpr bool holds_totals(int count) { return count <= 640; }

/// The Philox blocks `first` to `first` + 31, one in each lane.
SF_DEVICE void random_words(const Address& address, Word first, Word (&words)[4]) {
  Wide word[4];
  random_block(address, Wide{first + team_rank()}, word);
  SF_UNROLL for (int k = 0; k < 4; ++k) words[k] = static_cast<Word>(word[k]);
}

}  // namespace saddlefield::kernels
