#pragma once

// The kernels around cuBLAS, for forms too wide for registers. A tile holds one row-major matrix
// for each form or channel: matrix products write the forms, `slopes` turns them into channels in
// place, more products multiply those by the features, and `collect` adds the results up in double.

#include "kernels/common/tiles.hpp"

namespace saddlefield::kernels {

template <class G>
struct TilePort {
  using T = typename G::Pair;

  const T* features[2];
  Index stride[2];
  T forms[room_for(G::kForms)];
  T* entry;
  Index area;

  [[nodiscard]] SF_DEVICE T x(int k) const { return features[0][k * stride[0]]; }
  [[nodiscard]] SF_DEVICE T y(int k) const { return features[1][k * stride[1]]; }
  [[nodiscard]] SF_DEVICE T local(int q) const { return forms[q]; }
  SF_DEVICE void put(int channel, T value) const { entry[channel * area] = value; }
};

/// A team takes one row of the tile.
template <class G>
SF_DEVICE void slopes(const Replica& replica, const Task& task, int team) {
  using T = typename G::Pair;
  if constexpr (G::kUsesProducts) {
    const auto features = [&](int side, int offset) {
      return static_cast<const T*>(replica.flock[side].features[task.bank[side]]) +
             task.origin[side] + offset;
    };
    const Code code = replica.pair_code;
    for (int column = team_rank(); column < task.extent[1]; column += kLanes) {
      TilePort<G> port{{features(0, team), features(1, column)},
                       {replica.flock[0].stride, replica.flock[1].stride},
                       {},
                       static_cast<T*>(replica.tile) + Index{team} * task.extent[1] + column,
                       Index{task.extent[0]} * task.extent[1]};
      for (int q = 0; q < G::kForms; ++q) port.forms[q] = port.entry[q * port.area];
      G::Slopes::template run<T>(code, port);
    }
  }
}

/// A team takes one sum of one player, those of x first.
template <class G>
SF_DEVICE void collect(const Replica& replica, const Task& task, int team) {
  const int side = team < G::X::kSums ? 0 : 1;
  if (!is_due(replica, task) || (task.sides >> side & 1) == 0) return;
  const Index sum = side == 0 ? team : team - G::X::kSums;
  const Flock& flock = replica.flock[side];
  const int extent = side == 0 ? task.extent[0] : task.extent[1];
  const auto* source = static_cast<const typename G::Pair*>(replica.tile_sums[side]) + sum * extent;
  double* target = flock.sums + sum * flock.stride + (side == 0 ? task.origin[0] : task.origin[1]);
  for (int i = team_rank(); i < extent; i += kLanes) target[i] += source[i];
}

}  // namespace saddlefield::kernels
