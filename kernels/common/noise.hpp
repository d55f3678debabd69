#pragma once

#include "kernels/common/functions.hpp"

namespace saddlefield::kernels {

/// A number in (0, 1] from the top 31 bits of each word.
SF_DEVICE Lanes<float> unit_interval(const Lanes<Word>& word) {
  using V = Lanes<float>;
  return convert<float>(reinterpret<int>(word >> 1)) * V(0x1p-31) + V(0x1p-32);
}

/// Box and Muller's two standard normals, finite for any words and at most 6.7 in size.
SF_DEVICE void normal_pair(const Lanes<Word>& for_radius, const Lanes<Word>& for_angle,
                           Lanes<float>& first, Lanes<float>& second) {
  using V = Lanes<float>;
  const V radius = sqrt(V(-2) * log_of_normal(unit_interval(for_radius)));
  const Angle<V> angle{convert<float>(reinterpret<int>(for_angle)) * V(kPi * 0x1p-32),
                       for_angle << 31};
  first = radius * angle.cosine();
  second = radius * angle.sine();
}

/// The words of the group of particles that starts at `first_particle`. Lane l of words[q] belongs
/// to particle 32 q + l of the group, so that one Philox block serves four particles.
SF_DEVICE void group_words(const Address& address, Index first_particle, Lanes<Word> (&words)[4]) {
  random_words(address, static_cast<Word>(first_particle / 4), words);
}

/// One standard normal for each particle of a group, laid out as in `group_words`. If only `count`
/// particles remain, the quarters past them may be left unset.
SF_FUNCTION inline void group_normals(const Address& address, Index first_particle, Index count,
                                      Lanes<float> (&normals)[4]) {
  Lanes<Word> words[4];
  group_words(address, first_particle, words);
  for (int q = 0; q < 4; q += 2) {
    if (q == 0 || count > 2 * kLanes)
      normal_pair(words[q], words[q + 1], normals[q], normals[q + 1]);
  }
}

}  // namespace saddlefield::kernels
