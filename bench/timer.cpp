// Times steps, or one command, through the public API, and prints one JSON object.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "saddlefield/commands.hpp"
#include "saddlefield/document.hpp"
#include "saddlefield/error.hpp"
#include "saddlefield/simulation.hpp"

namespace {

namespace sf = saddlefield;
using Clock = std::chrono::steady_clock;

constexpr const char* kUsage = R"(usage: timer steps FILE SECONDS [drift]
       timer resume FOLDER KEY=VALUE
       timer report FOLDER
       timer distance A B
       timer info
       timer COMMAND FILE [OUTPUT])";

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The best time of a step, over calls that are lengthened until each takes 20 ms.
double best_step_seconds(sf::Simulation& simulation, double seconds) {
  const auto start = Clock::now();
  double best = 1e300;
  std::uint64_t steps = 1;
  do {
    const auto before = Clock::now();
    simulation.advance(steps);
    const double taken = seconds_since(before);
    best = std::min(best, taken / static_cast<double>(steps));
    if (taken < 0.02) steps *= 2;
  } while (seconds_since(start) < seconds);
  return best;
}

/// Unlike getrusage's figure, this one leaves out the process that started this one.
double peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

std::vector<double> first_drift(sf::Simulation& simulation, sf::Side side) {
  sf::Array drift = simulation.drift(side);
  drift.values.resize(drift.shape[1]);
  return drift.values;
}

void time_steps(const std::string& path, double seconds, bool with_drift) {
  const auto start = Clock::now();
  sf::Simulation simulation(sf::Document::from_file(path).experiment());
  const auto drift_x = with_drift ? first_drift(simulation, sf::Side::kX) : std::vector<double>{};
  const auto drift_y = with_drift ? first_drift(simulation, sf::Side::kY) : std::vector<double>{};
  simulation.advance(1);
  const double first_step = seconds_since(start);
  const double step = best_step_seconds(simulation, seconds);
  fmt::print(R"({{"step_seconds": {}, "first_step_seconds": {}, "peak_bytes": {}, "method": "{}", )"
             R"("drift_x": {}, "drift_y": {}}})"
             "\n",
             step, first_step, peak_bytes(), simulation.plan().method, drift_x, drift_y);
}

sf::commands::Result call(const std::string& name, const std::string& first,
                          const std::string& second) {
  using namespace sf::commands;
  using Path = std::filesystem::path;
  if (name == "resume") return resume(first, {second});
  if (name == "report") return report(first);
  if (name == "distance") return distance({.a = Path(first), .b = Path(second)});
  if (name == "info") return info();
  const std::map<std::string, decltype(&run)> on_file{
      {"run", run},       {"plan", plan},   {"equilibrium", equilibrium}, {"flow", flow},
      {"couple", couple}, {"sweep", sweep}, {"quadratic", quadratic},     {"certify", certify}};
  if (!on_file.contains(name)) throw sf::InputError(kUsage);
  return on_file.at(name)(sf::Document::from_file(first), {.output = second});
}

void time_command(const std::string& name, const std::string& first, const std::string& second) {
  const auto start = Clock::now();
  call(name, first, second);
  fmt::print("{{\"seconds\": {}}}\n", seconds_since(start));
}

int fail(const std::exception& error, int status) {
  std::cerr << error.what() << '\n';
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    std::vector<std::string> words(arguments + 1, arguments + count);
    words.resize(4);
    if (words[0] == "steps" && !words[2].empty()) {
      time_steps(words[1], std::stod(words[2]), words[3] == "drift");
    } else {
      time_command(words[0], words[1], words[2]);
    }
  } catch (const sf::InputError& error) {
    return fail(error, 2);
  } catch (const sf::NumericalError& error) {
    return fail(error, 3);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}
