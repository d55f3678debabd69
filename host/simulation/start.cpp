#include "simulation/start.hpp"

#include <optional>

#include "analysis/meanfield/sampler.hpp"
#include "engine/initial.hpp"

namespace saddlefield::simulation {

engine::DrawEquilibrium equilibrium_drawer() {
  // The engine asks for each experiment's replicas in turn, so one solve serves them all.
  return [solved = static_cast<const Experiment*>(nullptr),
          sampler = std::optional<meanfield::EquilibriumSampler>()](
             const Experiment& experiment, Side side, std::size_t count,
             const kernels::Address& address) mutable {
    if (solved != &experiment)
      sampler.emplace(formula::Game(experiment), experiment.dynamics.beta.value);
    solved = &experiment;
    return sampler->sample(side, count, [&](std::uint64_t particle, std::uint32_t draw) {
      return engine::initial_uniform(address, particle, draw);
    });
  };
}

std::unique_ptr<engine::Engine> start_engine(std::span<const Experiment> batch,
                                             engine::EngineOptions options) {
  if (batch.empty()) throw InputError("a batch needs at least one experiment.");
  options.draw_equilibrium = equilibrium_drawer();
  const Compute& compute = batch[0].compute;
  return std::make_unique<engine::Engine>(
      batch, device::open_device(compute.device, compute.threads), options);
}

void advance_all(engine::Engine& engine, std::uint64_t steps) {
  std::vector<std::uint64_t> targets;
  for (const engine::Runner& runner : engine.runners()) targets.push_back(runner.step + steps);
  engine.advance_to(targets);
  for (const engine::Runner& runner : engine.runners()) {
    if (runner.failure) throw NumericalError(*runner.failure);
  }
}

}  // namespace saddlefield::simulation
