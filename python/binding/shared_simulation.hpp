#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "caller.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::python {

/// A simulation that Python's threads may share, and that Ctrl-C stops at a whole step.
class SharedSimulation {
 public:
  SharedSimulation(Simulation simulation, std::vector<Observable> observed)
      : simulation_(std::move(simulation)), observed_(std::move(observed)) {}

  [[nodiscard]] const std::vector<Observable>& observed() const { return observed_; }

  /// Calls `work` on the simulation, one thread at a time and without the GIL.
  template <class Work>
  auto with(Work work) {
    const nanobind::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    return work(simulation_);
  }

  /// Looks for signals between slices of the work. The slicing does not change a bit.
  void advance(std::uint64_t steps) {
    while (steps > 0) {
      steps -= with([&](Simulation& simulation) { return advance_slice(simulation, steps); });
      check_signals();
    }
  }

 private:
  std::uint64_t advance_slice(Simulation& simulation, std::uint64_t most) {
    constexpr std::chrono::milliseconds kSliceTime{50};
    const std::uint64_t steps = std::min(most, slice_);
    const auto start = std::chrono::steady_clock::now();
    simulation.advance(steps);
    const auto taken = std::chrono::steady_clock::now() - start;
    if (taken > 2 * kSliceTime) slice_ = (steps + 1) / 2;
    if (taken < kSliceTime / 2 && steps == slice_) slice_ *= 2;
    return steps;
  }

  Simulation simulation_;
  std::vector<Observable> observed_;
  std::mutex mutex_;
  std::uint64_t slice_ = 1;
};

}  // namespace saddlefield::python
