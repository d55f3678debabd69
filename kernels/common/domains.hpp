#pragma once

#include "kernels/common/functions.hpp"

namespace saddlefield::kernels {

/// `u` brought into [0, period), never to the period itself.
template <class V>
SF_DEVICE V wrapped(const V& u, double period) {
  const V rest = u - floor(u * V(1 / period)) * V(period);
  return at_most(V(period * (1 - 0x1p-53)), at_least(V(0), rest));
}

/// `u` reflected at the walls, as often as it takes.
template <class V>
SF_DEVICE V reflected(const V& u, double low, double high) {
  const V folded = V(high) - abs(wrapped(u - V(low), 2 * (high - low)) - V(high - low));
  return where(at_most(V(high), at_least(V(low), u)) == u, u, at_least(V(low), folded));
}

template <int kDim, class V>
SF_DEVICE V dot(const V* u, const V* v) {
  V sum = u[0] * v[0];
  for (int k = 1; k < kDim; ++k) sum = sum + u[k] * v[k];
  return sum;
}

/// Removes from `vector` what points out of the domain at `position`.
template <Shape kShape, int kDim, class V>
SF_DEVICE void make_tangent(const V* position, V* vector) {
  if constexpr (kShape == Shape::kSphere) {
    const V outward = dot<kDim>(position, vector);
    for (int k = 0; k < kDim; ++k) vector[k] = vector[k] - outward * position[k];
  }
}

/// Moves `position` by the tangent part of `shift`, and brings it back into the domain.
template <Shape kShape, int kDim, class V>
SF_DEVICE void displace(V* position, V* shift, const double* walls) {
  make_tangent<kShape, kDim>(position, shift);
  for (int k = 0; k < kDim; ++k) {
    const V moved = position[k] + shift[k];
    if constexpr (kShape == Shape::kTorus) {
      position[k] = wrapped(moved, walls[2 * k + 1]);
    } else if constexpr (kShape == Shape::kBox) {
      position[k] = reflected(moved, walls[2 * k], walls[2 * k + 1]);
    } else {
      position[k] = moved;
    }
  }
  if constexpr (kShape == Shape::kSphere) {
    const V shrink = rsqrt(dot<kDim>(position, position));
    for (int k = 0; k < kDim; ++k) position[k] = position[k] * shrink;
  }
}

}  // namespace saddlefield::kernels
