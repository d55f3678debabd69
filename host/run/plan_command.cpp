// The commands that only explain: plan, keys and info.
#include <fmt/format.h>

#include "io/experiment_file.hpp"
#include "run/particles.hpp"
#include "saddlefield/commands.hpp"

namespace saddlefield::commands {

Result plan(const Document& document, const Options& /*options*/) {
  const PlanSummary plan = summarise_plan(document.experiment());
  const double seconds = plan.seconds_per_step * static_cast<double>(plan.steps);
  io::Value json = run::plan_facts(plan);
  json.add("dt", plan.dt);
  json.add("steps", plan.steps);
  json.add("seconds", seconds);
  return {io::to_json(json),
          fmt::format("{}\n\n"
                      "method  {}, on {}, in {} precision\n"
                      "rank    {}\n"
                      "error   {:.2g} of the largest drift\n"
                      "memory  {:.3g} MB\n"
                      "length  {} steps of {:.4g}\n"
                      "cost    {:.2g} s a step and {:.2g} s in all, modelled for one CPU core\n",
                      fmt::join(plan.explanation, "\n"), plan.method, plan.device, plan.precision,
                      plan.rank, plan.error, static_cast<double>(plan.memory_bytes) / 1e6,
                      plan.steps, plan.dt, plan.seconds_per_step, seconds)};
}

Result keys() {
  const io::Value reference = io::key_reference();
  std::string text = "| Key | Default | Meaning |\n|---|---|---|\n";
  for (const auto& [key, entry] : reference.members()) {
    const std::string twin = key.starts_with("x.") ? fmt::format(", `y{}`", key.substr(1)) : "";
    text += fmt::format("| `{}`{} | {} | {} |\n", key, twin, entry["default"].text(),
                        entry["meaning"].text());
  }
  return {io::to_json(reference), text};
}

Result info() {
  MachineInfo machine = machine_info();
  const std::string mpi = cluster::mpi_library();
  machine.items.push_back(
      {"mpi", !mpi.empty(),
       mpi.empty()
           ? "This build has none. Install Open MPI and build again to use several machines."
           : mpi});
  io::Value json = io::Value::table({{"version", SADDLEFIELD_VERSION}});
  std::string text = "saddlefield " SADDLEFIELD_VERSION "\n";
  for (const auto& [name, available, detail] : machine.items) {
    json.add(name, io::Value::table({{"available", available}, {"detail", detail}}));
    text += fmt::format("{:9}{:9}{}\n", name, available ? "found" : "missing", detail);
  }
  return {io::to_json(json), text};
}

}  // namespace saddlefield::commands
