#include "run/process.hpp"

#include <algorithm>

#include "io/arrays.hpp"
#include "run/pacing.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {

io::Value state_to_value(std::map<std::string, Array> state) {
  io::Value value = io::Value::table();
  for (auto& [name, array] : state) value.add(name, io::Value(std::move(array)));
  return value;
}

std::map<std::string, Array> state_from_value(io::Value value) {
  std::map<std::string, Array> state;
  for (const auto& [name, member] : value.members()) {
    if (member.kind() == io::Value::Kind::kArray) state[name] = member.array();
  }
  return state;
}

void export_cloud(const ArraySink& sink, const std::string& name, Cloud cloud) {
  if (!cloud.weights.empty()) sink(name + "_weights", {{cloud.size()}, std::move(cloud.weights)});
  sink(name, io::to_array(std::move(cloud)));
}

void export_law(const ArraySink& sink, const std::string& name, io::GridLaw law) {
  sink(name + "_points", std::move(law.points));
  sink(name + "_density", std::move(law.density));
  if (!law.volumes.values.empty()) sink(name + "_volumes", std::move(law.volumes));
}

void export_equilibrium_laws(const ArraySink& sink, std::optional<io::GridLaw> x,
                             std::optional<io::GridLaw> y) {
  if (x) export_law(sink, "equilibrium/x", std::move(*x));
  if (y) export_law(sink, "equilibrium/y", std::move(*y));
}

Conclusion conclusion_of(const diagnostics::Verdict& verdict) {
  return {io::Value::table({{"verdict", diagnostics::to_value(verdict)}}),
          "Verdict: " + diagnostics::headline(verdict)};
}

std::uint64_t next_row_step(const Process& process) {
  return std::min(next_multiple(process.step(), process.experiment().output.every.value_or(1)),
                  process.total_steps());
}

io::Table rows_to_end(Process& process, const Stop& stop) {
  io::Table rows{process.columns().names, process.row()};
  for (Pacer pacer; process.step() < process.total_steps();) {
    stop_if_asked(stop);
    const std::uint64_t target = next_row_step(process);
    const std::uint64_t steps = std::min(target - process.step(), pacer.steps());
    const Stopwatch stopwatch;
    process.advance(steps);
    pacer.took(steps, stopwatch.seconds());
    if (process.step() == target) append_row(rows, process.row());
  }
  return rows;
}

void stop_if_asked(const Stop& stop) {
  if (stop && stop()) throw Interrupted("interrupted.");
}

}  // namespace saddlefield::run
