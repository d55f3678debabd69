#pragma once

// One step of two coupled copies of the particle system. Whatever the coupling, each copy's noise
// is standard normal given the past, so each alone is an ordinary Euler-Maruyama run.

#include "kernels/common/domains.hpp"
#include "kernels/common/noise.hpp"
#include "kernels/common/particles.hpp"

namespace saddlefield::kernels {

/// Couples the noise of 32 pairs of particles of player P.
template <class P>
struct CoupledNoise {
  using V = Lanes<double>;

  /// From the second copy's particle to the first's, by the shortest way.
  V gap[P::kDim];
  V first[P::kDim];
  V second[P::kDim];

  /// `normal` mirrored in the plane across `gap`; unchanged where the gap is zero.
  SF_DEVICE void mirror(const V* normal, V* mirrored) const {
    const V squared = dot<P::kDim>(gap, gap);
    const V along = where(squared == V(0), V(0), V(2) * dot<P::kDim>(gap, normal) / squared);
    for (int k = 0; k < P::kDim; ++k) mirrored[k] = normal[k] - along * gap[k];
  }

  /// Reflection beyond `delta`, one noise below `delta` / 2, and a blend between. On entry `first`
  /// and `second` are independent.
  SF_DEVICE void blend(double delta) {
    const V level = sqrt(dot<P::kDim>(gap, gap)) * V(2 / delta) - V(1);
    const auto angle = Angle<V>::of(at_most(V(1), relu(level)) * V(kPi / 2));
    V mirrored[P::kDim];
    mirror(first, mirrored);
    for (int k = 0; k < P::kDim; ++k) {
      const V shared = angle.cosine() * second[k];
      first[k] = angle.sine() * first[k] + shared;
      second[k] = angle.sine() * mirrored[k] + shared;
    }
  }

  /// Lands both on one point as often as any coupling can, and reflects otherwise.
  SF_DEVICE auto meet(double sigma, const V& uniform) {
    for (int k = 0; k < P::kDim; ++k) gap[k] = gap[k] * V(1 / sigma);
    const auto meets =
        log_of_normal(uniform) <= -dot<P::kDim>(gap, first) - V(0.5) * dot<P::kDim>(gap, gap);
    mirror(first, second);
    for (int k = 0; k < P::kDim; ++k) second[k] = where(meets, first[k] + gap[k], second[k]);
    return meets;
  }
};

/// Moves player P's particles in both copies, whose drifts are in bank 1.
template <class P>
SF_BODY void couple_chunk(const Replica* copies, const Task& task, int chunk) {
  using V = Lanes<double>;
  const Replica& lead = copies[0];
  const Flock& flock = lead.flock[P::kSide];
  const Pace& pace = current_pace(lead);
  const V drift_step(P::kSide == 0 ? -pace.drift[0] : pace.drift[1]);
  const double sigma = pace.noise[P::kSide];
  const Range range(flock, chunk);
  Lanes<float> normals[2][P::kDim][4];
  Lanes<Word> words[4];
  for (Index first = range.begin; first < range.end; first += kLanes) {
    const int quarter = static_cast<int>(first / kLanes % 4);
    if (quarter == 0) {
      Address address{lead.seed, Stream::kMoveX, lead.number, current_step(lead), 0};
      for (int draw = 0; draw < 2 * P::kDim; ++draw) {
        address.stream = stream_of(draw < P::kDim ? Stream::kMoveX : Stream::kCouplingX, P::kSide);
        address.coordinate = draw % P::kDim;
        group_normals(address, first, flock.n - first, normals[draw / P::kDim][draw % P::kDim]);
      }
      address.coordinate = P::kDim;
      group_words(address, first, words);
    }
    Particles<P> position[2];
    Particles<P> shift[2];
    for (int copy = 0; copy < 2; ++copy) {
      position[copy].read(copies[copy].flock[P::kSide], 0, first);
      shift[copy].read(copies[copy].flock[P::kSide], 1, first);
      for (V& component : shift[copy].row) component = component * drift_step;
    }
    CoupledNoise<P> noise;
    for (int k = 0; k < P::kDim; ++k) {
      V gap = (position[0].row[k] - position[1].row[k]) + (shift[0].row[k] - shift[1].row[k]);
      if constexpr (P::kShape == Shape::kTorus) {
        const V period(flock.walls[2 * k + 1]);
        gap = gap - period * floor(gap / period + V(0.5));
      }
      noise.gap[k] = gap;
      noise.first[k] = convert<double>(normals[0][k][quarter]);
      noise.second[k] =
          convert<double>(normals[task.coupling == Coupling::kMixed ? 1 : 0][k][quarter]);
    }
    auto merged = V(1) < V(0);
    if (sigma > 0 && task.coupling == Coupling::kMixed)
      noise.blend(task.delta > 0 ? task.delta : 4 * sigma);
    if (sigma > 0 && task.coupling == Coupling::kMaximal) {
      merged = noise.meet(sigma, convert<double>(unit_interval(words[quarter])));
    }
    for (int copy = 0; copy < 2; ++copy) {
      const V* normal = copy == 0 ? noise.first : noise.second;
      for (int k = 0; k < P::kDim; ++k)
        shift[copy].row[k] = shift[copy].row[k] + V(sigma) * normal[k];
      displace<P::kShape, P::kDim>(position[copy].row, shift[copy].row, flock.walls);
      // In flat space a pair that met differs by rounding alone, which is removed here.
      for (int k = 0; P::kShape != Shape::kSphere && k < P::kDim; ++k) {
        position[copy].row[k] = where(merged, position[0].row[k], position[copy].row[k]);
      }
      position[copy].write(copies[copy].flock[P::kSide], 0, first);
    }
  }
}

/// The two copies are consecutive replicas, and the first does the work of both.
template <class G>
SF_DEVICE void couple(const Replica& replica, const Task& task, int team) {
  if (replica.partner != 1 || !is_due(replica, task)) return;
  with_chunk<G>(replica, task, team,
                [&]<class P>(P, int chunk) { couple_chunk<P>(&replica, task, chunk); });
}

}  // namespace saddlefield::kernels
