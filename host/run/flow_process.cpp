// The flow as a Process. It chooses its own time steps; a "step" here is a tick of dynamics.dt, so
// that its rows line up with those of a particle run of the same file.
#include <algorithm>
#include <cmath>

#include "analysis/diagnostics/flow_observer.hpp"
#include "analysis/diagnostics/layout.hpp"
#include "analysis/meanfield/flow.hpp"
#include "io/field.hpp"
#include "io/limits.hpp"
#include "run/pacing.hpp"
#include "run/process.hpp"
#include "saddlefield/error.hpp"
#include "saddlefield/plan.hpp"

namespace saddlefield::run {
namespace {

/// Gives the experiment a constant tick, and returns the ticks in the run.
std::uint64_t settle_ticks(Experiment& experiment) {
  Dynamics& dynamics = experiment.dynamics;
  if (dynamics.dt && !dynamics.dt->formula.empty() && dynamics.steps) {
    throw InputError(experiment.where("dynamics.steps") +
                     " has no meaning for a flow whose dt is a formula. Give dynamics.time.");
  }
  constexpr double kTick = 0.01;
  constexpr double kFewestTicks = 1000;
  double dt = dynamics.time > 0 ? std::min(kTick, dynamics.time / kFewestTicks) : kTick;
  if (dynamics.dt) {
    dt = dynamics.dt->value;
  } else if (dynamics.steps || experiment.output.every) {
    dt = summarise_plan(experiment).dt;
  }
  dynamics.dt = Schedule{dt};
  if (dynamics.steps) dynamics.time = static_cast<double>(*dynamics.steps) * dt;
  const double ticks = std::ceil(dynamics.time / dt * (1 - 1e-12));
  if (ticks > static_cast<double>(io::kMostSteps)) {
    throw InputError(experiment.where("dynamics.time") + " is over the limit of 1e15 times dt.");
  }
  return dynamics.steps.value_or(static_cast<std::uint64_t>(ticks));
}

std::uint64_t flow_row_spacing(std::uint64_t ticks, double dt, bool costly_rows) {
  // A cheap row costs about as much as one of the flow's own steps, which are few. Costly ones are
  // kept to about fifty, or to one in each unit of time.
  constexpr std::uint64_t kCostlyRows = 50;
  const std::uint64_t usual = default_row_spacing(ticks, dt, 1, 0);
  const auto in_a_unit = static_cast<std::uint64_t>(std::clamp(1 / dt, 1.0, 1e15));
  return usual * (costly_rows
                      ? std::max<std::uint64_t>(1, std::min(ticks / kCostlyRows, in_a_unit) / usual)
                      : 1);
}

class FlowProcess final : public Process {
 public:
  FlowProcess(Experiment experiment, meanfield::Flow flow, std::uint64_t step)
      : experiment_(std::move(experiment)),
        total_steps_(settle_ticks(experiment_)),
        step_(step),
        flow_(std::move(flow)),
        observer_(experiment_, flow_) {
    if (!experiment_.output.every) {
      experiment_.output.every = flow_row_spacing(
          total_steps_, experiment_.dynamics.dt.value_or(Schedule{}).value, observer_.is_costly());
    }
    // The last tick of a run that is now being extended may have been a short one.
    flow_.advance_to(std::max(time_at(step_), flow_.time()));
  }

  [[nodiscard]] const Experiment& experiment() const override { return experiment_; }
  [[nodiscard]] std::uint64_t total_steps() const override { return total_steps_; }
  [[nodiscard]] std::uint64_t step() const override { return step_; }
  [[nodiscard]] double time() const override { return flow_.time(); }

  void advance(std::uint64_t steps) override {
    flow_.advance_to(time_at(step_ + steps));
    step_ += steps;
  }

  [[nodiscard]] const diagnostics::Columns& columns() const override { return observer_.columns(); }
  [[nodiscard]] std::vector<double> row() override { return observer_.row(step_, time(), flow_); }

  [[nodiscard]] io::Value facts() const override {
    return io::Value::table({{"method", "grid"},
                             {"device", "cpu"},
                             {"precision", "double"},
                             {"tolerance", flow_.tolerance()},
                             {"solver_steps", flow_.steps()},
                             {"notes", flow_.notes()}});
  }

  [[nodiscard]] Conclusion conclude(const io::Table& rows, const Stop& stop) override {
    const auto half_step = [&](const diagnostics::Rerun& rerun) {
      // The error of a step falls at least 16-fold when the step is halved.
      meanfield::Flow finer(experiment_, flow_.save(), {.tolerance = flow_.tolerance() / 16});
      Experiment plain = experiment_;
      plain.output.diagnostics = rerun.diagnostics;
      diagnostics::FlowObserver observer(plain, finer);
      io::Table table{observer.columns().names, {}};
      const auto count = static_cast<std::uint64_t>(std::ceil(rerun.time / rerun.row_spacing));
      for (std::uint64_t k = 0; k <= count; ++k) {
        const double at = time() + rerun.row_spacing * static_cast<double>(k);
        finer.advance_to(at, stop);
        stop_if_asked(stop);
        append_row(table, observer.row(k, at, finer));
      }
      return table;
    };
    return conclusion_of(diagnostics::judge(rows, observer_.setting(), half_step));
  }

  void export_players(const ArraySink& sink, bool /*snapshot*/) const override {
    for (const Side side : {Side::kX, Side::kY}) {
      export_law(sink, io::side_name(side), diagnostics::to_grid_law(flow_.law(side)));
    }
  }

  void export_equilibrium(const ArraySink& sink) const override {
    export_equilibrium_laws(sink, observer_.equilibrium(Side::kX), observer_.equilibrium(Side::kY));
  }

  [[nodiscard]] io::Value save() const override { return state_to_value(flow_.save()); }
  [[nodiscard]] io::Value warm_state() const override { return save(); }

 private:
  [[nodiscard]] double time_at(std::uint64_t step) const {
    const Dynamics& dynamics = experiment_.dynamics;
    const double time = static_cast<double>(step) * dynamics.dt.value_or(Schedule{}).value;
    // A whole number of ticks must end where a longer run would pass, to the bit.
    return step == total_steps_ && time > dynamics.time * (1 + 1e-12) ? dynamics.time : time;
  }

  Experiment experiment_;
  std::uint64_t total_steps_;
  std::uint64_t step_;
  meanfield::Flow flow_;
  diagnostics::FlowObserver observer_;
};

}  // namespace

std::unique_ptr<Process> start_flow(Experiment experiment, const io::Value& source, Start start) {
  const io::Field grid = io::Field(source)["grid"];
  grid.allow_only({"tolerance", "eigenvalues"});
  const meanfield::FlowOptions options{
      .tolerance = grid["tolerance"].present() ? grid["tolerance"].positive() : 0};
  const io::Value& state = start.saved.is_null() ? start.warm : start.saved;
  meanfield::Flow flow = state.is_null()
                             ? meanfield::Flow(experiment, options)
                             : meanfield::Flow(experiment, state_from_value(state), options);
  if (start.saved.is_null() && !start.warm.is_null()) flow.restart_clock();
  return std::make_unique<FlowProcess>(std::move(experiment), std::move(flow), start.step);
}

}  // namespace saddlefield::run
