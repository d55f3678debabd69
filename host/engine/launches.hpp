#pragma once

#include <vector>

#include "engine/ensemble.hpp"

namespace saddlefield::engine {

/// Consecutive replicas.
struct Members {
  std::size_t first;
  std::size_t count;
};

/// Cuts stages into the launches of a device.
class Launcher {
 public:
  Launcher(const plan::Plan& plan, const Ensemble& ensemble, Members members);

  /// All of a stage.
  void add(const kernels::Task& stage);
  /// The two halves of a kGather stage, for when something happens between them.
  void add_gather(const kernels::Task& stage, bool may_mix = false);
  void add_mix(const kernels::Task& stage);

  [[nodiscard]] std::vector<device::Launch> take() { return std::move(launches_); }

 private:
  void add_sweep(kernels::Task task);
  void add_tile(kernels::Task task);
  [[nodiscard]] int moment_teams() const;
  [[nodiscard]] double moment_seconds() const;

  const plan::Plan& plan_;
  const Ensemble& ensemble_;
  const Geometry& geometry_;
  Members members_;
  plan::Cost cost_;
  std::array<Index, 2> counts_;
  std::vector<device::Launch> launches_;
};

}  // namespace saddlefield::engine
