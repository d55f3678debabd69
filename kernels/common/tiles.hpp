#pragma once

// What the pair sweeps share. A generated game G gives:
//   X, Y                      the players, as in particles.hpp
//   Pair                      the number type
//   Slopes, kChannels         the pair formula: form q is port.local(q), and port.x(k) and
//                             port.y(k) are features
//   kForms, form(q)           its forms
//   X::kTallies, X::tally(t)  the sums that x keeps, and the same for y
//   sweeps(sides)             whether a sweep for these sides is ever asked for

#include "kernels/common/particles.hpp"

namespace saddlefield::kernels {

/// The pairs that one team sweeps, and the slot of each player's sums that it adds to.
///
/// The player with fewer bands has P, and the other a multiple of P. Diagonal s pairs band p of the
/// first with band (p + s) mod P of each run of P bands of the second. No two tiles of a launch
/// share both a band and a slot, so no atomics are needed and their order cannot change a bit.
struct Tile {
  Index begin[2];
  Index end[2];
  int slot[2];

  SF_DEVICE Tile(const Replica& replica, const Task& task, int team) {
    const bool x_has_fewer = replica.flock[0].bands <= replica.flock[1].bands;
    const int few = replica.flock[x_has_fewer ? 0 : 1].bands;
    const int many = replica.flock[x_has_fewer ? 1 : 0].bands;
    const int diagonal = team / many;
    const int band = team % many;
    SF_UNROLL for (int side = 0; side < 2; ++side) {
      const Flock& flock = replica.flock[side];
      const bool has_fewer = x_has_fewer == (side == 0);
      begin[side] =
          flock.band_size * (has_fewer ? (band + task.first_diagonal + diagonal) % few : band);
      end[side] = smaller(flock.n, begin[side] + flock.band_size);
      slot[side] = has_fewer ? diagonal * (many / few) + band / few : diagonal;
    }
  }

  [[nodiscard]] SF_DEVICE bool is_empty() const { return begin[0] >= end[0] || begin[1] >= end[1]; }
};

/// Where a tile finds the features of player P and leaves its sums.
template <class P>
struct TileSide {
  const typename P::Pair* features;
  double* sums;
  Index stride;

  SF_DEVICE TileSide(const Replica& replica, const Task& task, const Tile& tile) {
    const Flock& flock = replica.flock[P::kSide];
    features = static_cast<const typename P::Pair*>(flock.features[task.bank[P::kSide]]);
    sums = flock.sums + Index{tile.slot[P::kSide]} * P::kSums * flock.stride;
    stride = flock.stride;
  }
};

/// Adds feature `k` of a form, which is `u` for x and `v` for y, to the form's value. Start
/// from -0, which the compiler knows to add nothing.
template <class V>
SF_DEVICE V add_to_form(const Form& form, int k, const Code& code, const V& u, const V& v,
                        const V& sum) {
  if (!form.is_distance) return u * v + sum;
  const V gap = u + v;
  const V scaled = form.factors < 0 ? gap : gap * V(code.uniforms[form.factors + k]);
  return scaled * gap + sum;
}

/// Calls `body(Constant<sides>)` for the task's sides.
template <class G, class Body>
SF_DEVICE void with_sides(const Task& task, Body body) {
  for_each_constant<kBothSides + 1>([&](auto sides) SF_LAMBDA {
    if constexpr (G::sweeps(decltype(sides)::kIs)) {
      if (task.sides == decltype(sides)::kIs) body(sides);
    }
  });
}

}  // namespace saddlefield::kernels
