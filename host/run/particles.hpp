#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/diagnostics/observer.hpp"
#include "run/process.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::run {

/// The part of a simulation that belongs to one experiment.
struct Share {
  /// Its replicas are `first`, `first + spacing` and so on.
  std::size_t first = 0;
  std::size_t spacing = 1;
  cluster::World world;  ///< The ranks that the simulation is sharded over.
  /// What the caller adds to the modelled cost of a row.
  double other_row_seconds = 0;
};

/// One experiment's particles: all of a simulation, its part of a batch, or one of two copies.
class Particles final : public Process {
 public:
  Particles(Experiment experiment, std::shared_ptr<Simulation> simulation, Share share = {});

  [[nodiscard]] const Experiment& experiment() const override { return experiment_; }
  [[nodiscard]] std::uint64_t total_steps() const override {
    return simulation_->total_steps(share_.first);
  }
  [[nodiscard]] std::uint64_t step() const override { return simulation_->step(share_.first); }
  [[nodiscard]] double time() const override { return simulation_->time(share_.first); }
  /// Moves the whole simulation. A batch is advanced by its owner instead.
  void advance(std::uint64_t steps) override { simulation_->advance(steps); }
  /// Why a replica of a batch has stopped, if one has.
  [[nodiscard]] std::optional<std::string> failure() const;

  [[nodiscard]] const diagnostics::Columns& columns() const override { return observer_.columns(); }
  [[nodiscard]] std::vector<double> row() override;
  [[nodiscard]] io::Value facts() const override;
  [[nodiscard]] Conclusion conclude(const io::Table& rows, const Stop& stop) override;

  void export_players(const ArraySink& sink, bool snapshot) const override;
  void export_equilibrium(const ArraySink& sink) const override;
  [[nodiscard]] io::Value save() const override { return state_to_value(simulation_->save()); }
  [[nodiscard]] io::Value warm_state() const override;

 private:
  [[nodiscard]] std::vector<std::size_t> replicas() const;

  Experiment experiment_;
  std::shared_ptr<Simulation> simulation_;
  Share share_;
  diagnostics::Observer observer_;
};

/// Makes the players start from the clouds that Particles::warm_state gave. Null changes nothing.
void start_warm(Experiment& experiment, const io::Value& warm);

/// Writes a run's step, length and row spacing into its experiment, where they were left out.
void settle(Experiment& experiment, const PlanSummary& plan, double seconds_per_row);

/// run.json's account of a plan.
io::Value plan_facts(const PlanSummary& plan);

}  // namespace saddlefield::run
