#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "report/draw/markup.hpp"
#include "report/draw/outline.hpp"
#include "report/plane.hpp"
#include "support/games.hpp"

namespace saddlefield::draw {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> tick_labels(Interval range, bool log) {
  const Panel panel{.x = {.log = log, .range = range}};
  std::vector<std::string> labels;
  for (const Tick& tick : Scale(panel, false, {0, 300}).ticks()) {
    labels.push_back(tick.label + (tick.exponent.empty() ? "" : "^" + tick.exponent));
  }
  return labels;
}

TEST(Scale, TicksAreRoundAndDistinct) {
  EXPECT_THAT(tick_labels({-0.25, 0.65}, false), ElementsAre("−0.2", "0", "0.2", "0.4", "0.6"));
  EXPECT_THAT(tick_labels({9999.9, 10000.25}, false),
              ElementsAre("9999.9", "10000", "10000.1", "10000.2"));
  EXPECT_THAT(tick_labels({1e-3, 2}, true), ElementsAre("10^−3", "10^−2", "10^−1", "10^0"));
  EXPECT_THAT(tick_labels({0.15, 3}, true), ElementsAre("0.2", "0.5", "1", "2"));
}

TEST(Outline, AThinnedCurveKeepsItsSpike) {
  Series series{.x = std::vector<double>(200'000), .y = std::vector<double>(200'000)};
  std::iota(series.x.begin(), series.x.end(), 0);
  series.y[123'457] = 1;
  const Panel panel{.x = {.range = {{0, 2e5}}}, .y = {.range = {{0, 1}}}};
  const std::string data =
      curve_outline(series, Scale(panel, false, {0, 300}), Scale(panel, true, {0, 777}));
  EXPECT_THAT(data, HasSubstr("185.2 777"));
  EXPECT_LT(data.size(), 8000);
}

TEST(Figure, StaysSmallAndFiniteForAnyNumbers) {
  std::mt19937_64 engine(1);
  const std::vector<double> odd{0, -1, 1e-320, 1e308, -1e308, NAN, INFINITY, 5, 5 + 1e-15};
  for (int trial = 0; trial < 280; ++trial) {
    Series series{.style = static_cast<Style>(trial % 7)};
    for (int i = trial < 7 ? 50'000 : engine() % 4; i > 0; --i) {
      series.x.push_back(trial < 7 ? -i : odd[engine() % odd.size()]);
      series.y.push_back(trial < 7 ? engine() % 1000 : odd[engine() % odd.size()]);
    }
    series.error = series.y;
    const Panel panel{
        .x = {.log = trial % 3 == 1}, .y = {.log = trial % 2 == 1}, .series = {series}};
    const std::string svg = to_svg({.panels = {panel}});
    ASSERT_THAT(svg, Not(ContainsRegex("nan|inf"))) << trial;
    ASSERT_LT(svg.size(), 130'000) << trial;
  }
}

TEST(Markup, ShortensBetweenCharacters) {
  EXPECT_EQ(shorten("ηηηη", 3), "ηη…");
  EXPECT_EQ(shorten("ηηη", 3), "ηηη");
}

TEST(Plane, AChoiceOfParticlesFollowsTheirWeights) {
  Cloud cloud{1, std::vector<double>(1000), std::vector<double>(1000, 0.1 / 999)};
  cloud.coordinates[700] = 1;
  cloud.weights[700] = 0.9;
  const report::Chart line(games::space());
  for (const std::size_t most : {100, 1000}) {
    const Series steps = report::histogram(report::chart_cloud(cloud, line, most), {0, 1}, 2);
    EXPECT_NEAR(steps.y.back(), 0.9 / 0.5, 0.03);
  }
}

TEST(Plane, TheSpheresGridBecomesLongitudeAndHeight) {
  io::GridLaw law{{{3, 4, 3}, {}}, {{3, 4}, {}}};
  for (const double colatitude : {0.5, 1.5, 2.5}) {
    for (const double longitude : {0.5, 2.0, 4.0, 6.0}) {
      law.points.values.insert(law.points.values.end(),
                               {std::sin(colatitude) * std::cos(longitude),
                                std::sin(colatitude) * std::sin(longitude), std::cos(colatitude)});
      law.density.values.push_back(10 * longitude + std::cos(colatitude));
    }
  }
  const report::Density density = report::chart_law(law, report::Chart(games::sphere(3)));
  ASSERT_EQ(density.nodes[0].size(), 4);
  for (std::size_t i = 0; i < 4; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      EXPECT_NEAR(density.at(i, j), 10 * density.nodes[0][i] + density.nodes[1][j], 1e-13);
    }
  }
}

TEST(Plane, AContourLiesOnItsLevel) {
  const report::Density slope{{{{0, 1, 3}, {0, 2}}}, {0, 2, 1, 3, 3, 5}};  // x + y
  const Series segments = report::contour(slope, 2.5);
  ASSERT_EQ(segments.x.size(), 6);
  for (const std::size_t k : {0, 1, 3, 4}) EXPECT_DOUBLE_EQ(segments.x[k] + segments.y[k], 2.5);
}

}  // namespace
}  // namespace saddlefield::draw
