#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "saddlefield/experiment.hpp"

namespace saddlefield {

/// How the drifts are computed, and at what cost.
struct PlanSummary {
  /// The costliest way that any term goes: "pairwise", "spectral" or "separable".
  std::string method;
  std::string device;     ///< "cpu" or "cuda".
  std::string precision;  ///< "mixed" or "double"; mixed becomes double where it is too coarse.
  /// Moments that carry the separable and spectral terms; 0 when there are none.
  std::size_t rank = 0;
  /// The largest measured drift error, relative to the largest drift. Before a run, the spectral
  /// expansion's error, or 0.
  double error = 0;
  std::uint64_t memory_bytes = 0;
  /// The cost model's figure for a step of all replicas on one core. It depends on the experiment
  /// alone, not on the machine, the threads or the run's length.
  double seconds_per_step = 0;
  double dt = 0;            ///< At t = 0.
  std::uint64_t steps = 0;  ///< The run's length.
  /// The choice in words, a sentence a line.
  std::vector<std::string> explanation;
};

/// What this machine offers, and what is missing.
struct MachineInfo {
  struct Item {
    std::string name;  ///< "cpu", "compiler", "cuda", "nvrtc", "cublas" or "cache".
    bool available = false;
    std::string detail;  ///< What was found, or why not and the remedy.
  };
  std::vector<Item> items;
};

/// Plans `experiment` without compiling it or allocating its particles.
PlanSummary summarise_plan(const Experiment& experiment);

MachineInfo machine_info();

}  // namespace saddlefield
