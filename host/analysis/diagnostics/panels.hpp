#pragma once

#include <span>
#include <vector>

#include "analysis/diagnostics/statistics.hpp"
#include "analysis/meanfield/grid.hpp"

// A function of a grid is a polynomial on each panel. These work with its powers.

namespace saddlefield::diagnostics {

/// The panels of each axis.
std::vector<Partition> panels_of(const meanfield::Grid& grid);

/// From Statistics::panel_sums, the signed masses at the nodes that give every function of the
/// grid the mean that the cloud gives it.
meanfield::Values masses_from_sums(const meanfield::Grid& grid, std::span<const double> sums);

struct Peak {
  double value = 0;
  std::vector<double> point;  ///< In the player's own coordinates.
  bool at_open_edge = false;  ///< The function may rise further outside the window.
};

/// The highest point of the function with `values` at the nodes, between the nodes too.
Peak highest_point(const meanfield::Grid& grid, std::span<const double> values);

}  // namespace saddlefield::diagnostics
