#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "saddlefield/coupling.hpp"
#include "saddlefield/experiment.hpp"
#include "saddlefield/plan.hpp"

namespace saddlefield {

namespace cluster {
class World;
}

/// Everything that a simulation needs, beside its experiment, to go on to the same bytes.
/// It is independent of the device and the thread count.
using SimulationState = std::map<std::string, Array>;

/// A cloud where it lives, without a copy. Valid until the simulation next advances.
struct CloudView {
  /// Coordinate k of particle i is `coordinates[k * stride + i]`.
  const double* coordinates = nullptr;
  /// Null for equal weights. Otherwise positive, with any sum.
  const double* weights = nullptr;
  std::size_t n = 0;
  std::size_t dim = 1;
  std::size_t stride = 0;
  bool on_gpu = false;  ///< The pointers are CUDA device pointers.
};

/// The particle system. Constructors validate, compile and allocate.
///
/// The bytes of a result depend on the experiment, the build and the device model, but not on the
/// thread count or on how the steps are divided among calls.
class Simulation {
 public:
  explicit Simulation(const Experiment& experiment);
  /// Goes on from `state`, which `save` gave for the same game.
  Simulation(const Experiment& experiment, const SimulationState& state);
  /// For the commands under MPI: shards the particles over `world`, whose ranks then make every
  /// call together and all get whole results. `state` may be null.
  Simulation(const Experiment& experiment, const SimulationState* state,
             const cluster::World& world);
  /// Runs experiments side by side with one compilation; see `can_share_batch`. Replicas are
  /// numbered through the batch, `dynamics.replicas` for each experiment.
  explicit Simulation(std::span<const Experiment> batch);
  /// Runs two coupled copies of each replica: replicas 2k and 2k + 1 are the kth pair, and always
  /// stand at one step. `state` may be null.
  Simulation(const Experiment& experiment, const Coupling& coupling, const SimulationState* state);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// Takes `steps` steps. If a cloud blows up, it stays at its last finite step and
  /// NumericalError names the step and the particle.
  void advance(std::uint64_t steps);
  /// Takes each replica to its own step. A replica that blows up stops there; see `failure`.
  void advance_to(std::span<const std::uint64_t> steps);
  [[nodiscard]] std::optional<std::string> failure(std::size_t replica = 0) const;

  [[nodiscard]] std::size_t replicas() const;
  [[nodiscard]] std::uint64_t step(std::size_t replica = 0) const;
  [[nodiscard]] double time(std::size_t replica = 0) const;
  /// The first step's size, and the steps in the run that the experiment asks for.
  [[nodiscard]] double dt(std::size_t replica = 0) const;
  [[nodiscard]] std::uint64_t total_steps(std::size_t replica = 0) const;

  [[nodiscard]] Cloud cloud(Side side, std::size_t replica = 0) const;
  [[nodiscard]] CloudView view(Side side, std::size_t replica = 0) const;
  /// The means of the `observe` formulas, in their order.
  [[nodiscard]] std::vector<double> observables(std::size_t replica = 0);
  /// The (n, dim) drift: minus the mean gradient for x, and the mean gradient, without eta, for y.
  /// On a sphere it is tangent.
  [[nodiscard]] Array drift(Side side, std::size_t replica = 0);

  [[nodiscard]] PlanSummary plan() const;
  /// Wall-clock seconds spent planning and compiling so far.
  [[nodiscard]] double compile_seconds() const;
  [[nodiscard]] SimulationState save() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Whether two experiments differ only in beta, eta, dt, length, seed, initial laws, output and
/// the values of parameters that do not shape the formula.
bool can_share_batch(const Experiment& first, const Experiment& second);

}  // namespace saddlefield
