#pragma once

#include <functional>
#include <span>
#include <vector>

#include "saddlefield/experiment.hpp"

namespace saddlefield::meanfield {

/// A normal law has no mass that matters beyond this many standard deviations.
inline constexpr double kSigmas = 8;

/// A place along an axis where a density changes over the length `width`.
struct Feature {
  double position, width;
};

/// An unnormalised density, with the features that a grid must see before it can judge itself.
struct Shape {
  std::function<double(std::span<const double>)> density;
  std::vector<std::vector<Feature>> features;
  bool blurred = false;
};

/// The density of a named law once its draws are wrapped, reflected or projected into `domain`.
/// Whatever is sharper than `blur` is widened to it.
Shape shape_of(const Domain& domain, InitialLaw law, double blur);

}  // namespace saddlefield::meanfield
