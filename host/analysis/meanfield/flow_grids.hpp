#pragma once

#include <span>
#include <vector>

#include "analysis/meanfield/refinement.hpp"

/// How a flow's grids follow its densities. Masses here may dip below 0 by the grid's error.
namespace saddlefield::meanfield {

/// The same density on another grid: exact where that is finer, a projection where it is coarser,
/// and 0 in new parts of a window. The window must not shrink.
Values carry(std::span<const double> masses, const Grid& from, const Grid& to);

/// The nearest law: negative masses are taken from the positive ones of their own panel.
Law nonnegative_law(const Grid& grid, Values masses);

/// What a density asks of its grid.
struct GridDemand {
  PanelErrors errors;
  /// For each axis of a window, about the mass that would lie past its two ends.
  std::vector<std::array<double, 2>> overflow;

  [[nodiscard]] double worst() const;
  /// Split and widened wherever `tolerance` is not met.
  [[nodiscard]] std::vector<Axis> axes(const Grid& grid, double tolerance) const;
};

/// `potential_weight` turns the potential's roughness into an error of the density.
GridDemand grid_demand(const Grid& grid, std::span<const double> masses,
                       std::span<const double> potential, double potential_weight, double rounding);

/// Merges the panels whose `peaks` of error leave room for it.
Grid coarsened(const Grid& grid, const PanelErrors& peaks, double tolerance);

/// `peaks` on a refinement of their grid. New panels count as being at the `tolerance`.
PanelErrors carry_peaks(const PanelErrors& peaks, const Grid& from, const Grid& to,
                        double tolerance);

}  // namespace saddlefield::meanfield
