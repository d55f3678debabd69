#include "run/particles.hpp"

#include <algorithm>
#include <array>

#include "io/arrays.hpp"
#include "run/pacing.hpp"

namespace saddlefield::run {
namespace {

/// The rows of a whole run, in memory.
io::Table rows_of_run(const Experiment& experiment, const Stop& stop) {
  Particles particles(experiment, std::make_shared<Simulation>(experiment));
  return rows_to_end(particles, stop);
}

/// Shape (replicas, n, dim), and the weights in shape (replicas, n).
void export_replicas(const ArraySink& sink, const Simulation& simulation, Side side,
                     const std::vector<std::size_t>& replicas) {
  const std::size_t count = replicas.size();
  Array positions;
  Array weights;
  for (const std::size_t replica : replicas) {
    const Cloud cloud = simulation.cloud(side, replica);
    positions.shape = {count, cloud.size(), cloud.dim};
    weights.shape = {count, cloud.size()};
    positions.values.reserve(count * cloud.coordinates.size());
    positions.values.insert(positions.values.end(), cloud.coordinates.begin(),
                            cloud.coordinates.end());
    weights.values.insert(weights.values.end(), cloud.weights.begin(), cloud.weights.end());
  }
  sink(io::side_name(side) + "_replicas", std::move(positions));
  if (!weights.values.empty()) sink(io::side_name(side) + "_replica_weights", std::move(weights));
}

}  // namespace

Particles::Particles(Experiment experiment, std::shared_ptr<Simulation> simulation, Share share)
    : experiment_(std::move(experiment)),
      simulation_(std::move(simulation)),
      share_(share),
      observer_(experiment_) {
  PlanSummary plan = simulation_->plan();
  plan.dt = simulation_->dt(share_.first);
  plan.steps = simulation_->total_steps(share_.first);
  plan.seconds_per_step *= static_cast<double>(experiment_.dynamics.replicas) /
                           static_cast<double>(simulation_->replicas());
  settle(experiment_, plan, observer_.seconds_per_row() + share.other_row_seconds);
}

std::vector<std::size_t> Particles::replicas() const {
  std::vector<std::size_t> numbers(experiment_.dynamics.replicas);
  for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = share_.first + k * share_.spacing;
  return numbers;
}

std::optional<std::string> Particles::failure() const {
  for (const std::size_t replica : replicas()) {
    if (std::optional<std::string> failure = simulation_->failure(replica)) return failure;
  }
  return std::nullopt;
}

std::vector<double> Particles::row() {
  std::vector<diagnostics::Sample> samples;
  for (const std::size_t replica : replicas()) {
    samples.push_back({simulation_->view(Side::kX, replica), simulation_->view(Side::kY, replica),
                       simulation_->observables(replica)});
  }
  return observer_.row(step(), time(), samples);
}

io::Value Particles::facts() const {
  io::Value facts = plan_facts(simulation_->plan());
  facts.at("seconds").add("compile", simulation_->compile_seconds());
  return facts;
}

Conclusion Particles::conclude(const io::Table& rows, const Stop& stop) {
  // Shards are gathered while every rank is here to give its own.
  std::optional<std::array<Cloud, 2>> gathered;
  if (share_.world.size() > 1)
    gathered = {simulation_->cloud(Side::kX), simulation_->cloud(Side::kY)};
  if (!share_.world.is_root()) return {};
  const auto cloud = [&](Side side) {
    return gathered ? (*gathered)[side == Side::kX ? 0 : 1]
                    : simulation_->cloud(side, share_.first);
  };
  const auto half_step = [&](const diagnostics::Rerun& rerun) {
    return rows_of_run(
        diagnostics::half_step_experiment(experiment_, rerun, simulation_->dt(share_.first), time(),
                                          cloud(Side::kX), cloud(Side::kY)),
        stop);
  };
  return conclusion_of(diagnostics::judge(rows, observer_.setting(), half_step));
}

void Particles::export_players(const ArraySink& sink, bool snapshot) const {
  for (const Side side : {Side::kX, Side::kY}) {
    export_cloud(sink, io::side_name(side), simulation_->cloud(side, share_.first));
    if (!snapshot && experiment_.dynamics.replicas > 1) {
      export_replicas(sink, *simulation_, side, replicas());
    }
  }
}

void Particles::export_equilibrium(const ArraySink& sink) const {
  export_equilibrium_laws(sink, observer_.equilibrium(Side::kX), observer_.equilibrium(Side::kY));
}

io::Value Particles::warm_state() const {
  io::Value state;
  export_players(
      [&](const std::string& name, Array array) { state.add(name, io::Value(std::move(array))); },
      true);
  return state;
}

void start_warm(Experiment& experiment, const io::Value& warm) {
  std::map<std::string, Array> state = state_from_value(warm);
  if (state.empty()) return;
  for (const Side side : {Side::kX, Side::kY}) {
    const std::string name = io::side_name(side);
    Player& player = side == Side::kX ? experiment.x : experiment.y;
    player.init = {.kind = InitialLaw::Kind::kGiven,
                   .particles = io::to_cloud(std::move(state[name]), "the warm start")};
    player.init.particles.weights = std::move(state[name + "_weights"].values);
    player.n = player.init.particles.size();
  }
}

void settle(Experiment& experiment, const PlanSummary& plan, double seconds_per_row) {
  Dynamics& dynamics = experiment.dynamics;
  if (!dynamics.dt) dynamics.dt = Schedule{plan.dt};
  if (dynamics.steps) dynamics.time = static_cast<double>(plan.steps) * plan.dt;
  dynamics.steps = plan.steps;
  if (!experiment.output.every) {
    experiment.output.every =
        default_row_spacing(plan.steps, plan.dt * std::max(1.0, dynamics.eta.value),
                            plan.seconds_per_step, seconds_per_row);
  }
}

io::Value plan_facts(const PlanSummary& plan) {
  return io::Value::table({{"method", plan.method},
                           {"device", plan.device},
                           {"precision", plan.precision},
                           {"rank", plan.rank},
                           {"drift_error", plan.error},
                           {"memory_bytes", plan.memory_bytes},
                           {"seconds_per_step", plan.seconds_per_step},
                           {"explanation", plan.explanation}});
}

std::unique_ptr<Process> start_particles(Experiment experiment, Start start) {
  start_warm(experiment, start.warm);
  const bool resumed = !start.saved.is_null();
  SimulationState state = state_from_value(std::move(start.saved));
  auto simulation =
      std::make_shared<Simulation>(experiment, resumed ? &state : nullptr, start.world);
  state.clear();
  return std::make_unique<Particles>(std::move(experiment), std::move(simulation),
                                     Share{.world = start.world});
}

}  // namespace saddlefield::run
