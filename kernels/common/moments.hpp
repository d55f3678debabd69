#pragma once

// Between two moves: partial sums become moments, and moments become the opponent's field.

#include "kernels/common/particles.hpp"

namespace saddlefield::kernels {

/// The part of `own`'s field that belongs to function `row` of one of its axes.
template <class V = Lanes<double>>
SF_FUNCTION void mix_factored(const Flock& own, const Flock& opponent, int row) {
  const FactoredMatrix& matrix = own.factored;
  const int rows = own.axes[matrix.crossed ? 1 : 0].size;
  const int columns = own.axes[matrix.crossed ? 0 : 1].size;
  const int depth = opponent.axes[0].size;
  const int width = opponent.axes[1].size;
  const int packs = divide_up(width, kLanes);
  const double* moments = opponent.moments + opponent.mixing.rows;
  double* field = own.field + own.mixing.rows + (matrix.crossed ? row : row * columns);
  for (Index r = 0; r < matrix.rank; ++r) {
    const double* first = matrix.values[0] + (r * rows + row) * depth;
    V half[divide_up(max_modes(2), kLanes)];
    for (int pack = 0; pack < packs; ++pack) {
      V sum(0);
      for (int k = 0; k < depth; ++k)
        sum = sum + V(first[k]) * load(moments + k * width + pack * kLanes);
      half[pack] = sum;
    }
    for (int column = 0; column < columns; ++column) {
      const double* second = matrix.values[1] + (r * columns + column) * packs * kLanes;
      Total total;
      total.clear();
      for (int pack = 0; pack < packs; ++pack) total.add(half[pack], load(second + pack * kLanes));
      const double sum = total.value();
      double& place = field[matrix.crossed ? column * rows : column];
      if (team_rank() == 0) place = r == 0 ? sum : place + sum;
    }
  }
}

/// The field of each player in `task.sides`.
template <class G>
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
    if constexpr (G::X::kAxes == 2 && G::Y::kAxes == 2) {
      const Flock& own = replica.flock[side];
      const int rows = own.factored.rank == 0 ? 0 : own.axes[own.factored.crossed ? 1 : 0].size;
      for (int row = team; row < rows; row += task.teams)
        mix_factored(own, replica.flock[1 - side], row);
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
template <class G>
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
    mix<G>(replica, task, team);
  }
}

}  // namespace saddlefield::kernels
