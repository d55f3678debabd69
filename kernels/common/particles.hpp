#pragma once

// What the per-particle kernels share. A generated player P gives:
//   kSide, kShape, kDim, kWeighted      who it is
//   Own, Pair                           the number types of its own formulas and of the sweep
//   Features, kFeatures, kMoments       a formula of kFeatures pair features, then moments
//   Gradient, kSums                     a formula of the kSums pair sums and then the field, giving
//                                       the gradient and, when weighted, the potential
//   Observables, kObservables           a formula of the [observe] values
//   kAxes, axis_coordinate(a)           the coordinates of its spectral expansion

#include "kernels/common/team.hpp"

namespace saddlefield::kernels {

/// Whether `task` has work to do for `replica` at this moment.
SF_DEVICE bool is_due(const Replica& replica, const Task& task) {
  return (task.flags & kAlways) != 0 || replica.clock->active != 0;
}

/// The step that is under way.
SF_DEVICE Wide current_step(const Replica& replica) { return replica.clock->next - 1; }

SF_DEVICE const Pace& current_pace(const Replica& replica) {
  return replica.paces[(current_step(replica) - replica.clock->first_paced) * replica.pace_stride];
}

/// Calls `body(player, chunk)` with the player of game G and the chunk that `team` serves.
template <class G, class Body>
SF_DEVICE void with_chunk(const Replica& replica, const Task& task, int team, Body body) {
  const int for_x = (task.sides & kSideX) != 0 ? replica.flock[0].chunks : 0;
  if (team < for_x) {
    body(typename G::X{}, team);
  } else {
    body(typename G::Y{}, team - for_x);
  }
}

/// The particles of one chunk.
struct Range {
  Index begin;
  Index end;

  SF_DEVICE Range(const Flock& flock, int chunk)
      : begin(chunk * flock.chunk_size), end(smaller(flock.n, begin + flock.chunk_size)) {}
};

/// 32 particles of player P. Lanes past the cloud's end repeat the first, so that they are always
/// valid arguments, and have no weight.
template <class P>
struct Particles {
  using V = Lanes<double>;
  static constexpr int kRows = P::kDim + (P::kWeighted ? 1 : 0);

  V row[kRows];

  SF_DEVICE void read(const Flock& flock, int bank, Index first) {
    for (int k = 0; k < kRows; ++k) row[k] = load(flock.cloud[bank] + k * flock.stride + first);
    pad(flock.n - first);
  }

  SF_DEVICE void write(const Flock& flock, int bank, Index first) const {
    for (int k = 0; k < kRows; ++k) store(flock.cloud[bank] + k * flock.stride + first, row[k]);
  }

  SF_DEVICE void pad(Index count) {
    if (count >= kLanes) return;
    for (int k = 0; k < kRows; ++k) {
      row[k] =
          where(lane_numbers<double>() < V(static_cast<double>(count)), row[k], first_lane(row[k]));
    }
  }

  /// Each lane's weight, when `count` particles remain.
  template <class T>
  [[nodiscard]] SF_DEVICE Lanes<T> weights(Index count) const {
    Lanes<T> all(1);
    if constexpr (P::kWeighted) all = convert<T>(row[P::kDim]);
    if (count >= kLanes) return all;
    return where(lane_numbers<T>() < Lanes<T>(static_cast<T>(count)), all, Lanes<T>(0));
  }
};

/// Gives a one-player formula the coordinates, as numbers of type T.
template <class T>
struct CoordinatePort {
  const Lanes<double>* row;

  [[nodiscard]] SF_DEVICE Lanes<T> x(int k) const { return convert<T>(row[k]); }
  [[nodiscard]] SF_DEVICE Lanes<T> y(int k) const { return x(k); }
  [[nodiscard]] SF_DEVICE Lanes<T> local(int /*k*/) const { return Lanes<T>(0); }
};

}  // namespace saddlefield::kernels
