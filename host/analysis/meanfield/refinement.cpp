#include "analysis/meanfield/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace saddlefield::meanfield {
namespace {

/// One panel of one line of a function.
struct Piece {
  std::size_t line, panel;
  PanelValues values;
  double start, end;
  double tail;  ///< The size of the last two Legendre terms.
  double jump;  ///< The larger mismatch with a neighbour.

  [[nodiscard]] double roughness() const { return std::max(tail, jump); }
};

/// Combines `measure(lines, piece)` over the lines, for each panel of each axis.
template <class Measure, class Combine = std::plus<>>
PanelErrors over_pieces(const Grid& grid, std::span<const double> values, Measure measure,
                        Combine combine = {}) {
  const Panel& unit = unit_panel();
  PanelErrors errors = no_errors(grid);
  for (std::size_t a = 0; a < grid.axes().size(); ++a) {
    const Axis& axis = grid.axes()[a];
    const Lines lines = grid.lines(a);
    std::vector<Piece> pieces(axis.panels());
    const std::size_t faces = pieces.size() - (axis.ends() == Axis::Ends::kPeriodic ? 0 : 1);
    for (std::size_t line = 0; line < lines.count; ++line) {
      for (std::size_t panel = 0; panel < pieces.size(); ++panel) {
        const PanelValues nodal = lines.gather(values, line, panel);
        const double tail = std::abs(dot(unit.legendre[kPanelNodes - 1], nodal)) +
                            std::abs(dot(unit.legendre[kPanelNodes - 2], nodal));
        pieces[panel] = {line, panel, nodal, dot(unit.start, nodal), dot(unit.end, nodal), tail, 0};
      }
      for (std::size_t face = 0; face < faces; ++face) {
        Piece& left = pieces[face];
        Piece& right = pieces[face + 1 == pieces.size() ? 0 : face + 1];
        // A neighbour that is itself rough explains the jump, and takes the blame.
        const double jump = std::abs(left.end - right.start) - 8 * std::max(left.tail, right.tail);
        left.jump = std::max(left.jump, jump);
        right.jump = std::max(right.jump, jump);
      }
      for (const Piece& piece : pieces) {
        errors[a][piece.panel] = combine(errors[a][piece.panel], measure(lines, piece));
      }
    }
  }
  return errors;
}

double piece_sum(std::span<const double> values, const Lines& lines, const Piece& piece) {
  const PanelValues nodal = lines.gather(values, piece.line, piece.panel);
  return std::accumulate(nodal.begin(), nodal.end(), 0.0);
}

/// The error of a panel's polynomial lies in its first missing term, which is smaller than the last
/// two in step with their own decay.
double interpolation_error(double tail, double size) {
  return tail < size ? 0.3 * tail * std::sqrt(std::sqrt(tail / size)) : 0.3 * tail;
}

/// How far the polynomial could rise above its highest node, by its ends or its curvature.
double hidden_rise(const Piece& piece) {
  const Panel& unit = unit_panel();
  const double highest = *std::ranges::max_element(piece.values);
  double bend = 0;
  for (std::size_t i = 1; i + 1 < kPanelNodes; ++i) {
    const double before = unit.nodes[i] - unit.nodes[i - 1];
    const double after = unit.nodes[i + 1] - unit.nodes[i];
    const double fall = (piece.values[i] - piece.values[i - 1]) / before -
                        (piece.values[i + 1] - piece.values[i]) / after;
    // Twice one axis's bound, for a peak that hides along both.
    bend = std::max(bend, fall * (before + after) / 4);
  }
  return std::max({bend, piece.start - highest, piece.end - highest});
}

/// The most mass that a piece of a log-density could hold.
double greatest_mass(const Grid& grid, const Lines& lines, const Piece& piece, double rise) {
  const double top = *std::ranges::max_element(piece.values) + rise;
  return std::min(1.0, piece_sum(grid.volumes(), lines, piece) * std::exp(std::min(top, 700.0)));
}

std::vector<std::size_t> panels_of_nodes(const Axis& coarse, const Axis& fine) {
  std::vector<std::size_t> panels;
  for (const double node : fine.nodes()) panels.push_back(coarse.panel_of(node));
  return panels;
}

}  // namespace

PanelErrors no_errors(const Grid& grid) {
  PanelErrors errors;
  for (const Axis& axis : grid.axes()) errors.emplace_back(axis.panels(), 0.0);
  return errors;
}

void raise_errors(PanelErrors& errors, const PanelErrors& others, double weight) {
  for (std::size_t a = 0; a < errors.size(); ++a) {
    for (std::size_t panel = 0; panel < errors[a].size(); ++panel) {
      errors[a][panel] = std::max(errors[a][panel], weight * others[a][panel]);
    }
  }
}

std::vector<Axis> split_above(const Grid& grid, const PanelErrors& errors, double tolerance) {
  std::vector<Axis> axes;
  for (std::size_t a = 0; a < errors.size(); ++a) {
    std::vector<bool> marks;
    for (const double error : errors[a]) marks.push_back(error > tolerance);
    const bool any = std::find(marks.begin(), marks.end(), true) != marks.end();
    axes.push_back(any ? grid.axes()[a].split(marks) : grid.axes()[a]);
  }
  return axes;
}

PanelErrors panel_masses(const Grid& grid, std::span<const double> masses) {
  return over_pieces(grid, masses, [&](const Lines& lines, const Piece& piece) {
    return std::abs(piece_sum(masses, lines, piece));
  });
}

PanelErrors density_errors(const Grid& grid, std::span<const double> density) {
  return over_pieces(grid, density, [&](const Lines& lines, const Piece& piece) {
    const auto [least, most] = std::ranges::minmax(piece.values);
    const double error = interpolation_error(piece.tail, std::max(most, -least));
    return piece_sum(grid.volumes(), lines, piece) * std::max(error, 0.02 * piece.jump);
  });
}

PanelErrors weighted_roughness(const Grid& grid, std::span<const double> values,
                               std::span<const double> masses, double rounding) {
  return over_pieces(grid, values, [&](const Lines& lines, const Piece& piece) {
    return std::abs(piece_sum(masses, lines, piece)) *
           std::max(0.0, piece.roughness() - 30 * rounding);
  });
}

PanelErrors gibbs_errors(const GibbsLaw& law, Use use) {
  const Grid& grid = law.grid;
  PanelErrors errors =
      over_pieces(grid, law.density(), [&](const Lines& lines, const Piece& piece) {
        const double size = *std::ranges::max_element(piece.values);
        if (size == 0) return 0.0;
        // Gauss quadrature has twice the order of the interpolation.
        const double ratio = std::min(1.0, 3 * piece.tail / size);
        const double error = use == Use::kQuadrature ? 0.3 * piece.tail * ratio * std::sqrt(ratio)
                                                     : interpolation_error(piece.tail, size);
        return piece_sum(grid.volumes(), lines, piece) * error;
      });
  raise_errors(errors,
               over_pieces(grid, law.log_density, [&](const Lines& lines, const Piece& piece) {
                 const double rise = hidden_rise(piece);
                 return rise > 1 ? greatest_mass(grid, lines, piece, rise) : 0.0;
               }));
  return errors;
}

PanelErrors exponent_errors(const GibbsLaw& law, double rounding) {
  const Grid& grid = law.grid;
  const double volume = std::accumulate(grid.volumes().begin(), grid.volumes().end(), 0.0);
  return over_pieces(grid, law.log_density, [&](const Lines& lines, const Piece& piece) {
    const auto [least, most] = std::ranges::minmax(piece.values);
    const double noise = rounding + std::numeric_limits<double>::epsilon() * std::abs(least);
    const double roughness = std::max(0.0, piece.roughness() - 30 * noise);
    // On a steep slope without mass, only the shape matters.
    const double background = 1e-3 * piece_sum(grid.volumes(), lines, piece) / volume /
                              std::max(1.0, (most - least) / 100);
    return roughness * std::max(greatest_mass(grid, lines, piece, 4 * roughness), background);
  });
}

GibbsLaw refined_gibbs(GibbsLaw law, Use use, double tolerance, std::size_t max_nodes) {
  // Every finer grid takes the exponent from the first, so that rounding does not pile up.
  const Grid first = law.grid;
  const Values exponent = law.log_density;
  const double shift = law.log_normaliser;
  for (;;) {
    std::vector<Axis> axes = split_above(law.grid, gibbs_errors(law, use), tolerance);
    if (axes == law.grid.axes() || node_count(axes) > max_nodes) return law;
    const Grid finer = first.with_axes(std::move(axes));
    law = GibbsLaw(finer, first.interpolate(exponent, finer));
    law.log_normaliser += shift;
  }
}

Grid reveal_peaks(Grid grid, const Exponent& function, double height) {
  const bool plane = grid.axes().size() == 2;
  std::vector<Axis> dense_axes = grid.axes();
  for (std::size_t size = grid.size(); (size *= plane ? 4 : 2) <= (plane ? 1U << 16 : 1U << 14);) {
    for (Axis& axis : dense_axes) axis = axis.halved();
  }
  const Grid dense = grid.with_axes(std::move(dense_axes));
  const std::vector<double> truth = function(dense.points());
  const std::size_t row = plane ? dense.axes()[1].size() : 1;
  while (grid != dense) {
    const Values seen = function(grid.points());
    const Values guess = grid.interpolate(seen, dense);
    const PanelErrors visible = over_pieces(
        grid, seen,
        [](const Lines&, const Piece& piece) {
          return piece.roughness() + 1e-13 * std::abs(piece.values[0]);
        },
        [](double a, double b) { return std::max(a, b); });
    const auto firsts = panels_of_nodes(grid.axes().front(), dense.axes().front());
    const auto seconds = panels_of_nodes(grid.axes().back(), dense.axes().back());
    PanelErrors hidden = no_errors(grid);
    for (std::size_t node = 0; node < truth.size(); ++node) {
      const std::size_t first = firsts[node / row];
      const std::size_t second = plane ? seconds[node % row] : first;
      const double expected = visible.front()[first] + visible.back()[second];
      if (std::abs(truth[node] - guess[node]) > 10 * expected + height) {
        hidden.front()[first] = hidden.back()[second] = 1;
      }
    }
    std::vector<Axis> axes = split_above(grid, hidden, 0);
    if (axes == grid.axes() || node_count(axes) > dense.size()) break;
    grid = grid.with_axes(std::move(axes));
  }
  return grid;
}

}  // namespace saddlefield::meanfield
