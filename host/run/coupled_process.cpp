// Two coupled copies of the particles as a Process. The first is measured as an ordinary run is.
#include <fmt/format.h>

#include <algorithm>

#include "io/keys.hpp"
#include "run/particles.hpp"
#include "run/separation.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// In the order of Coupling::Kind.
std::vector<std::string> coupling_names() { return {"synchronous", "mixed", "maximal"}; }

InitialLaw second_law(const io::Field& field, const Player& first) {
  if (!field.present()) return first.init;
  Player second = {first.domain, first.n};
  io::read_initial_law(field, second);
  if (second.n != first.n) {
    field.fail(fmt::format("holds {} particles, but the first copy has {}. Give both the same.",
                           second.n, first.n));
  }
  return std::move(second.init);
}

Coupling read_coupling(const io::Field& table, const Experiment& experiment) {
  table.allow_only({"coupling", "delta", "x", "y"});
  Coupling coupling{.x = second_law(table["x"], experiment.x),
                    .y = second_law(table["y"], experiment.y)};
  if (table["coupling"].present()) {
    coupling.kind = static_cast<Coupling::Kind>(table["coupling"].choice(coupling_names()));
  }
  if (table["delta"].present()) coupling.delta = table["delta"].positive();
  return coupling;
}

Experiment without_distances(Experiment experiment) {
  experiment.output.diagnostics.emplace();
  return experiment;
}

class CoupledProcess final : public Process {
 public:
  CoupledProcess(const Experiment& experiment, const Coupling& coupling, Separation separation,
                 const SimulationState* state)
      : kind_(coupling.kind),
        separation_(std::move(separation)),
        simulation_(std::make_shared<Simulation>(experiment, coupling, state)),
        first_(experiment, simulation_,
               {.spacing = 2, .other_row_seconds = separation_.seconds_per_row()}),
        second_(without_distances(experiment), simulation_, {.first = 1, .spacing = 2}),
        columns_(first_.columns()) {
    for (std::size_t k = kClockColumns; k < second_.columns().names.size(); ++k) {
      columns_.names.push_back(second_.columns().names[k] + "_second");
      columns_.estimators.push_back(second_.columns().estimators[k] + "; of the second copy");
    }
    const diagnostics::Columns own = separation_.columns();
    columns_.names.insert(columns_.names.begin() + kClockColumns, own.names.begin(),
                          own.names.end());
    columns_.estimators.insert(columns_.estimators.begin() + kClockColumns, own.estimators.begin(),
                               own.estimators.end());
    for (const Observable& observable : experiment.observe) {
      if (std::ranges::count(columns_.names, observable.name) == 1) continue;
      throw InputError(experiment.where("observe." + observable.name) +
                       " is the name of a coupling's own column. Rename it.");
    }
  }

  [[nodiscard]] const Experiment& experiment() const override { return first_.experiment(); }
  [[nodiscard]] std::uint64_t total_steps() const override { return first_.total_steps(); }
  [[nodiscard]] std::uint64_t step() const override { return first_.step(); }
  [[nodiscard]] double time() const override { return first_.time(); }
  void advance(std::uint64_t steps) override { simulation_->advance(steps); }

  [[nodiscard]] const diagnostics::Columns& columns() const override { return columns_; }

  [[nodiscard]] std::vector<double> row() override {
    std::vector<double> row = first_.row();
    const std::vector<double> second = second_.row();
    const std::vector<double> own = separation_.row(*simulation_);
    row.insert(row.end(), second.begin() + kClockColumns, second.end());
    row.insert(row.begin() + kClockColumns, own.begin(), own.end());
    return row;
  }

  [[nodiscard]] io::Value facts() const override { return first_.facts(); }

  [[nodiscard]] Conclusion conclude(const io::Table& rows, const Stop& stop) override {
    Conclusion conclusion = first_.conclude(rows, stop);
    io::Value found = separation_.contraction(rows, kind_ != Coupling::Kind::kSynchronous);
    found.add("kind", coupling_names()[static_cast<std::size_t>(kind_)]);
    conclusion.headline +=
        fmt::format("\nCoupling: {}. {}", found["kind"].text(), found["summary"].text());
    conclusion.record.add("coupling", std::move(found));
    return conclusion;
  }

  void export_players(const ArraySink& sink, bool snapshot) const override {
    first_.export_players(sink, snapshot);
    second_.export_players(
        [&](const std::string& name, Array array) { sink(name + "_second", std::move(array)); },
        snapshot);
  }

  void export_equilibrium(const ArraySink& sink) const override { first_.export_equilibrium(sink); }
  [[nodiscard]] io::Value save() const override { return first_.save(); }
  [[nodiscard]] io::Value warm_state() const override { return first_.warm_state(); }

 private:
  static constexpr std::size_t kClockColumns = 2;  // The step and the time.

  Coupling::Kind kind_;
  Separation separation_;
  std::shared_ptr<Simulation> simulation_;
  Particles first_, second_;
  diagnostics::Columns columns_;
};

}  // namespace

std::unique_ptr<Process> start_coupled(const Experiment& experiment, const io::Value& source,
                                       Start start) {
  const io::Field top(source, &experiment.params);
  const bool resumed = !start.saved.is_null();
  const SimulationState state = state_from_value(std::move(start.saved));
  const Coupling coupling = read_coupling(top["couple"], experiment);
  return std::make_unique<CoupledProcess>(experiment, coupling, Separation(experiment, top),
                                          resumed ? &state : nullptr);
}

}  // namespace saddlefield::run
