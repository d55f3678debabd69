#pragma once

#include "kernels/common/couple.hpp"
#include "kernels/common/interpreter.hpp"
#include "kernels/common/moments.hpp"
#include "kernels/common/move.hpp"
#include "kernels/common/remember.hpp"
#include "kernels/common/survey.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/products.hpp"
#include "kernels/cuda/sweep.hpp"

namespace saddlefield::kernels {

template <class G, Kernel kKernel, int kWarps>
SF_DEVICE void run_team(const Replica& replica, const Task& task, int team) {
  if constexpr (kKernel == Kernel::kGather) gather<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kMix) mix<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kSweep) sweep<G, kWarps>(replica, task, team);
  if constexpr (kKernel == Kernel::kSlopes) slopes<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kCollect) collect<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kMove) move<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kRemember && G::kRemembers) remember<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kBounds) bounds<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kObserve) observe<G>(replica, task, team);
  if constexpr (kKernel == Kernel::kCouple && G::kCouples) couple<G>(replica, task, team);
}

template <class G, Kernel kKernel>
SF_DEVICE void run_block(const Replica* replicas, const Task& task) {
  const int team = static_cast<int>(blockIdx.x * kBlockWarps + threadIdx.x / kLanes);
  if (team < task.teams) run_team<G, kKernel, kBlockWarps>(replicas[blockIdx.y], task, team);
}

/// One block takes a small replica through many steps, with a barrier where a launch would end.
/// The replica's state stays in that multiprocessor's cache.
template <class G>
SF_DEVICE void run_resident(const Replica* replicas, const Task* tasks, int count, Wide repeats) {
  if constexpr (G::kResident) {
    const Replica& replica = replicas[blockIdx.x];
    for (Wide repeat = 0; repeat < repeats; ++repeat) {
      for (const Task* task = tasks; task != tasks + count; ++task) {
        for (int team = static_cast<int>(threadIdx.x / kLanes); team < task->teams;
             team += kResidentWarps) {
          for_each_constant<static_cast<int>(Kernel::kRemember) + 1>([&](auto number) {
            constexpr auto kKernel = static_cast<Kernel>(decltype(number)::kIs);
            if (task->kernel == kKernel) run_team<G, kKernel, kResidentWarps>(replica, *task, team);
          });
        }
        __syncthreads();
      }
    }
  }
}

}  // namespace saddlefield::kernels

// Unless the bounds ask for only one resident block, the assembler spills to fit more.
#define SF_EXPORT_KERNEL(Game, name, kernel)                                          \
  extern "C" __global__ void __launch_bounds__(kBlockWarps* kLanes, 1)                \
      name(const Replica* __restrict__ replicas, const __grid_constant__ Task task) { \
    run_block<Game, Kernel::kernel>(replicas, task);                                  \
  }

/// The last line of a generated module. Kernel k is exported as sf_kernel_k.
#define SF_EXPORT(Game)                                                                            \
  namespace saddlefield::kernels {                                                                 \
  SF_EXPORT_KERNEL(Game, sf_kernel_0, kGather)                                                     \
  SF_EXPORT_KERNEL(Game, sf_kernel_1, kMix)                                                        \
  SF_EXPORT_KERNEL(Game, sf_kernel_2, kSweep)                                                      \
  SF_EXPORT_KERNEL(Game, sf_kernel_3, kSlopes)                                                     \
  SF_EXPORT_KERNEL(Game, sf_kernel_4, kCollect)                                                    \
  SF_EXPORT_KERNEL(Game, sf_kernel_5, kMove)                                                       \
  SF_EXPORT_KERNEL(Game, sf_kernel_6, kRemember)                                                   \
  SF_EXPORT_KERNEL(Game, sf_kernel_7, kBounds)                                                     \
  SF_EXPORT_KERNEL(Game, sf_kernel_8, kObserve)                                                    \
  SF_EXPORT_KERNEL(Game, sf_kernel_9, kCouple)                                                     \
  extern "C" __global__ void __launch_bounds__(kResidentWarps* kLanes, 1)                          \
      sf_resident(const Replica* __restrict__ replicas, const Task* __restrict__ tasks, int count, \
                  Wide repeats) {                                                                  \
    run_resident<Game>(replicas, tasks, count, repeats);                                           \
  }                                                                                                \
  }
