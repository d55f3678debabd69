#include <fmt/format.h>

#include <optional>

#include "io/field.hpp"
#include "io/output_folder.hpp"
#include "io/stored_run.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/equilibrium.hpp"

namespace saddlefield::commands {
namespace {

EquilibriumOptions equilibrium_options(const Document& document, const Options& options) {
  const io::Field grid = io::Field(document.root())["grid"];
  grid.allow_only({"tolerance", "eigenvalues"});
  EquilibriumOptions result{.cancelled = options.cancelled};
  if (grid["tolerance"].present()) {
    result.tolerance = grid["tolerance"].number();
    if (result.tolerance < 1e-14 || result.tolerance > 1e-3) {
      grid["tolerance"].fail("must lie between 1e-14 and 1e-3.");
    }
  }
  if (grid["eigenvalues"].present()) {
    result.eigenvalues = grid["eigenvalues"].count(0, kMaxEigenvalues);
  }
  return result;
}

io::Value complex_value(std::complex<double> value) {
  return io::Value::list({value.real(), value.imag()});
}

Array covariance_array(const Gaussian& law) {
  return {{law.mean.size(), law.mean.size()}, law.covariance};
}

io::Value player_value(const PlayerEquilibrium& player) {
  io::Value value = io::Value::table();
  if (player.grid) {
    io::Value& shape = value.at("grid");
    for (const std::size_t nodes : player.grid->density.shape) shape.push_back(nodes);
  }
  if (player.gaussian) {
    value.add("mean", player.gaussian->mean);
    value.add("covariance", io::Value(covariance_array(*player.gaussian)));
  }
  return value;
}

io::Value equilibrium_value(const Equilibrium& result) {
  io::Value means = io::Value::table();
  io::Value errors = io::Value::table();
  for (const ObservableMean& mean : result.observables) {
    means.add(mean.name, mean.value);
    errors.add(mean.name, mean.error);
  }
  io::Value value = io::Value::table({{"method", result.method},
                                      {"beta", result.beta},
                                      {"eta", result.eta},
                                      {"value", result.value},
                                      {"expected_payoff", result.expected_payoff},
                                      {"residual", result.residual},
                                      {"error", result.error},
                                      {"observables", means},
                                      {"observable_errors", errors}});
  if (!result.spectrum.eigenvalues.empty()) {
    value.add("eigenvalue", complex_value(result.spectrum.eigenvalues[0]));
    value.add("eigenvalue_error", result.spectrum.error);
    io::Value& all = value.at("eigenvalues");
    for (const auto eigenvalue : result.spectrum.eigenvalues)
      all.push_back(complex_value(eigenvalue));
  }
  value.add("x", player_value(result.x));
  value.add("y", player_value(result.y));
  value.add("notes", result.notes);
  return value;
}

std::string equilibrium_text(const Equilibrium& result) {
  std::string text = fmt::format("Equilibrium at beta = {:g}", result.beta);
  if (result.method == "gaussian") {
    text += ": Gaussian, in closed form.\n";
  } else {
    text += fmt::format(", on grids of {} and {} nodes.\n",
                        fmt::join(result.x.grid->density.shape, " x "),
                        fmt::join(result.y.grid->density.shape, " x "));
  }
  const auto line = [&](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<16} {}\n", name, value);
  };
  line("value", fmt::format("{:.10g}", result.value));
  line("expected payoff", fmt::format("{:.10g}", result.expected_payoff));
  line("residual", fmt::format("{:.1e}", result.residual));
  if (result.method == "grid") line("density error", fmt::format("{:.1e}", result.error));
  if (result.x.gaussian && result.x.gaussian->mean.size() + result.y.gaussian->mean.size() <= 12) {
    line("mean of x", fmt::format("{:.8g}", fmt::join(result.x.gaussian->mean, ", ")));
    line("mean of y", fmt::format("{:.8g}", fmt::join(result.y.gaussian->mean, ", ")));
  }
  for (const ObservableMean& mean : result.observables) {
    line(mean.name, mean.error > 1e-7 ? fmt::format("{:.8g} (error {:.1e})", mean.value, mean.error)
                                      : fmt::format("{:.10g}", mean.value));
  }
  if (result.spectrum.eigenvalues.empty()) return text;
  text += fmt::format("Leading eigenvalues at eta = {:g} (error of the first {:.1e}):\n",
                      result.eta, result.spectrum.error);
  for (const auto value : result.spectrum.eigenvalues) {
    text += fmt::format("  {:.8g}", value.real());
    text += value.imag() > 0 ? fmt::format(" +- {:.8g} i\n", value.imag()) : "\n";
  }
  return text + "Small disturbances decay. A start farther away may still cycle: see `flow`.\n";
}

}  // namespace

Result equilibrium(const Document& document, const Options& options) {
  const Experiment experiment = document.experiment();
  const EquilibriumOptions settings = equilibrium_options(document, options);
  // A folder that holds results is refused before the work, and cleared only after it.
  if (!options.output.empty() && !options.force) io::OutputFolder(options.output, false);
  const Equilibrium solution = solve_equilibrium(experiment, settings);
  for (const std::string& note : solution.notes) {
    if (options.message) options.message(note);
  }
  Result result{io::to_json(equilibrium_value(solution)), equilibrium_text(solution)};
  for (const Side side : {Side::kX, Side::kY}) {
    const PlayerEquilibrium& player = side == Side::kX ? solution.x : solution.y;
    const std::string name = io::side_name(side);
    if (player.grid) {
      result.arrays.push_back({name + "_points", player.grid->points});
      result.arrays.push_back({name + "_density", player.grid->density});
      result.arrays.push_back({name + "_volumes", player.grid->volumes});
    }
    if (const auto& law = player.gaussian) {
      result.arrays.push_back({name + "_mean", {{law->mean.size()}, law->mean}});
      result.arrays.push_back({name + "_covariance", covariance_array(*law)});
    }
  }
  if (!options.output.empty()) {
    const io::OutputFolder folder(options.output, options.force);
    for (const NamedArray& named : result.arrays) folder.write_array(named.name, named.array);
    folder.write("equilibrium.json", result.json + "\n");
  }
  return result;
}

}  // namespace saddlefield::commands
