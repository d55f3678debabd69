#pragma once

#include "kernels/common/couple.hpp"
#include "kernels/common/interpreter.hpp"
#include "kernels/common/moments.hpp"
#include "kernels/common/move.hpp"
#include "kernels/common/remember.hpp"
#include "kernels/common/survey.hpp"
#include "kernels/cpu/sweep.hpp"
#include "kernels/cpu/wide_sweep.hpp"

namespace saddlefield::kernels {

template <class G>
SF_INLINE void sweep(const Replica& replica, const Task& task, int team) {
  if (!is_due(replica, task)) return;
  const Tile tile(replica, task, team);
  if (tile.is_empty()) return;
  if constexpr (G::kUsesProducts) {
    SF_WORKSPACE WideSweep<G> workspace;
    workspace.run(replica, task, tile);
  } else {
    with_sides<G>(task, [&]<int kSides>(Constant<kSides>) {
      SF_WORKSPACE Sweep<G, kSides> workspace;
      workspace.run(replica, task, tile);
    });
  }
}

/// Does one team's part of a task.
template <class G>
SF_INLINE void run_team(const Replica& replica, const Task& task, int team) {
  switch (task.kernel) {
    case Kernel::kGather:
      return gather<G>(replica, task, team);
    case Kernel::kMix:
      return mix<G>(replica, task, team);
    case Kernel::kSweep:
      return sweep<G>(replica, task, team);
    case Kernel::kMove:
      return move<G>(replica, task, team);
    case Kernel::kBounds:
      return bounds<G>(replica, task, team);
    case Kernel::kObserve:
      return observe<G>(replica, task, team);
    case Kernel::kRemember:
      if constexpr (G::kRemembers) remember<G>(replica, task, team);
      return;
    case Kernel::kCouple:
      if constexpr (G::kCouples) couple<G>(replica, task, team);
      return;
    default:
      return;
  }
}

}  // namespace saddlefield::kernels

/// The last line of a generated module.
#define SF_EXPORT(Game)                                                                     \
  extern "C" __attribute__((visibility("default"))) void sf_run_team(                       \
      const saddlefield::kernels::Replica& replica, const saddlefield::kernels::Task& task, \
      int team) {                                                                           \
    saddlefield::kernels::run_team<Game>(replica, task, team);                              \
  }
