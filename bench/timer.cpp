// Times the steps of one experiment through the public API, and prints one JSON object.
//   timer EXPERIMENT SECONDS [drift]
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "saddlefield/document.hpp"
#include "saddlefield/error.hpp"
#include "saddlefield/simulation.hpp"

namespace {

namespace sf = saddlefield;
using Clock = std::chrono::steady_clock;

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

void time_experiment(const std::string& path, double seconds, bool with_drift) {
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

int fail(const std::exception& error, int status) {
  std::cerr << error.what() << '\n';
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count < 3) throw sf::InputError("usage: timer EXPERIMENT SECONDS [drift]");
    time_experiment(arguments[1], std::stod(arguments[2]), count > 3);
  } catch (const sf::InputError& error) {
    return fail(error, 2);
  } catch (const sf::NumericalError& error) {
    return fail(error, 3);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}
