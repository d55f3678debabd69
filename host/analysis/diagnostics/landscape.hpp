#pragma once

#include <cstddef>
#include <vector>

#include "analysis/meanfield/law.hpp"

namespace saddlefield::diagnostics {

/// The masses of `law` at the nodes of one axis, summed over the other.
std::vector<double> marginal(const meanfield::Law& law, std::size_t axis);

/// Rough scales of a law, from its marginals: the largest over the axes.
struct Landscape {
  double spread = 0;  ///< The standard deviation.
  /// The mean squared slope of the log density: beta times the potential's mean curvature.
  double information = 0;
  /// Hardy's estimate of the time in which a unit diffusion with this law shares out its mass
  /// between the parts that hold 2% or more. It is right to a factor of about 4.
  double crossing = 0;
};

Landscape survey(const meanfield::Law& law);

}  // namespace saddlefield::diagnostics
