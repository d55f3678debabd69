#include "report/clouds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "report/draw/markup.hpp"
#include "report/plane.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::report {
namespace {

using draw::Interval;
using draw::Panel;
using draw::Series;
using draw::Style;

constexpr std::size_t kMostFrames = 48;
/// Up to this many particles are drawn one by one, with their weights.
constexpr std::size_t kFewParticles = 40;
constexpr std::size_t kContourCells = 56;

/// How much of a law one picture shows.
struct Detail {
  std::size_t binned;  ///< Particles in a histogram.
  std::size_t dots;    ///< Particles in a scatter plot.
  std::size_t cells;   ///< Along a side of a shaded density.
};

constexpr Detail kStill{1'000'000, 2500, 64};
constexpr Detail kMoving{100'000, 500, 32};

/// A player at one moment, on its chart.
struct Charted {
  std::optional<Dots> dots;
  std::optional<Density> density;
  int frame = draw::kAlways;
};

Charted chart_state(const io::PlayerState& state, const Chart& chart, Detail detail, int frame) {
  Charted charted{.frame = frame};
  if (state.cloud) {
    if (state.cloud->dim != chart.coordinates()) {
      throw InputError("A stored cloud does not fit its domain. Run the game again.");
    }
    charted.dots = chart_cloud(*state.cloud, chart, chart.dim() == 1 ? detail.binned : detail.dots);
  }
  if (state.law) charted.density = chart_law(*state.law, chart);
  return charted;
}

Interval range_covering(const std::vector<Charted>& states, const std::optional<Density>& target,
                        std::size_t axis) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  Interval range{kFar, -kFar};
  if (target) cover(range, *target, axis);
  for (const Charted& state : states) {
    if (state.dots) cover(range, *state.dots, axis);
    if (state.density) cover(range, *state.density, axis);
  }
  if (range.low > range.high) return {};
  const double width = range.high - range.low;
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double margin = width > 1e-8 * size ? 0.06 * width : std::max(0.1 * size, 0.5);
  return {range.low - margin, range.high + margin};
}

/// Particles that the picture cannot tell apart make one atom, with the sum of their weights.
void add_atoms(Panel& panel, const Dots& dots, const PlayerView& player, int frame) {
  const double resolution = (panel.x.range->high - panel.x.range->low) / 300;
  Series atoms{.colour = player.colour, .style = Style::kMarkers, .frame = frame};
  for (std::size_t i = 0; i < dots.weights.size(); ++i) {
    const auto near = std::ranges::find_if(
        atoms.x, [&](double at) { return std::abs(at - dots.along[0][i]) < resolution; });
    if (near != atoms.x.end()) {
      atoms.y[near - atoms.x.begin()] += dots.weights[i];
    } else {
      atoms.x.push_back(dots.along[0][i]);
      atoms.y.push_back(dots.weights[i]);
    }
  }
  Series stems{.colour = player.colour, .style = Style::kPath, .frame = frame};
  for (std::size_t i = 0; i < atoms.x.size(); ++i) {
    stems.x.insert(stems.x.end(), 3, atoms.x[i]);
    stems.y.insert(stems.y.end(), {0, atoms.y[i], NAN});
  }
  panel.y.label = "mass";
  panel.series.push_back(std::move(stems));
  panel.series.push_back(std::move(atoms));
}

/// The top of the scale that frames share. A narrow start would flatten the others, so it may
/// exceed it.
double shared_peak(std::vector<double> peaks) {
  std::ranges::sort(peaks);
  return std::min(peaks.back(), 2 * peaks[(peaks.size() - 1) * 3 / 4]);
}

void draw_on_line(Panel& panel, const std::vector<Charted>& states,
                  const std::optional<Density>& target, const PlayerView& player) {
  panel.y.label = "density";
  std::vector<double> peaks;
  for (const Charted& state : states) {
    Series shape{.style = Style::kArea};
    if (state.density) {
      shape.x = state.density->nodes[0];
      shape.y = state.density->values;
    } else if (!state.dots) {
      continue;
    } else if (state.dots->weights.size() <= kFewParticles && !target) {
      add_atoms(panel, *state.dots, player, state.frame);
      continue;
    } else {
      const double bins = 4 * std::cbrt(static_cast<double>(state.dots->weights.size()));
      shape = histogram(*state.dots, *panel.x.range,
                        static_cast<std::size_t>(std::clamp(bins, 24.0, 120.0)));
    }
    peaks.push_back(std::ranges::max(shape.y));
    shape.colour = player.colour;
    shape.frame = state.frame;
    panel.series.push_back(std::move(shape));
  }
  if (target) panel.series.push_back({"equilibrium", target->nodes[0], target->values});
  if (peaks.size() < 2) return;
  panel.y.range = {0, 1.06 * std::max(shared_peak(peaks), target ? target->peak() : 0)};
}

void draw_on_plane(Panel& panel, const std::vector<Charted>& states,
                   const std::optional<Density>& target, const PlayerView& player, Detail detail) {
  const std::array ranges{*panel.x.range, *panel.y.range};
  std::vector<std::pair<Density, int>> shaded;
  std::vector<double> peaks;
  for (const Charted& state : states) {
    if (state.dots) {
      const Style style =
          state.dots->weights.size() > kFewParticles ? Style::kDots : Style::kMarkers;
      panel.series.push_back(
          {"", state.dots->along[0], state.dots->along[1], player.colour, style, {}, state.frame});
    }
    if (state.density) {
      shaded.emplace_back(average_onto(*state.density, ranges, detail.cells), state.frame);
      peaks.push_back(shaded.back().first.peak());
    }
  }
  for (const auto& [even, frame] : shaded) {
    const auto tiles = shade(even, shared_peak(peaks), player.colour, frame);
    panel.tiles.insert(panel.tiles.end(), tiles.begin(), tiles.end());
  }
  if (!target) return;
  const bool fine = target->values.size() > 16 * kContourCells * kContourCells;
  const Density smooth = fine ? average_onto(*target, ranges, 2 * kContourCells) : *target;
  const double least = std::ranges::min(smooth.values);
  if (smooth.peak() - least <= 1e-6 * smooth.peak()) return;  // Uniform: no level means anything.
  for (const double share : {0.1, 0.4, 0.8}) {
    panel.series.push_back(contour(smooth, std::lerp(least, smooth.peak(), share)));
    panel.series.back().label = "equilibrium, at 10, 40 and 80% of its range";
  }
}

Panel law_panel(const RunView& run, const PlayerView& player, const std::vector<Charted>& states,
                Detail detail) {
  const Chart chart(player.domain);
  std::optional<Density> target;
  if (const auto law = run.stored.equilibrium(player.side)) target = chart_law(*law, chart);
  Panel panel{player.name + (player.side == Side::kX ? ", the minimiser" : ", the maximiser")};
  for (std::size_t k = 0; k < chart.dim(); ++k) {
    draw::Axis& axis = k == 0 ? panel.x : panel.y;
    axis = chart.axis(k, player.name);
    if (!axis.range) axis.range = range_covering(states, target, k);
  }
  if (chart.dim() == 1) {
    draw_on_line(panel, states, target, player);
  } else {
    draw_on_plane(panel, states, target, player, detail);
  }
  return panel;
}

std::string plane_caption(const RunView& run, Detail detail) {
  const auto planar = [](const PlayerView& player) { return Chart(player.domain).dim() == 2; };
  if (std::ranges::none_of(run.players, planar)) return "";
  if (run.stored.command() == "flow") return " Shading follows the square root of the density.";
  const auto thinned = [&](const PlayerView& player) {
    return planar(player) &&
           run.experiment()[player.name]["n"].real() > static_cast<double>(detail.dots);
  };
  return std::ranges::any_of(run.players, thinned)
             ? fmt::format(" A scatter plot shows {} of the particles.", detail.dots)
             : "";
}

}  // namespace

draw::Figure clouds_figure(const RunView& run) {
  const bool flow = run.stored.command() == "flow";
  const std::string last_saved = run.stored.command() == "couple"
                                     ? "The first copy, as it was last saved."
                                     : "Both players as they were last saved.";
  draw::Figure figure{"clouds", flow ? "The densities" : "The clouds",
                      last_saved + plane_caption(run, kStill)};
  for (const PlayerView& player : run.players) {
    const std::vector states{chart_state(run.stored.final_state(player.side), Chart(player.domain),
                                         kStill, draw::kAlways)};
    if (states[0].dots || states[0].density) {
      figure.panels.push_back(law_panel(run, player, states, kStill));
    }
  }
  return figure;
}

draw::Figure animation_figure(const RunView& run) {
  draw::Figure figure{"animation", "Along the run"};
  const std::vector<io::SnapshotTime> snapshots = run.stored.snapshots();
  if (snapshots.size() < 2) return figure;
  const std::size_t frames = std::min(snapshots.size(), kMostFrames);
  const auto snapshot_of = [&](std::size_t k) { return k * (snapshots.size() - 1) / (frames - 1); };
  figure.caption = frames < snapshots.size()
                       ? fmt::format("{} of the {} snapshots.", frames, snapshots.size())
                       : "Each frame is a snapshot.";
  figure.caption += plane_caption(run, kMoving);
  for (std::size_t k = 0; k < frames; ++k) {
    figure.frames.push_back("t = " + draw::number_text(snapshots[snapshot_of(k)].time));
  }
  for (const PlayerView& player : run.players) {
    std::vector<Charted> states;
    for (std::size_t k = 0; k < frames; ++k) {
      states.push_back(chart_state(run.stored.snapshot(snapshot_of(k), player.side),
                                   Chart(player.domain), kMoving, static_cast<int>(k)));
    }
    figure.panels.push_back(law_panel(run, player, states, kMoving));
  }
  return figure;
}

}  // namespace saddlefield::report
