// Every file of examples/, at a small size, against the values that docs/gallery.md states.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/value.hpp"
#include "saddlefield/commands.hpp"

namespace saddlefield {
namespace {

using commands::Result;

Document example(const std::string& name, const std::vector<std::string>& overrides = {}) {
  Document document = Document::from_file(SADDLEFIELD_SOURCE_DIR "/examples/" + name + ".toml");
  for (const std::string& assignment : overrides) document.set(assignment);
  return document;
}

/// With `n` particles a player.
Result run_example(const std::string& name, int n, std::vector<std::string> overrides = {}) {
  for (const char* key : {"x.n=", "y.n="}) overrides.push_back(key + std::to_string(n));
  return commands::run(example(name, overrides));
}

io::Value json_of(const Result& result) { return io::parse_json(result.json, {}); }

std::vector<double> array_in(const Result& result, const std::string& name) {
  const auto found = std::ranges::find(result.arrays, name, &commands::NamedArray::name);
  if (found == result.arrays.end()) throw std::out_of_range("no array " + name);
  return found->array.values;
}

std::vector<double> column(const Result& result, const std::string& name) {
  return array_in(result, "diagnostics/" + name);
}

/// Half the range over the last third.
double late_amplitude(const std::vector<double>& values) {
  const auto [low, high] = std::minmax_element(values.end() - values.size() / 3, values.end());
  return (*high - *low) / 2;
}

TEST(Example, TorusCycleCyclesAtEtaOneAndNotAtTen) {
  const Result slow = run_example("torus_cycle", 4000);
  const io::Value verdict = json_of(slow)["verdict"];
  EXPECT_EQ(verdict["kind"].text(), "cycling");
  EXPECT_NEAR(verdict["period"].real(), 7.5, 0.1);
  EXPECT_NEAR(late_amplitude(column(slow, "sin_x")), 0.82, 0.03);
  const Result fast = run_example("torus_cycle", 4000, {"dynamics.eta=10", "dynamics.time=100"});
  EXPECT_NE(json_of(fast)["verdict"]["kind"].text(), "cycling");
  EXPECT_LT(late_amplitude(column(fast, "sin_x")), 0.2);
}

TEST(Example, TorusPhasesHasBothPhases) {
  const Result result = commands::sweep(example(
      "torus_phases",
      {R"(sweep."dynamics.eta"=[1])", R"(sweep."dynamics.beta"=[2, 20])", "dynamics.time=60"}));
  const std::vector<io::Value> rows = json_of(result)["rows"].items();
  EXPECT_EQ(rows.at(0)["verdict"].text(), "converged");
  EXPECT_EQ(rows.at(1)["verdict"].text(), "cycling");
}

TEST(Example, TorusBumpFallsToItsFloors) {
  const Result result = run_example("torus_bump", 2000);
  EXPECT_EQ(json_of(result)["verdict"]["kind"].text(), "converged");
  for (const std::string name : {"w1_x", "w1_y", "kl_x", "kl_y"}) {
    const double floor = column(result, name + "_floor").back();
    EXPECT_GT(column(result, name).front(), 20 * floor) << name;
    EXPECT_LT(column(result, name).back(), 4 * floor) << name;
  }
}

TEST(Example, DoubleWellCyclesAtLowNoiseFromANarrowStartAlone) {
  const auto amplitude = [](const std::vector<std::string>& overrides) {
    return late_amplitude(column(commands::run(example("double_well", overrides)), "mean_x"));
  };
  EXPECT_NEAR(amplitude({}), 1.944, 0.05);
  EXPECT_LT(amplitude({"dynamics.beta=8"}), 0.3);
  EXPECT_LT(amplitude({"x.init.std=0.5", "y.init.std=0.5"}), 0.3);
}

TEST(Example, MirrorProxClosesTheGapAndThePlainMethodDoesNot) {
  const std::vector<double> gaps =
      column(commands::run(example("weighted_particles", {"output.every=200"})), "gap");
  EXPECT_NEAR(gaps.at(1), 3.427e-2, 0.001e-2);
  EXPECT_NEAR(gaps.at(5), 2.685e-3, 0.001e-3);
  EXPECT_NEAR(gaps.at(25), 6.06e-9, 0.01e-9);
  const Result plain = commands::run(
      example("weighted_particles", {"output.every=200", "dynamics.algorithm=weighted"}));
  EXPECT_GT(column(plain, "gap").back(), 0.1);
}

TEST(Example, QuadraticRandomPeaksInsideTheRescaledClock) {
  const io::Value json = json_of(commands::quadratic(example("quadratic_random")));
  ASSERT_EQ(json["results"].items().size(), 1000);
  EXPECT_FALSE(json["best_eta"]["rescaled"]["at_edge"].flag());
  for (const io::Value& row : json["results"].items()) {
    EXPECT_GT(row["lyapunov_rate"].real(), 0);
    EXPECT_LE(row["lyapunov_rate"].real(), row["mu"].real());
  }
}

TEST(Example, CertifiedWellsStayUnderTheirBound) {
  for (const std::string eta : {"0.25", "1", "4"}) {
    const std::vector<std::string> overrides{"dynamics.eta=" + eta, "dynamics.time=8"};
    const io::Value bound = json_of(commands::certify(example("certified_wells", overrides)));
    ASSERT_TRUE(bound["admissible"].flag());
    const Result result = run_example("certified_wells", 2000, overrides);
    const auto time = column(result, "time"), x = column(result, "w1_x"),
               y = column(result, "w1_y");
    for (std::size_t row = 0; row < time.size(); ++row) {
      const double factor = bound["prefactor"].real() * std::exp(-bound["rate"].real() * time[row]);
      EXPECT_LT(x[row] + y[row], factor * (x[0] + y[0]));
    }
  }
}

TEST(Example, ChaosFallsLikeTheRootOfN) {
  const double limit = column(commands::flow(example("chaos")), "sin_x").back();
  const auto scatter = [&](int n) {
    constexpr int kReplicas = 64;
    const Result result = run_example("chaos", n,
                                      {"dynamics.replicas=" + std::to_string(kReplicas),
                                       "output.diagnostics=[]", "output.every=2000"});
    const double error = column(result, "sin_x_se").back();
    EXPECT_NEAR(column(result, "sin_x").back(), limit, 4 * error + 1.0 / n);
    return error;
  };
  // Each scatter is known to 9%, so their ratio to 13%.
  EXPECT_NEAR(scatter(64) / scatter(1024), 4, 1.6);
}

TEST(Example, SpheresLowerTheirGap) {
  const Result result = run_example("spheres", 100, {"dynamics.time=5", "output.every=500"});
  EXPECT_LT(column(result, "gap").back(), column(result, "gap").front() / 2);
}

TEST(Example, NetworkFitsItsData) {
  const Result result = run_example("network", 100, {"output.diagnostics=[]"});
  EXPECT_NEAR(column(result, "at_plus_plus").back(), 1.125, 0.25);
  EXPECT_NEAR(column(result, "at_plus_minus").back(), -1.125, 0.25);
}

}  // namespace
}  // namespace saddlefield
