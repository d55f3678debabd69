#pragma once

// Kernels that only read a cloud. Each team writes its chunk's figures to the flock's report.

#include "kernels/common/functions.hpp"
#include "kernels/common/particles.hpp"
#include "kernels/common/totals.hpp"

namespace saddlefield::kernels {

/// Reports, for each of `rows` coordinates, the least value and minus the greatest. Both are minus
/// infinity where a value is not finite.
SF_FUNCTION inline void report_bounds(const Flock& flock, int rows, int chunk) {
  using V = Lanes<double>;
  const Range range(flock, chunk);
  for (int k = 0; k < rows; ++k) {
    V least[2] = {V(infinity()), V(infinity())};
    for (Index first = range.begin; first < range.end; first += kLanes) {
      const V read = load(flock.cloud[0] + k * flock.stride + first);
      const V u = where(lane_numbers<double>() < V(static_cast<double>(flock.n - first)), read,
                        first_lane(read));
      least[0] = at_most(least[0], where(abs(u) < V(infinity()), u, V(-infinity())));
      least[1] = at_most(least[1], -u);
    }
    for (int end = 0; end < 2; ++end) {
      const double value = team_min(least[end]);
      if (team_rank() == 0) flock.report[(2 * k + end) * flock.chunks + chunk] = value;
    }
  }
}

template <class G>
SF_DEVICE void bounds(const Replica& replica, const Task& task, int team) {
  with_chunk<G>(replica, task, team, [&]<class P>(P, int chunk) {
    report_bounds(replica.flock[P::kSide], Particles<P>::kRows, chunk);
  });
}

template <class Sums>
struct ObservablePort : CoordinatePort<double> {
  Sums& sums;
  Lanes<double> weight;

  SF_DEVICE void put(int k, const Lanes<double>& value) const { sums.add(k, value, weight); }
};

/// Reports the weighted sum of each observable. The first observable is 1.
template <class G>
SF_DEVICE void observe(const Replica& replica, const Task& task, int team) {
  with_chunk<G>(replica, task, team, [&]<class P>(P, int chunk) {
    if constexpr (P::kObservables > 1) {
      using Sums = Totals<P::kObservables>;
      const Flock& flock = replica.flock[P::kSide];
      typename Sums::Storage storage;
      Sums sums(storage, P::kObservables, flock.report + chunk, flock.chunks);
      const Range range(flock, chunk);
      for (Index first = range.begin; first < range.end; first += kLanes) {
        Particles<P> particles;
        particles.read(flock, 0, first);
        ObservablePort<Sums> port{
            {particles.row}, sums, particles.template weights<double>(flock.n - first)};
        P::Observables::template run<Lanes<double>>(flock.observable_code, port);
      }
      sums.finish();
    }
  });
}

}  // namespace saddlefield::kernels
