#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "analysis/meanfield/grid.hpp"

namespace saddlefield::meanfield {

/// The forces on a player's density: it drifts down `cost_sign * potential` and diffuses.
struct Forcing {
  std::span<const double> potential;
  double cost_sign;
  double temperature;  ///< 1 / beta.
};

/// The Fokker-Planck operator L along one axis of a grid, by the local discontinuous Galerkin
/// method with upwind drift. It moves masses only between neighbours, so it conserves their sum,
/// and nothing crosses a wall or a window's edge. It owns scratch memory: use one a thread.
class AxisTransport {
 public:
  AxisTransport(const Grid& grid, std::size_t axis);
  AxisTransport(AxisTransport&&) noexcept;
  ~AxisTransport();

  /// L masses.
  [[nodiscard]] Values rate(const Forcing& forcing, std::span<const double> masses) const;
  /// An implicit Euler step: replaces `masses` by (I - duration L)^-1 masses, in O(nodes).
  void relax(const Forcing& forcing, double duration, std::span<double> masses);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace saddlefield::meanfield
