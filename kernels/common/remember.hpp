#pragma once

#include "kernels/common/noise.hpp"
#include "kernels/common/particles.hpp"

namespace saddlefield::kernels {

/// Keeps bank 1 a sample of the cloud's weighted past: each remembered particle is replaced by its
/// present position with the probability that the pace gives.
template <class G>
SF_DEVICE void remember(const Replica& replica, const Task& task, int team) {
  if (!is_due(replica, task)) return;
  with_chunk<G>(replica, task, team, [&]<class P>(P, int chunk) {
    using V = Lanes<double>;
    const Flock& flock = replica.flock[P::kSide];
    const Address address{replica.seed, stream_of(Stream::kMemoryX, P::kSide), replica.number,
                          current_step(replica), 0};
    const V chance(current_pace(replica).memory);
    const Range range(flock, chunk);
    for (Index group = range.begin; group < range.end; group += kGroup) {
      Lanes<Word> words[4];
      group_words(address, flock.first_particle + group, words);
      for (int quarter = 0; quarter < 4; ++quarter) {
        const auto renews = convert<double>(unit_interval(words[quarter])) <= chance;
        for (int k = 0; k < P::kDim; ++k) {
          const Index at = k * flock.stride + group + Index{quarter} * kLanes;
          store(flock.cloud[1] + at,
                where(renews, load(flock.cloud[0] + at), load(flock.cloud[1] + at)));
        }
      }
    }
  });
}

}  // namespace saddlefield::kernels
