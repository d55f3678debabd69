#pragma once

// The step, for both processors: drift, noise, move and the next step's features in one pass.

#include "kernels/common/basis.hpp"
#include "kernels/common/domains.hpp"
#include "kernels/common/noise.hpp"
#include "kernels/common/particles.hpp"
#include "kernels/common/totals.hpp"

namespace saddlefield::kernels {

/// Feeds a player's gradient formula. Reading a pair sum clears it for the next sweep, so each is
/// read at most once.
template <class P>
struct GradientPort : CoordinatePort<typename P::Own> {
  using Own = typename P::Own;

  const Flock& flock;
  Index first;
  double per_opponent;
  Lanes<double>* gradient;

  [[nodiscard]] SF_DEVICE Lanes<Own> local(int k) const {
    if (k >= P::kSums) return Lanes<Own>(flock.field[k - P::kSums]);
    Lanes<double> sum(0);
    for (int slot = 0; slot < flock.slots; ++slot) {
      double* place = flock.sums + (Index{slot} * P::kSums + k) * flock.stride + first;
      sum = sum + load(place);
      store(place, Lanes<double>(0));
    }
    return convert<Own>(sum * Lanes<double>(per_opponent));
  }

  SF_DEVICE void put(int k, const Lanes<Own>& value) const { gradient[k] = convert<double>(value); }
};

/// Takes a player's features to the sweep and to the moments.
template <class P, class Sums>
struct FeaturePort : CoordinatePort<typename P::Own> {
  using Own = typename P::Own;

  typename P::Pair* features;
  Index stride;
  Sums& moments;
  Lanes<Own> weight;

  SF_DEVICE void put(int k, const Lanes<Own>& value) const {
    if (k < P::kFeatures) {
      store(features + k * stride, convert<typename P::Pair>(value));
    } else {
      moments.add(k - P::kFeatures, value, weight);
    }
  }
};

/// One team's work in a kMove task.
template <class P>
class Mover {
 public:
  using V = Lanes<double>;
  using Own = typename P::Own;
  using Moments = Totals<P::kMoments + (P::kAxes == 0   ? 0
                                        : P::kAxes == 1 ? max_modes(1)
                                                        : kMaxSpectralTerms)>;

  SF_DEVICE Mover(const Replica& replica, const Task& task, Basis<P>& basis)
      : replica_(replica), task_(task), flock_(replica.flock[P::kSide]), basis_(basis) {}

  SF_BODY void run(int chunk) {
    const bool steps = (task_.flags & kSteps) != 0;
    const bool drifts = (task_.flags & kDrifts) != 0;
    const bool remembers = (task_.flags & kRemembers) != 0;
    if (steps) set_pace();
    SF_WORKSPACE typename Moments::Storage storage;
    Moments moments(*pinned(&storage), P::kAxes == 0 ? P::kMoments : flock_.moment_count,
                    (remembers || drifts ? flock_.report : flock_.partials) + chunk, flock_.chunks);
    Total strays;
    strays.clear();
    Lanes<float> normals[P::kDim][4];

    const Range range(flock_, chunk);
    for (Index first = range.begin; first < range.end; first += kLanes) {
      const int quarter = static_cast<int>(first / kLanes % 4);
      Particles<P> particles;
      particles.read(flock_, task_.probe, first);
      if (steps || drifts) {
        V gradient[Particles<P>::kRows];
        find_gradient(particles, first, gradient);
        if (drifts) {
          write_drift(particles, first, gradient);
          continue;
        }
        if (quarter == 0) draw(first, normals);
        if (task_.base != task_.probe) particles.read(flock_, task_.base, first);
        take_step(particles, gradient, normals, quarter);
        particles.pad(flock_.n - first);
        particles.write(flock_, task_.target, first);
      }
      watch(particles, strays);
      describe(particles, first, remembers ? 1 : 0, moments);
    }
    moments.finish();
    if (strays.value() != 0 && team_rank() == 0 && !remembers) {
      replica_.clock->stop = 0;
      (&replica_)[replica_.partner].clock->stop = 0;
    }
  }

 private:
  SF_DEVICE void set_pace() {
    const Pace& pace = current_pace(replica_);
    drift_ = pace.drift[P::kSide] / task_.parts;
    noise_ = pace.noise[P::kSide] / sqrt(static_cast<double>(task_.parts));
    growth_ = pace.growth[P::kSide];
    noise_step_ = current_step(replica_) * task_.parts + task_.part;
  }

  SF_DEVICE void draw(Index first, Lanes<float> (&normals)[P::kDim][4]) const {
    for (int k = 0; k < P::kDim; ++k) {
      if (noise_ == 0) {
        for (Lanes<float>& normal : normals[k]) normal = Lanes<float>(0);
      } else {
        group_normals({replica_.seed, stream_of(Stream::kMoveX, P::kSide), replica_.number,
                       noise_step_, static_cast<Word>(k)},
                      flock_.first_particle + first, flock_.n - first, normals[k]);
      }
    }
  }

  SF_DEVICE void find_gradient(const Particles<P>& particles, Index first, V* gradient) const {
    const double per_opponent = P::kSums == 0 ? 0 : 1 / replica_.flock[1 - P::kSide].moments[0];
    GradientPort<P> port{{particles.row}, flock_, first, per_opponent, gradient};
    P::Gradient::template run<Lanes<Own>>(flock_.gradient_code, port);
    if constexpr (P::kAxes > 0) {
      basis_.evaluate(flock_.axes, particles.row, true);
      for (int along = P::kWeighted ? -1 : 0; along < P::kAxes; ++along) {
        const double* coefficients = flock_.field + P::kMoments;
        V& sum = gradient[along < 0 ? P::kDim : P::axis_coordinate(along)];
        sum = sum + basis_.contract(coefficients, along);
      }
    }
  }

  SF_DEVICE void write_drift(Particles<P>& particles, Index first, V* gradient) const {
    make_tangent<P::kShape, P::kDim>(particles.row, gradient);
    for (int k = 0; k < Particles<P>::kRows; ++k) {
      particles.row[k] = P::kSide == 0 && k < P::kDim ? -gradient[k] : gradient[k];
    }
    particles.write(flock_, task_.target, first);
  }

  /// Euler-Maruyama for positions, and a multiplicative update for weights. Weights are rescaled by
  /// their last total, which keeps their mean near 1.
  SF_DEVICE void take_step(Particles<P>& particles, V* gradient,
                           const Lanes<float> (&normals)[P::kDim][4], int quarter) const {
    for (int k = 0; k < P::kDim; ++k) {
      gradient[k] = V(drift_) * gradient[k] + V(noise_) * convert<double>(normals[k][quarter]);
    }
    displace<P::kShape, P::kDim>(particles.row, gradient, flock_.walls);
    if constexpr (P::kWeighted) {
      const V rescale(static_cast<double>(flock_.population) / flock_.moments[0]);
      V& weight = particles.row[P::kDim];
      weight = weight * rescale * exp(V(growth_) * gradient[P::kDim]);
    }
  }

  /// Makes `strays` nonzero if a particle is not finite, or has left the box that the plan holds
  /// in.
  SF_DEVICE void watch(const Particles<P>& particles, Total& strays) const {
    for (int k = 0; k < Particles<P>::kRows; ++k) {
      const V& u = particles.row[k];
      if (k < P::kDim && P::kShape == Shape::kEuclidean) {
        const V excess =
            u - at_most(V(flock_.leash[2 * k + 1]), at_least(V(flock_.leash[2 * k]), u));
        strays.add(excess, excess);
      } else {
        strays.add(u, V(0));
      }
    }
  }

  /// Computes what the opponent will need of these particles.
  SF_DEVICE void describe(const Particles<P>& particles, Index first, int bank,
                          Moments& moments) const {
    const Index count = flock_.n - first;
    FeaturePort<P, Moments> port{{particles.row},
                                 static_cast<typename P::Pair*>(flock_.features[bank]) + first,
                                 flock_.stride,
                                 moments,
                                 particles.template weights<Own>(count)};
    P::Features::template run<Lanes<Own>>(flock_.feature_code, port);
    if constexpr (P::kAxes > 0) {
      int next = P::kMoments;
      basis_.evaluate(flock_.axes, particles.row, false);
      basis_.tally(particles.template weights<double>(count), moments, next);
    }
  }

  const Replica& replica_;
  const Task& task_;
  const Flock& flock_;
  Basis<P>& basis_;
  double drift_ = 0;
  double noise_ = 0;
  double growth_ = 0;
  Wide noise_step_ = 0;
};

template <class G>
SF_DEVICE void move(const Replica& replica, const Task& task, int team) {
  if (!is_due(replica, task)) return;
  with_chunk<G>(replica, task, team, [&]<class P>(P, int chunk) SF_LAMBDA {
    SF_WORKSPACE Basis<P> basis;
    Mover<P>(replica, task, *pinned(&basis)).run(chunk);
  });
}

}  // namespace saddlefield::kernels
