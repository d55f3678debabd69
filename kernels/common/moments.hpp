#pragma once

// Between two moves: partial sums become moments, and moments become the opponent's field.

#include "kernels/common/particles.hpp"

namespace saddlefield::kernels {

/// The field of each player in `task.sides`.
SF_DEVICE void mix(const Replica& replica, const Task& task, int team) {
  for (int side = 0; side < 2; ++side) {
    if ((task.sides >> side & 1) == 0) continue;
    const SparseMatrix& matrix = replica.flock[side].mixing;
    const double* moments = replica.flock[1 - side].moments;
    for (int row = team; row < matrix.rows; row += task.teams) {
      double sum = 0;
      for (int k = matrix.starts[row] + team_rank(); k < matrix.starts[row + 1];
           k += kTeamThreads) {
        sum += matrix.values[k] * moments[matrix.columns[k]];
      }
      sum = team_sum(sum);
      if (team_rank() == 0) replica.flock[side].field[row] = sum;
    }
  }
}

SF_DEVICE double sum_of_partials(const Flock& flock, int moment) {
  const double* partials = flock.partials + Index{moment} * flock.chunks;
  double sum = 0;
  for (int chunk = team_rank(); chunk < flock.chunks; chunk += kTeamThreads) sum += partials[chunk];
  return team_sum(sum);
}

/// The moments of both players. A task that ticks reads nothing else of the clock, so it runs even
/// when the replica is idle: it then recomputes the same moments.
SF_DEVICE void gather(const Replica& replica, const Task& task, int team) {
  if ((task.flags & kTicks) == 0) {
    if (!is_due(replica, task)) return;
  } else if (team == 0 && team_rank() == 0) {
    Clock& clock = *replica.clock;
    clock.active = clock.next < clock.stop ? 1 : 0;
    clock.next += clock.active;
  }
  for (const Flock& flock : replica.flock) {
    if (flock.moment_count == 0) return;
    const double total = sum_of_partials(flock, 0);
    for (int k = team; k < flock.moment_count; k += task.teams) {
      double moment = k == 0 ? total : sum_of_partials(flock, k) / total;
      if (team_rank() != 0) continue;
      if ((task.flags & kAverages) != 0) {
        moment = flock.averages[k] += current_pace(replica).memory * (moment - flock.averages[k]);
      }
      flock.moments[k] = moment;
    }
  }
  if ((task.flags & kMixes) != 0) {
    team_sync();
    mix(replica, task, team);
  }
}

}  // namespace saddlefield::kernels
