#pragma once

#include <memory>
#include <vector>

#include "engine/launches.hpp"

namespace saddlefield::engine {

/// A plan with its compiled kernels.
struct Compiled {
  const plan::Plan& plan;
  bool resident;
  std::unique_ptr<device::Module> module;
};

/// Runs one plan on a set of clouds. Where the clouds are sharded, every call is collective.
class Stepper {
 public:
  Stepper(device::Device& device, const Compiled& compiled, const Scheme& scheme,
          const Clouds& clouds, bool paces_vary);

  [[nodiscard]] Ensemble& ensemble() { return ensemble_; }

  /// Sets a replica up and computes the features of its present particles.
  void install(std::size_t replica, const Constants& constants);
  /// Runs each replica from its clock's `next` to its `stop`, or until a kernel calls the host.
  void advance(std::vector<kernels::Clock>& clocks);

  /// Both players' drifts. For weighted particles, the potentials come in place of weights.
  [[nodiscard]] std::array<Cloud, 2> drifts(std::size_t replica);
  /// Over every row of the clouds, weights too. Infinite where a value is not finite.
  [[nodiscard]] Boxes bounds(std::size_t replica);
  /// The mean of each of a player's observables.
  [[nodiscard]] std::array<std::vector<double>, 2> observables(std::size_t replica);

  /// The moments' averages over time.
  [[nodiscard]] std::vector<double> averages(std::size_t replica, int side);
  void set_averages(std::size_t replica, int side, const std::vector<double>& averages);

 private:
  void run(const Stages& stages, Members members);
  void run(Launcher& launcher, Members members);
  [[nodiscard]] std::vector<double> download(const double* source, std::size_t count) const;

  // In exchange.cpp: what ranks tell each other.
  void advance_sharded(std::vector<kernels::Clock>& clocks, std::uint64_t repeats);
  void run_sharded(const kernels::Task& stage, Members members);
  void merge_moments(Members members);
  [[nodiscard]] std::vector<double> merged(std::vector<double> moments) const;
  void pass_band(std::size_t replica, int bank, int owner);

  device::Device& device_;
  const Compiled& compiled_;
  const Scheme& scheme_;
  const Clouds& clouds_;
  Ensemble ensemble_;
  Stages step_;
  /// Built for the largest expansion installed, and dropped when that changes.
  std::unique_ptr<device::Routine> routine_;
};

}  // namespace saddlefield::engine
