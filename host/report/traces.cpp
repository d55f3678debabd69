#include "report/traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace saddlefield::report {
namespace {

using draw::Figure;
using draw::Panel;
using draw::Series;
using draw::Style;

constexpr std::size_t kMostObservables = 12;
constexpr std::size_t kCoordinatesTried = 16;
constexpr std::string_view kLowerBound = " (a lower bound)";

Panel over_time(std::string title, std::string quantity, bool log) {
  return {.title = std::move(title), .x = {"time"}, .y = {std::move(quantity), log}};
}

void keep_if_positive(Figure& figure, Panel panel) {
  const auto shows = [](const Series& series) {
    return std::ranges::any_of(series.y, [](double v) { return v > 0 && std::isfinite(v); });
  };
  std::erase_if(panel.series, [&](const Series& series) { return !shows(series); });
  if (!panel.series.empty()) figure.panels.push_back(std::move(panel));
}

/// The two players' floors often coincide, so they differ in style too.
void add_with_floor(Panel& panel, const RunView& run, const std::string& column,
                    const std::string& label, draw::Colour colour) {
  if (run.is_lower_bound(column) && !panel.title.ends_with(kLowerBound)) panel.title += kLowerBound;
  panel.series.push_back(run.series(column, label, colour));
  panel.series.push_back(run.series(column + "_floor", "floor of " + label, colour,
                                    column.ends_with("_y") ? Style::kDotted : Style::kDashed));
}

/// A moment of one coordinate, of the first replica: replicas drift out of phase, so their mean
/// would spiral in while each still cycles.
std::vector<double> moment(const RunView& run, const PlayerView& player, std::string_view kind,
                           std::size_t coordinate) {
  std::string name = fmt::format("{}_{}", kind, player.name);
  if (player.domain.dim > 1) name += fmt::format("_{}", coordinate);
  if (run.has("cloud_" + name)) name = "cloud_" + name;
  return run.rows.column(run.has(name + "_first") ? name + "_first" : name);
}

double late_variance(const std::vector<double>& values) {
  double count = 0, sum = 0, squares = 0;
  for (std::size_t i = values.size() / 4; i < values.size(); ++i) {
    const double offset = values[i] - values.back();
    if (!std::isfinite(offset)) continue;
    count += 1;
    sum += offset;
    squares += offset * offset;
  }
  return count > 0 ? (squares - sum * sum / count) / count : 0;
}

/// The mean that moves most. On a torus it is that of a sine or a cosine, which never jumps.
Series liveliest_mean(const RunView& run, const PlayerView& player) {
  Series best{.x = run.time, .colour = player.colour};
  double best_variance = -1;
  const auto consider = [&](const std::string& quantity, std::vector<double> values) {
    const double variance = late_variance(values);
    if (values.empty() || variance <= best_variance) return;
    best_variance = variance;
    best.label = "mean of " + quantity;
    best.y = std::move(values);
  };
  for (std::size_t k = 0; k < std::min(player.domain.dim, kCoordinatesTried); ++k) {
    std::string name = player.domain.dim > 1 ? fmt::format("{}[{}]", player.name, k) : player.name;
    const std::vector<double> mean = moment(run, player, "mean", k);
    if (player.domain.kind != Domain::Kind::kTorus) {
      consider(name, mean);
      continue;
    }
    const double period = player.domain.high[k];
    const double frequency = 2 * std::numbers::pi / period;
    if (frequency != 1) name = period == 1 ? "2π" + name : fmt::format("2π{}/{:.4g}", name, period);
    std::vector<double> sines = moment(run, player, "var", k);
    std::vector<double> cosines = sines;
    for (std::size_t i = 0; i < std::min(mean.size(), sines.size()); ++i) {
      sines[i] = (1 - sines[i]) * std::sin(frequency * mean[i]);
      cosines[i] = (1 - cosines[i]) * std::cos(frequency * mean[i]);
    }
    consider("sin(" + name + ")", std::move(sines));
    consider("cos(" + name + ")", std::move(cosines));
  }
  return best;
}

}  // namespace

Series decay_over(const Series& measured, std::string label, double prefactor, double rate) {
  double least = INFINITY;
  for (const double value : measured.y) least = value > 0 ? std::min(least, value) : least;
  Series curve{.label = std::move(label), .colour = draw::kGreen};
  for (const double t : measured.x) {
    curve.x.push_back(t);
    curve.y.push_back(prefactor * std::exp(-rate * (t - measured.x[0])) * measured.y[0]);
    if (curve.y.back() < least / 10) break;
  }
  return curve;
}

Figure distances_figure(const RunView& run) {
  Figure figure{"distances", "Distance to the equilibrium"};
  for (const auto& [stem, title] : {std::pair{"w1_", "W1"}, {"w2_", "W2"}, {"kl_", "KL"}}) {
    Panel panel = over_time(title, title, true);
    for (const PlayerView& player : run.players) {
      add_with_floor(panel, run, stem + player.name, player.name, player.colour);
    }
    keep_if_positive(figure, std::move(panel));
  }
  Panel errors = over_time("Exploitability", "gain from a best reply", true);
  add_with_floor(errors, run, "gap", "gap", draw::kInk);
  add_with_floor(errors, run, "ni", "NI", draw::kGreen);
  keep_if_positive(figure, std::move(errors));
  if (run.has("w1_x_floor") || run.has("w2_x_floor") || run.has("kl_x_floor")) {
    figure.caption +=
        "A floor is what this many particles show at the equilibrium itself, so a curve that has "
        "reached it can fall no further. ";
  }
  if (run.has("ni")) figure.caption += "NI is the regularised Nikaido-Isoda error. ";
  if (run.has("gap")) figure.caption += "The gap is unregularised, so noise keeps it above 0. ";
  figure.caption += "The table of columns names each estimator.";
  return figure;
}

Figure phase_figure(const RunView& run) {
  Figure figure{
      "phase", "Phase portrait",
      "For each player, the mean that moves most. Means that have settled do not show that the "
      "laws have."};
  Series x = liveliest_mean(run, run.players[0]);
  Series y = liveliest_mean(run, run.players[1]);
  if (x.y.empty() || y.y.empty()) return figure;
  Panel portrait{.title = "One player against the other", .x = {x.label}, .y = {y.label}};
  portrait.series = {{"", x.y, y.y, draw::kInk, Style::kPath},
                     {"start", {x.y.front()}, {y.y.front()}, draw::kGreen, Style::kMarkers},
                     {"end", {x.y.back()}, {y.y.back()}, draw::kAmber, Style::kMarkers}};
  Panel means = over_time("Both over time", "mean", false);
  means.series.push_back(std::move(x));
  means.series.push_back(std::move(y));
  figure.panels.push_back(std::move(portrait));
  figure.panels.push_back(std::move(means));
  return figure;
}

Figure observables_figure(const RunView& run) {
  Figure figure{"observables", "Observables", "The mean of each formula over its player's law."};
  for (const auto& [name, formula] : run.experiment()["observe"].members()) {
    if (!run.has(name)) continue;
    if (figure.panels.size() == kMostObservables) {
      figure.caption += " The others are in diagnostics.csv.";
      break;
    }
    figure.panels.push_back(over_time(name, "mean of " + formula.text(), false));
    figure.panels.back().series.push_back(run.series(name, "", draw::kInk));
  }
  return figure;
}

Figure coupling_figure(const RunView& run) {
  Figure figure{"coupling", "Distance between the copies",
                "The mean distance between coupled particles bounds the W1 distance between the "
                "two clouds from above."};
  Panel distances = over_time("Mean distance", "distance", true);
  for (const PlayerView& player : run.players) {
    distances.series.push_back(run.series("distance_" + player.name, player.name, player.colour));
  }
  keep_if_positive(figure, std::move(distances));
  Panel metric = over_time("Concave metric", "metric", true);
  metric.series.push_back(run.series("metric", "both players", draw::kInk));
  const io::Value& coupling = run.stored.record()["coupling"];
  // The certificate's proof reflects the noise.
  if (coupling["certified_rate"].is_number() && coupling["kind"].text() != "synchronous") {
    metric.series.push_back(
        decay_over(metric.series[0], "certified rate", 1, coupling["certified_rate"].real()));
    figure.caption += " The certified rate is that of infinitely many particles.";
  }
  keep_if_positive(figure, std::move(metric));
  return figure;
}

}  // namespace saddlefield::report
