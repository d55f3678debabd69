#include <fmt/format.h>

#include <array>

#include "cli/arguments.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::cli {
namespace {

using commands::Options;
using commands::Result;

template <Result (*kCommand)(const Document&, const Options&)>
Result on_file(const Arguments& arguments, const Options& options) {
  Document document = Document::from_file(arguments.input);
  for (const std::string& assignment : arguments.overrides) document.set(assignment);
  return kCommand(document, options);
}

void refuse_overrides(const Arguments& arguments) {
  if (arguments.overrides.empty()) return;
  throw InputError(fmt::format("--set {}: {} has no such key.", arguments.overrides.front(),
                               arguments.command->name));
}

Result on_resume(const Arguments& arguments, const Options& options) {
  return commands::resume(arguments.input, arguments.overrides, options);
}

Result on_report(const Arguments& arguments, const Options& options) {
  refuse_overrides(arguments);
  return commands::report(arguments.input, options);
}

Result on_info(const Arguments& arguments, const Options& /*options*/) {
  refuse_overrides(arguments);
  return commands::info();
}

Result on_keys(const Arguments& arguments, const Options& /*options*/) {
  refuse_overrides(arguments);
  return commands::keys();
}

Result on_distance(const Arguments& given, const Options& options) {
  Arguments arguments = given;
  std::erase_if(arguments.overrides, [&](const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    const std::string key = assignment.substr(0, equals);
    if (equals == std::string::npos || (key != "domain" && key != "period")) return false;
    std::string& value = key == "domain" ? arguments.domain : arguments.period;
    value = assignment.substr(equals + 1);
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    return true;
  });
  refuse_overrides(arguments);
  using Path = std::filesystem::path;
  commands::DistanceRequest request{.a = Path(arguments.input),
                                    .b = Path(arguments.second),
                                    .domain = arguments.domain,
                                    .period = arguments.period};
  if (!arguments.weights_a.empty()) request.weights_a = Path(arguments.weights_a);
  if (!arguments.weights_b.empty()) request.weights_b = Path(arguments.weights_b);
  return commands::distance(request, options);
}

}  // namespace

std::span<const Command> command_table() {
  using In = Command::Input;
  using Out = Command::Output;
  static constexpr auto kCommands = std::to_array<Command>({
      {"run", "Simulate the particles", In::kFile, Out::kRequired, true, on_file<commands::run>},
      {"resume", "Continue or extend a run, flow, coupling or sweep", In::kFolder, Out::kNone, true,
       on_resume},
      {"plan", "Explain the method, cost and memory without running", In::kFile, Out::kNone, false,
       on_file<commands::plan>},
      {"equilibrium", "Solve the regularised equilibrium and its linear stability", In::kFile,
       Out::kOptional, false, on_file<commands::equilibrium>},
      {"flow", "Solve the equation of infinitely many particles", In::kFile, Out::kRequired, true,
       on_file<commands::flow>},
      {"distance", "Compare two clouds", In::kClouds, Out::kNone, false, on_distance},
      {"quadratic", "Analyse the quadratic game of Q, P, R and eta", In::kFile, Out::kOptional,
       false, on_file<commands::quadratic>},
      {"certify", "Certify contraction from a game's constants", In::kFile, Out::kOptional, false,
       on_file<commands::certify>},
      {"couple", "Run two coupled copies of the particles", In::kFile, Out::kRequired, true,
       on_file<commands::couple>},
      {"sweep", "Run the product of the lists in [sweep]", In::kFile, Out::kRequired, true,
       on_file<commands::sweep>},
      {"report", "Redraw a folder's report.html", In::kFolder, Out::kNone, false, on_report},
      {"keys", "List the keys of the experiment file", In::kNone, Out::kNone, false, on_keys},
      {"info", "Say which devices, compilers and cache are found", In::kNone, Out::kNone, false,
       on_info},
  });
  return kCommands;
}

}  // namespace saddlefield::cli
