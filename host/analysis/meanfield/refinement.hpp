#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/meanfield/law.hpp"

/// Where a grid is too coarse. Each estimate reads the last two Legendre coefficients of a panel
/// and the jumps at its ends, which expose a kink that hides beyond the outermost node.
namespace saddlefield::meanfield {

/// An error estimate for each panel of each axis.
using PanelErrors = std::vector<std::vector<double>>;

PanelErrors no_errors(const Grid& grid);
/// Raises `errors` to `weight` times `others` wherever that is more.
void raise_errors(PanelErrors& errors, const PanelErrors& others, double weight = 1);
/// The axes with each panel halved whose error is above `tolerance`.
std::vector<Axis> split_above(const Grid& grid, const PanelErrors& errors, double tolerance);

/// The mass in each panel.
PanelErrors panel_masses(const Grid& grid, std::span<const double> masses);
/// The integral of the error of interpolating `density`.
PanelErrors density_errors(const Grid& grid, std::span<const double> density);
/// The mean under `masses` of the roughness of `values`, beyond their `rounding`.
PanelErrors weighted_roughness(const Grid& grid, std::span<const double> values,
                               std::span<const double> masses, double rounding);

enum class Use : std::uint8_t { kQuadrature, kInterpolation };
/// The mass that a law gets wrong if its exponent is right, counting peaks between nodes.
PanelErrors gibbs_errors(const GibbsLaw& law, Use use);
/// The roughness of the exponent, weighted by the mass that it could move. Regions without mass
/// count a little, since their wells and barriers set the slowest rates.
PanelErrors exponent_errors(const GibbsLaw& law, double rounding);

/// Refines until `gibbs_errors` are within `tolerance`, or the next grid would pass `max_nodes`.
GibbsLaw refined_gibbs(GibbsLaw law, Use use, double tolerance,
                       std::size_t max_nodes = kMaxGridNodes);

/// Refines `grid` until its nodes see each peak of `function` above `height` that a far denser
/// sampling sees. A peak that is narrower than about 1e-5 of a line, or 1e-3 of a square's side,
/// can escape.
Grid reveal_peaks(Grid grid, const Exponent& function, double height);

}  // namespace saddlefield::meanfield
