#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/diagnostics/observer.hpp"
#include "run/process.hpp"
#include "saddlefield/simulation.hpp"

namespace saddlefield::run {

/// One experiment's particles: all of a simulation, or its share of a batch.
class Particles final : public Process {
 public:
  /// The experiment's replicas are those of `simulation` from `first` on. `world` is the
  /// ranks that it is sharded over.
  Particles(Experiment experiment, std::shared_ptr<Simulation> simulation, std::size_t first = 0,
            cluster::World world = {});

  [[nodiscard]] const Experiment& experiment() const override { return experiment_; }
  [[nodiscard]] std::uint64_t total_steps() const override {
    return simulation_->total_steps(first_);
  }
  [[nodiscard]] std::uint64_t step() const override { return simulation_->step(first_); }
  [[nodiscard]] double time() const override { return simulation_->time(first_); }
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
  Experiment experiment_;
  std::shared_ptr<Simulation> simulation_;
  std::size_t first_;
  cluster::World world_;
  diagnostics::Observer observer_;
};

/// Makes the players start from the clouds that Particles::warm_state gave. Null changes nothing.
void start_warm(Experiment& experiment, const io::Value& warm);

/// Writes a run's step, length and row spacing into its experiment, where they were left out.
void settle(Experiment& experiment, const PlanSummary& plan, double seconds_per_row);

/// run.json's account of a plan.
io::Value plan_facts(const PlanSummary& plan);

}  // namespace saddlefield::run
