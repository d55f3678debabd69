#pragma once

// A team on the CPU: one thread, with its 32 lanes in vectors. cuda/team.hpp has the same names.

#include "kernels/common/philox.hpp"
#include "kernels/cpu/primitives.hpp"

#define SF_DEVICE SF_INLINE
#define SF_FUNCTION __attribute__((noinline))
/// The top of a kernel's work. Kept apart, it is optimised once and not again in each caller.
#define SF_BODY SF_FUNCTION
#define SF_TABLE constexpr
/// Declares scratch that may be too large for the stack.
#define SF_WORKSPACE alignas(64) static thread_local

namespace saddlefield::kernels {

constexpr bool kHasFastExp2 = false;

/// Keeps the compiler from calling the loader for a workspace's address at each use.
template <class T>
SF_INLINE T* pinned(T* workspace) {
  asm("" : "+r"(workspace));
  return workspace;
}

template <class T>
using Lanes = Pack<T, kLanes / kNativeLanes<T>>;

template <class T>
SF_INLINE Lanes<T> load(const T* address) {
  return Lanes<T>::from(address);
}

/// 0 to 31.
template <class T>
SF_INLINE Lanes<T> lane_numbers() {
  return counting<T, kLanes / kNativeLanes<T>>();
}

SF_INLINE Lanes<double> first_lane(const Lanes<double>& value) {
  return Lanes<double>(value.part[0][0]);
}

/// A scalar loop is shared by running from team_rank() in strides of kTeamThreads.
constexpr int kTeamThreads = 1;
SF_INLINE int team_rank() { return 0; }
SF_INLINE void team_sync() {}
SF_INLINE double team_sum(double share) { return share; }

SF_INLINE double team_min(const Lanes<double>& value) {
  double least = value.part[0][0];
  for (const Native<double>& part : value.part) {
    for (int i = 0; i < kNativeLanes<double>; ++i) least = smaller(least, part[i]);
  }
  return least;
}

/// A sum over particles, in double precision and in an order that never changes.
class Total {
 public:
  SF_INLINE void clear() { sum_ = Native<double>{}; }

  template <class T, int N>
  SF_INLINE void add(const Pack<T, N>& value, const Pack<T, N>& weight) {
    Pack<T, 1> folded;
    folded.part[0] = value.part[0] * weight.part[0];
    SF_EACH(N - 1, folded.part[0] += value.part[i + 1] * weight.part[i + 1])
    const auto wide = convert<double>(folded);
    if constexpr (sizeof(T) == 4) {
      sum_ += wide.part[0] + wide.part[1];
    } else {
      sum_ += wide.part[0];
    }
  }

  [[nodiscard]] SF_INLINE double value() const { return sum_of_lanes<double>(sum_); }

 private:
  Native<double> sum_;
};

/// Whether a team can hold `count` Totals at once.
constexpr bool holds_totals(int /*count*/) { return true; }

/// The Philox blocks `first` to `first` + 31, one in each lane.
SF_INLINE void random_words(const Address& address, Word first, Lanes<Word> (&words)[4]) {
  // A 32-bit lane is the low or the high half of a 64-bit one, so even and odd blocks run apart.
  constexpr int kWays = kVectorBytes == 64 ? 2 : 1;
  using W = Pack<Wide, 2 * kWays>;
  const auto numbers = reinterpret<Wide>(lane_numbers<Word>() + Lanes<Word>(first));
  for (int start = 0; start < kLanes / kNativeLanes<Word>; start += kWays) {
    W blocks;
    SF_UNROLL for (int i = 0; i < kWays; ++i) {
      blocks.part[2 * i] = numbers.part[start + i];
      blocks.part[2 * i + 1] = numbers.part[start + i] >> 32;
    }
    W word[4];
    random_block(address, blocks, word);
    SF_UNROLL for (int k = 0; k < 4; ++k) {
      SF_UNROLL for (int i = 0; i < kWays; ++i) {
        const Native<Wide> both = (word[k].part[2 * i] & 0xffffffff) | word[k].part[2 * i + 1]
                                                                           << 32;
        words[k].part[start + i] = (Native<Word>)both;
      }
    }
  }
}

}  // namespace saddlefield::kernels
