#include "saddlefield/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/model.hpp"
#include "simulation/start.hpp"

namespace saddlefield {

struct Simulation::Parts {
  std::unique_ptr<engine::Engine> engine;

  /// The engine, once it is known to have `replica`.
  [[nodiscard]] engine::Engine& having(std::size_t replica) const {
    if (replica < engine->runners().size()) return *engine;
    throw InputError(fmt::format("there is no replica {}. They run from 0 to {}.", replica,
                                 engine->runners().size() - 1));
  }

  [[nodiscard]] const engine::Runner& runner(std::size_t replica) const {
    return having(replica).runners()[replica];
  }
};

Simulation::Simulation(const Experiment& experiment) : Simulation(std::span(&experiment, 1)) {}

Simulation::Simulation(const Experiment& experiment, const SimulationState& state)
    : Simulation(experiment, &state, {}) {}

Simulation::Simulation(const Experiment& experiment, const SimulationState* state,
                       const cluster::World& world)
    : parts_(
          new Parts{simulation::start_engine({&experiment, 1}, {.world = world, .state = state})}) {
}

Simulation::Simulation(std::span<const Experiment> batch) {
  for (std::size_t k = 1; k < batch.size(); ++k) {
    if (!can_share_batch(batch[0], batch[k])) {
      throw InputError(fmt::format(
          "experiment {} differs too much from the first to share its batch. Run it on its own.",
          k));
    }
  }
  parts_ = std::make_unique<Parts>(Parts{simulation::start_engine(batch, {})});
}

Simulation::Simulation(const Experiment& experiment, const Coupling& coupling,
                       const SimulationState* state) {
  std::array copies{experiment, experiment};
  copies[1].x.init = coupling.x;
  copies[1].y.init = coupling.y;
  if (experiment.dynamics.algorithm != Algorithm::kLangevin ||
      std::ranges::any_of(copies, plan::is_weighted)) {
    throw InputError(
        fmt::format("{}: copies are coupled only under \"langevin\", and without weights.",
                    experiment.where("dynamics.algorithm")));
  }
  if (coupling.delta && !(*coupling.delta > 0)) {
    throw InputError(fmt::format("{} is {:g}. Make it positive, or leave it out.",
                                 experiment.where("couple.delta"), *coupling.delta));
  }
  const engine::CouplingRule rule{static_cast<kernels::Coupling>(coupling.kind),
                                  coupling.delta.value_or(0)};
  parts_ = std::make_unique<Parts>(
      Parts{simulation::start_engine(copies, {.coupling = rule, .state = state})});
}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::advance(std::uint64_t steps) { simulation::advance_all(*parts_->engine, steps); }

void Simulation::advance_to(std::span<const std::uint64_t> steps) {
  if (steps.size() != replicas()) {
    throw InputError(
        fmt::format("advance_to was given {} steps. Give one for each of the {} replicas.",
                    steps.size(), replicas()));
  }
  parts_->engine->advance_to(steps);
}

std::optional<std::string> Simulation::failure(std::size_t replica) const {
  return parts_->runner(replica).failure;
}
std::size_t Simulation::replicas() const { return parts_->engine->runners().size(); }
std::uint64_t Simulation::step(std::size_t replica) const { return parts_->runner(replica).step; }
double Simulation::time(std::size_t replica) const { return parts_->runner(replica).time; }
double Simulation::dt(std::size_t replica) const {
  return parts_->runner(replica).member->timetable.dt(0);
}
std::uint64_t Simulation::total_steps(std::size_t replica) const {
  return parts_->runner(replica).member->total_steps;
}
Cloud Simulation::cloud(Side side, std::size_t replica) const {
  return parts_->having(replica).cloud(static_cast<int>(side), replica);
}
CloudView Simulation::view(Side side, std::size_t replica) const {
  return parts_->having(replica).view(static_cast<int>(side), replica);
}
std::vector<double> Simulation::observables(std::size_t replica) {
  return parts_->having(replica).observables(replica);
}
Array Simulation::drift(Side side, std::size_t replica) {
  return parts_->having(replica).drift(static_cast<int>(side), replica);
}
PlanSummary Simulation::plan() const { return parts_->engine->summary(); }
double Simulation::compile_seconds() const { return parts_->engine->compile_seconds(); }
SimulationState Simulation::save() const { return parts_->engine->save(); }

bool can_share_batch(const Experiment& first, const Experiment& second) {
  const auto fixed = [](const Experiment& e) {
    const bool alternates = e.dynamics.algorithm == Algorithm::kAlternating;
    return std::tuple(e.x.domain, e.y.domain, e.x.n, e.y.n, plan::is_weighted(e),
                      e.dynamics.algorithm, e.dynamics.inner_steps,
                      alternates ? engine::inner_side(e.dynamics) : 0, e.compute.device,
                      e.compute.method, e.compute.precision, e.compute.tolerance);
  };
  if (fixed(first) != fixed(second)) return false;
  const formula::Model one = formula::build_model(first);
  const formula::Model other = formula::build_model(second);
  return one.payoff == other.payoff && one.observables == other.observables &&
         one.graph == other.graph;
}

PlanSummary summarise_plan(const Experiment& experiment) {
  return engine::foresee(
      experiment,
      device::open_device(experiment.compute.device, experiment.compute.threads)->is_gpu(),
      simulation::equilibrium_drawer());
}

MachineInfo machine_info() { return device::describe_machine(); }

}  // namespace saddlefield
