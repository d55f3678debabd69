#pragma once

#include <vector>

#include "analysis/meanfield/law.hpp"

/// The part of the whole space that a grid must cover.
namespace saddlefield::meanfield {

/// Where a Gibbs law has mass that its window leaves out.
struct Reach {
  /// False if the mass does not thin out within 1e9 widths of the window.
  bool confined = true;
  /// Whether about as much mass lies outside as inside, or more.
  bool far = false;
  /// The window's axes, grown to hold that mass; by a fixed factor if it is not confined.
  std::vector<Axis> axes;
};

/// Whether a density at the window's edge would put more than `mass` outside.
bool touches_edge(const GibbsLaw& law, double mass);

/// Follows `exponent`, the one that made `law`, along rays out of the window.
Reach probe_outside(const GibbsLaw& law, const Exponent& exponent, double mass);

/// The axes without the outer panels where the density only falls, and holds under `mass`.
std::vector<Axis> trimmed_axes(const GibbsLaw& law, double mass);

}  // namespace saddlefield::meanfield
