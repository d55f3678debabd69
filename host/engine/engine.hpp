#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "engine/initial.hpp"
#include "engine/probe.hpp"
#include "engine/runner.hpp"
#include "engine/stepper.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::engine {

struct EngineOptions {
  /// The ranks that the particles are sharded over.
  cluster::World world;
  /// Couples the batch's two experiments: replicas 2k and 2k + 1 are the kth of each.
  std::optional<CouplingRule> coupling;
  /// Goes on from this state instead of the initial laws.
  const SimulationState* state = nullptr;
  DrawEquilibrium draw_equilibrium;
};

/// Advances replicas on a device, and keeps their drifts right.
///
/// At steps fixed by the cost model, and whenever a cloud leaves the box that its plan was set up
/// for, a replica is *reviewed*: the plan is centred on the clouds, checked against the double
/// evaluator on a sample of them, and replaced by a costlier one if it is not accurate enough.
/// A step that gives a value which is not finite is taken again by a costlier plan, unless the
/// evaluator shows that the dynamics itself has failed. All of this depends on the trajectory
/// alone, so it is the same however the steps are divided among calls.
class Engine {
 public:
  Engine(std::span<const Experiment> batch, std::unique_ptr<device::Device> device,
         const EngineOptions& options);

  void advance_to(std::span<const std::uint64_t> steps);

  [[nodiscard]] const std::vector<Runner>& runners() const { return runners_; }
  [[nodiscard]] Cloud cloud(int side, std::size_t replica) const;
  [[nodiscard]] CloudView view(int side, std::size_t replica);
  [[nodiscard]] std::vector<double> observables(std::size_t replica);
  [[nodiscard]] Array drift(int side, std::size_t replica);
  [[nodiscard]] PlanSummary summary() const;
  [[nodiscard]] double compile_seconds() const { return compile_seconds_; }
  [[nodiscard]] SimulationState save();

 private:
  /// A plan at work: on the clouds while any replica uses it, and on the samples that check it.
  struct Rung {
    Compiled compiled;
    std::unique_ptr<Stepper> stepper;
    std::unique_ptr<Stepper> checker;
  };

  // In engine.cpp.
  void enrol(std::span<const Experiment> batch, const EngineOptions& options);
  Rung& rung(std::size_t index);
  Stepper& stepper_of(std::size_t replica);
  /// The replicas that stop, and change plan, together with this one.
  [[nodiscard]] Members unit_of(std::size_t replica) const;
  /// Runs towards `targets`, no further than the next review. Gives the replicas that called.
  std::vector<std::size_t> run_leg(std::span<const std::uint64_t> targets);

  // In review.cpp.
  void review(Members unit);
  [[nodiscard]] Boxes present_bounds(std::size_t replica, const Probe& probe);
  void choose(Members unit, const std::vector<Probe>& probes);
  [[nodiscard]] bool is_allowed(const Runner& runner, std::size_t rung) const;
  [[nodiscard]] double measure(std::size_t replica, const Choice& choice, const Probe& probe);
  [[nodiscard]] double allowed_error(std::size_t rung) const;
  [[nodiscard]] Constants constants_of(std::size_t replica, const Choice& choice) const;
  /// Puts a replica on a rung, and keeps its present state for replays.
  void place(std::size_t replica, Choice choice);
  void schedule_review(Runner& runner) const;

  // In recovery.cpp.
  void answer(Members unit);
  void replay(Members unit, std::uint64_t step);
  void fail(Members unit, const std::string& message);

  // In state.cpp.
  void restore(const SimulationState& state);

  Experiment experiment_;  ///< The batch's first, without its initial particles.
  std::unique_ptr<device::Device> device_;
  formula::Game game_;
  plan::Ladder ladder_;
  Scheme scheme_;
  Expansions expansions_;
  ProbeSize probe_size_;
  Clouds clouds_;
  Clouds samples_;
  std::vector<Runner> runners_;
  bool paces_vary_ = false;
  std::map<const plan::Plan*, Rung> rungs_;
  std::vector<kernels::Clock> clocks_;
  std::map<std::pair<std::size_t, int>, std::vector<double>> gathered_views_;
  double compile_seconds_ = 0;
};

/// Adds the time for which it lives to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace saddlefield::engine
