#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/words.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::cli {
namespace {

void add_clouds(CLI::App& app, Arguments& arguments) {
  app.add_option("A", arguments.input, "A cloud, in an NPY or CSV file")->required();
  app.add_option("B", arguments.second, "Another")->required();
  app.add_option("--domain", arguments.domain, "euclidean (the default), torus, sphere or box");
  app.add_option("--period", arguments.period, "A torus's period; 2*pi by default");
  app.add_option("--weights-a", arguments.weights_a, "A file of weights for A");
  app.add_option("--weights-b", arguments.weights_b, "A file of weights for B");
}

void add_command(CLI::App& program, const Command& command, Arguments& arguments) {
  CLI::App& app = *program.add_subcommand(command.name, command.summary);
  app.callback([&] { arguments.command = &command; });
  if (command.input == Command::Input::kFile) {
    app.add_option("FILE", arguments.input, "The input file")->required();
  } else if (command.input == Command::Input::kFolder) {
    app.add_option("DIR", arguments.input, "The folder of a run, flow, coupling or sweep")
        ->required();
  } else if (command.input == Command::Input::kClouds) {
    add_clouds(app, arguments);
  }
  if (command.output != Command::Output::kNone) {
    app.add_option("-o,--output", arguments.output, "The folder for results")
        ->type_name("DIR")
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; })
        ->required(command.output == Command::Output::kRequired);
    app.add_flag("--force", arguments.force, "Overwrite a folder that holds results");
  }
  app.add_option_function<std::string>(
         "--set", [&](const std::string& assignment) { arguments.overrides.push_back(assignment); },
         "Override a key, as in dynamics.eta=2; repeatable")
      ->type_name("KEY=VALUE")
      ->trigger_on_parse();
  app.add_flag("--json", arguments.json, "Print one JSON object");
  app.add_flag("-q,--quiet", arguments.quiet, "Print no progress and no remarks");
}

void refuse_unknown_command(const std::string& word) {
  std::vector<std::string> names;
  for (const Command& command : command_table()) names.emplace_back(command.name);
  if (word.starts_with('-') || std::count(names.begin(), names.end(), word) > 0) return;
  const std::optional<std::string> nearest = nearest_word(word, names);
  throw InputError(fmt::format("'{}' is not a command. {}", word,
                               nearest ? fmt::format("Did you mean {}?", *nearest)
                                       : fmt::format("Choose from {}.", fmt::join(names, ", "))));
}

}  // namespace

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App program("Simulates two-timescale mean-field Langevin descent-ascent.", "saddlefield");
  program.set_version_flag("--version", "saddlefield " SADDLEFIELD_VERSION);
  program.require_subcommand(1);
  for (const Command& command : command_table()) add_command(program, command, arguments);
  if (argc < 2) throw InputError("name a command.\n" + program.help());
  refuse_unknown_command(argv[1]);
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.help = program.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.help = std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    throw InputError(fmt::format("{}.\nSee: saddlefield {}--help", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + ' '));
  }
  return arguments;
}

}  // namespace saddlefield::cli
