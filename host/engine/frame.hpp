#pragma once

#include <array>
#include <vector>

#include "plan/spectral.hpp"

namespace saddlefield::engine {

/// Low and high for each coordinate of each player.
using Boxes = std::array<std::vector<double>, 2>;

/// Where a replica's clouds were at its last review, and the region that its plan was set up for.
/// Only players in the whole space have boxes that follow them.
struct Frame {
  std::vector<double> reference;  ///< A typical x particle, on which differences are centred.
  Boxes bounds;
  Boxes fitted;  ///< Where a spectral expansion holds.
  /// How far the clouds may go before the next review, with and without an expansion.
  Boxes short_leash;
  Boxes long_leash;

  /// Every number, in a fixed order.
  [[nodiscard]] std::array<std::vector<double>*, 9> parts();
};

/// `noise` is each player's deviation in one step; `previous` may be empty; `caution` widens the
/// margins.
Frame frame_around(const Boxes& bounds, const Cloud& sample_of_x,
                   const std::array<double, 2>& noise, const Frame& previous, double caution);

Boxes bounds_of(const std::array<Cloud, 2>& clouds);

/// The intervals of a plan's spectral axes.
std::array<std::vector<plan::Interval>, 2> spectral_intervals(const plan::Plan& plan,
                                                              const Frame& frame);

}  // namespace saddlefield::engine
