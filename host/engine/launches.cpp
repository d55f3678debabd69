#include "engine/launches.hpp"

#include <algorithm>

namespace saddlefield::engine {

using kernels::Kernel;
using kernels::Task;

Launcher::Launcher(const plan::Plan& plan, const Ensemble& ensemble, Members members)
    : plan_(plan),
      ensemble_(ensemble),
      geometry_(ensemble.geometry()),
      members_(members),
      cost_(plan, ensemble.spectral_size()),
      counts_{ensemble.descriptor(members.first).flock[0].n,
              ensemble.descriptor(members.first).flock[1].n} {}

double Launcher::moment_seconds() const {
  double additions =
      2 * (ensemble_.spectral_size().mixing + static_cast<double>(plan_.separation.entries.size()));
  for (const int side : {0, 1}) {
    const std::size_t moments = plan_.player[side].moments + ensemble_.spectral_size().terms[side];
    additions += static_cast<double>(
        moments * (geometry_.player[side].chunks + (plan_.setting.on_gpu ? 1000 : 5)));
  }
  return 1e-9 * additions;
}

int Launcher::moment_teams() const {
  return moment_seconds() < 10e-6 ? 1 : plan_.setting.on_gpu ? 512 : 16;
}

void Launcher::add_gather(const Task& stage, bool may_mix) {
  Task task = stage;
  task.teams = stage.sides == 0 ? 1 : moment_teams();
  if (may_mix) task.flags |= kernels::kMixes;
  launches_.push_back({task, moment_seconds() / 2});
}

void Launcher::add_mix(const Task& stage) {
  launches_.push_back({{.kernel = Kernel::kMix, .teams = moment_teams(), .sides = stage.sides},
                       moment_seconds() / 2});
}

void Launcher::add(const Task& stage) {
  if (stage.kernel == Kernel::kSweep) return add_sweep(stage);
  if (stage.kernel == Kernel::kGather) {
    const bool at_once = stage.sides == 0 || moment_teams() == 1;
    add_gather(stage, at_once);
    if (!at_once) add_mix(stage);
    return;
  }
  device::Launch launch{stage};
  for (const int side : {0, 1}) {
    if ((stage.sides >> side & 1) == 0) continue;
    launch.task.teams += geometry_.player[side].chunks;
    launch.seconds += cost_.particle[side] * static_cast<double>(counts_[side]);
  }
  launches_.push_back(launch);
}

void Launcher::add_sweep(Task task) {
  if (!plan_.sweeps()) return;
  if (plan_.uses_cublas()) {
    for (task.origin[0] = 0; task.origin[0] < counts_[0];
         task.origin[0] += geometry_.player[0].tile) {
      for (task.origin[1] = 0; task.origin[1] < counts_[1];
           task.origin[1] += geometry_.player[1].tile)
        add_tile(task);
    }
    return;
  }
  const int all = geometry_.all_diagonals();
  for (; task.first_diagonal < all; task.first_diagonal += geometry_.diagonals_per_launch) {
    const int diagonals = std::min(geometry_.diagonals_per_launch, all - task.first_diagonal);
    task.teams = diagonals * geometry_.tiles_per_diagonal();
    launches_.push_back({task, cost_.pair * static_cast<double>(counts_[0]) *
                                   static_cast<double>(counts_[1]) * diagonals / all});
  }
}

// To BLAS, a player's features are a matrix with a row a particle, and each of the tile's matrices
// has a row for each y and a column for each x.
void Launcher::add_tile(Task task) {
  for (const int side : {0, 1}) {
    task.extent[side] =
        static_cast<int>(std::min(geometry_.player[side].tile, counts_[side] - task.origin[side]));
  }
  const bool in_double = plan_.pair_bytes() == 8;
  const auto at = [&](void* array, Index offset) {
    return static_cast<std::byte*>(array) + offset * plan_.pair_bytes();
  };
  const auto stride = [&](int side) {
    return static_cast<int>(ensemble_.descriptor(0).flock[side].stride);
  };
  const auto features = [&](const kernels::Replica& replica, int side, Index first) {
    return at(replica.flock[side].features[task.bank[side]],
              first * stride(side) + task.origin[side]);
  };
  const auto matrix = [&](const kernels::Replica& replica, Index number) {
    return at(replica.tile, number * task.extent[0] * task.extent[1]);
  };
  const auto for_each_replica = [&](auto product) {
    for (std::size_t r = members_.first; r < members_.first + members_.count; ++r)
      launches_.push_back({.product = product(ensemble_.descriptor(r))});
  };

  for (Index q = 0; q < std::ssize(plan_.forms); ++q) {
    const kernels::Form& form = plan_.forms[q];
    for_each_replica([&](const kernels::Replica& replica) {
      return device::Product{in_double,
                             false,
                             true,
                             task.extent[1],
                             task.extent[0],
                             form.width,
                             features(replica, 1, form.first[1]),
                             stride(1),
                             features(replica, 0, form.first[0]),
                             stride(0),
                             matrix(replica, q)};
    });
  }
  task.kernel = Kernel::kSlopes;
  task.teams = task.extent[0];
  launches_.push_back({task});
  for (const int side : {0, 1}) {
    if ((task.sides >> side & 1) == 0) continue;
    for (const kernels::Tally& tally : plan_.player[side].tallies) {
      for_each_replica([&](const kernels::Replica& replica) {
        return device::Product{
            in_double,
            side == 0,
            false,
            task.extent[side],
            tally.width,
            task.extent[1 - side],
            matrix(replica, tally.channel),
            task.extent[1],
            features(replica, 1 - side, tally.first_feature),
            stride(1 - side),
            at(replica.tile_sums[side], Index{tally.first_sum} * task.extent[side])};
      });
    }
  }
  task.kernel = Kernel::kCollect;
  task.teams = plan_.player[0].sums + plan_.player[1].sums;
  launches_.push_back({task});
}

}  // namespace saddlefield::engine
