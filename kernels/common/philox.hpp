#pragma once

#include "kernels/common/layout.hpp"

namespace saddlefield::kernels {

/// Every use of randomness. The maximiser's stream is the one after the minimiser's.
enum class Stream : unsigned char {
  kMoveX,
  kMoveY,
  kInitialX,
  kInitialY,
  kMemoryX,
  kMemoryY,
  kCouplingX,
  kCouplingY,
};

SF_INLINE Stream stream_of(Stream minimisers, int side) {
  return static_cast<Stream>(static_cast<int>(minimisers) + side);
}

/// Where random numbers come from, apart from the particle. They depend on nothing else.
struct Address {
  Wide seed;
  Stream stream;
  Word replica;
  Wide step;
  Word coordinate;

  /// The last word of Philox's counter. The first is the particle's, and the step lies between.
  [[nodiscard]] SF_INLINE Word label() const {
    return static_cast<Word>(stream) << 28 | coordinate << 16 | replica;
  }
};

SF_INLINE Wide multiply_low_words(Wide a, Wide b) { return (a & 0xffffffff) * (b & 0xffffffff); }

/// Philox4x32-10 (Salmon et al., 2011), in place. Each word is the low half of a 64-bit number or
/// lane, whose high half is ignored on entry and meaningless on return.
template <class W>
SF_INLINE void philox(W (&word)[4], Wide key) {
  Word key0 = static_cast<Word>(key);
  Word key1 = static_cast<Word>(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const W first = multiply_low_words(word[0], W(0xd2511f53));
    const W second = multiply_low_words(word[2], W(0xcd9e8d57));
    word[0] = (second >> 32) ^ (word[1] ^ W(key0));
    word[1] = second;
    word[2] = (first >> 32) ^ (word[3] ^ W(key1));
    word[3] = first;
    key0 += 0x9e3779b9;
    key1 += 0xbb67ae85;
  }
}

/// The Philox block `block` of `address`.
template <class W>
SF_INLINE void random_block(const Address& address, const W& block, W (&word)[4]) {
  word[0] = block;
  word[1] = W(address.step);
  word[2] = W(address.step >> 32);
  word[3] = W(address.label());
  philox(word, address.seed);
}

}  // namespace saddlefield::kernels
