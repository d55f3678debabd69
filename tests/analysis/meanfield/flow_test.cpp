#include "analysis/meanfield/flow.hpp"

#include <numeric>

#include "run/support.hpp"

namespace saddlefield::meanfield {
namespace {

using run::array_of;
using run::json_of;

Document example(const std::string& name, std::initializer_list<std::string> assignments = {}) {
  Document document = Document::from_file(SADDLEFIELD_SOURCE_DIR "/examples/" + name + ".toml");
  for (const std::string& assignment : assignments) document.set(assignment);
  return document;
}

io::Value verdict_of(const Document& document) {
  return json_of(commands::flow(document))["verdict"];
}

std::vector<double> column(const commands::Result& result, const std::string& name) {
  return array_of(result, "diagnostics/" + name).values;
}

TEST(FlowSolver, TheTorusCycleHasItsAmplitudeAndPeriod) {
  const io::Value verdict = verdict_of(example("torus_cycle", {"dynamics.time=150"}));
  ASSERT_EQ(verdict["kind"].text(), "cycling");
  EXPECT_EQ(verdict["signal"].text(), "sin_x");
  EXPECT_NEAR(verdict["amplitude"].real(), 0.81663, 1e-4);
  EXPECT_NEAR(verdict["period"].real(), 7.47693, 1e-4);
}

TEST(FlowSolver, TheDoubleWellCyclesConvergesOrSticks) {
  const io::Value cycle = verdict_of(example("double_well"));
  ASSERT_EQ(cycle["kind"].text(), "cycling");
  EXPECT_NEAR(cycle["amplitude"].real(), 1.944, 0.003 * 1.944);
  EXPECT_NEAR(cycle["period"].real(), 4.402, 0.003 * 4.402);
  const io::Value warm = verdict_of(example("double_well", {"dynamics.beta=2"}));
  ASSERT_EQ(warm["kind"].text(), "converged");
  EXPECT_NEAR(warm["rate"].real(), 0.365283, 0.03);
  EXPECT_EQ(verdict_of(example("double_well", {"x.init.std=0.5", "y.init.std=0.5"}))["kind"].text(),
            "metastable");
}

// The variance swings twice in each period, and must not be taken for the cycle.
TEST(FlowSolver, SparseRowsGiveTheSameCycle) {
  for (const char* spacing : {"output.every=50", "output.every=200"}) {
    const io::Value cycle = verdict_of(example("double_well", {spacing}));
    EXPECT_NEAR(cycle["period"].real(), 4.402, 0.003 * 4.402) << spacing;
  }
}

TEST(FlowSolver, AQuadraticGameKeepsItsGaussianLaw) {
  const commands::Result result = commands::flow(Document::from_toml(R"(
      payoff = "x^2/2 + x*y - y^2/2"
      x = { domain = "euclidean", init = { law = "normal", mean = 1, std = 0.2 } }
      y = { domain = "euclidean", init = { law = "normal", mean = 0, std = 1 } }
      dynamics = { beta = 4, time = 1 })"));
  // The means turn once a unit of time as they fall; the variances relax to 1/beta at rate 2.
  EXPECT_NEAR(column(result, "mean_x").back(), std::exp(-1) * std::cos(1), 1e-4);
  EXPECT_NEAR(column(result, "mean_y").back(), std::exp(-1) * std::sin(1), 1e-4);
  EXPECT_NEAR(column(result, "var_x").back(), 0.25 - 0.21 * std::exp(-2), 1e-4);
  EXPECT_NEAR(column(result, "var_y").back(), 0.25 + 0.75 * std::exp(-2), 1e-4);
}

TEST(FlowSolver, KeepsMassAndSignAndLeavesTheEquilibriumAlone) {
  Flow flow(example("torus_cycle").experiment());
  for (const double time : {0.3, 2.0, 5.0}) {
    flow.advance_to(time);
    const std::vector<double> density = flow.law(Side::kX).density();
    const std::vector<double> volumes = flow.law(Side::kX).grid.volumes();
    EXPECT_GE(std::ranges::min(density), 0);
    EXPECT_NEAR(std::inner_product(density.begin(), density.end(), volumes.begin(), 0.0), 1, 1e-12);
  }
  const commands::Result rest = commands::flow(
      example("torus_bump", {"x.init=equilibrium", "y.init=equilibrium", "dynamics.time=5"}));
  EXPECT_LT(std::ranges::max(column(rest, "w1_x")), 1e-8);
}

TEST(FlowSolver, ErrorMeasuresKeepTheirOrder) {
  constexpr double kBeta = 2;
  const commands::Result result = commands::flow(example("torus_bump", {"dynamics.time=6"}));
  // The payoff's range is under e - 1/e + 3, which gives the log-Sobolev constant.
  const double rho = std::exp(-kBeta * 5.36);
  const auto w1 = column(result, "w1_x"), w2x = column(result, "w2_x"),
             w2y = column(result, "w2_y");
  const auto klx = column(result, "kl_x"), kly = column(result, "kl_y"), ni = column(result, "ni");
  ASSERT_GT(ni.size(), 100);
  for (std::size_t row = 0; row < ni.size(); ++row) {
    EXPECT_LE(w1[row], w2x[row] + 1e-9);
    EXPECT_LE(rho / 2 * (w2x[row] * w2x[row] + w2y[row] * w2y[row]), klx[row] + kly[row]);
    EXPECT_LE(klx[row] + kly[row], kBeta * ni[row] + 1e-12);
  }
}

// The column is built from KL to the equilibrium. Its definition needs no equilibrium.
TEST(FlowSolver, TheNikaidoIsodaErrorEqualsItsDefinition) {
  constexpr double kBeta = 2;
  const commands::Result result = commands::flow(example("torus_bump", {"dynamics.time=1"}));
  const auto payoff = [](double x, double y) {
    return std::exp(std::cos(x - y)) + std::cos(x) + std::sin(2 * y) / 2;
  };
  double total = 0;
  for (const auto& [own, other, sign] : {std::tuple{"x", "y", -1}, {"y", "x", 1}}) {
    const auto read = [&](const std::string& side, const char* what) {
      return array_of(result, side + what).values;
    };
    const auto u = read(own, "_points"), p = read(own, "_density"), du = read(own, "_volumes");
    const auto v = read(other, "_points"), q = read(other, "_density"),
               dv = read(other, "_volumes");
    double partition = 0;
    for (std::size_t i = 0; i < u.size(); ++i) {
      double potential = 0;
      for (std::size_t j = 0; j < v.size(); ++j) {
        potential += (sign < 0 ? payoff(u[i], v[j]) : payoff(v[j], u[i])) * q[j] * dv[j];
      }
      partition += std::exp(sign * kBeta * potential) * du[i];
      if (p[i] > 0) total += p[i] * std::log(p[i]) * du[i];
    }
    total += std::log(partition);
  }
  EXPECT_NEAR(column(result, "ni").back(), total / kBeta, 1e-5);
}

}  // namespace
}  // namespace saddlefield::meanfield
