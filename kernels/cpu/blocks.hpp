#pragma once

// The pieces of matrix products that the CPU's two sweeps share.

#include "kernels/common/tiles.hpp"

namespace saddlefield::kernels {

/// In bytes. A spare one between the rows of a buffer keeps them out of each other's cache sets.
constexpr int kCacheLine = 64;
/// A product's block of sums is at most this many strips, each of this many vectors. They fill
/// three quarters of the registers.
constexpr int kMostStrips = 6;
constexpr int kVectorsInStrip = kVectorBytes == 64 ? 4 : 2;

/// Loops over a table. A short loop is unrolled, so that only the code for its entries is kept.
template <int kCount, class Body>
SF_INLINE void for_each_item(Body body) {
  if constexpr (kCount <= 4) {
    for_each_constant<kCount>([&](auto item) SF_LAMBDA { body(decltype(item)::kIs); });
  } else {
    for (int item = 0; item < kCount; ++item) body(item);
  }
}

/// Cuts a tally into parts of nearly equal width, narrow enough for the registers, and calls
/// `body(Constant<width>, part)` for each.
template <class Body>
SF_INLINE void for_each_part(const Tally& tally, Body body) {
  const int parts = divide_up(tally.width, kMostStrips);
  const int narrow = tally.width / parts;
  const int wider = tally.width % parts;
  for_each_constant<kMostStrips>([&](auto less_one) SF_LAMBDA {
    constexpr int kCount = decltype(less_one)::kIs + 1;
    const int count = kCount == narrow ? parts - wider : kCount == narrow + 1 ? wider : 0;
    for (int part = 0; part < count; ++part) {
      const int offset = part * kCount + (kCount == narrow ? wider * (narrow + 1) : 0);
      body(Constant<kCount>{},
           Tally{tally.channel, tally.first_feature + offset, kCount, tally.first_sum + offset});
    }
  });
}

/// Adds a vector's lanes to the doubles at `place`.
template <class T>
SF_INLINE void add_up(double* place, Native<T> sums) {
  Pack<T, 1> narrow;
  narrow.part[0] = sums;
  const auto wide = convert<double>(narrow);
  store(place, wide + wide.from(place));
}

}  // namespace saddlefield::kernels
