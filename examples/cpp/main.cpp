// Prints the mean of sin(x) as two clouds chase each other round the circle.
#include <cstdio>

#include <saddlefield/document.hpp>
#include <saddlefield/simulation.hpp>

int main() {
  const auto document = saddlefield::Document::from_toml(R"toml(
    payoff = "3*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4"
    x = { domain = "torus", n = 10000, init = { law = "point", at = 0.5 } }
    y = { domain = "torus", n = 10000, init = { law = "point", at = 1 } }
    dynamics = { beta = 20, dt = 0.01, steps = 1000 }
    observe = { sin_x = "sin(x)" }
  )toml");
  saddlefield::Simulation simulation(document.experiment());
  while (simulation.step() < simulation.total_steps()) {
    simulation.advance(100);
    std::printf("%4.1f %+.6f\n", simulation.time(), simulation.observables()[0]);
  }
}
