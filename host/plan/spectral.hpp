#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "plan/cost.hpp"
#include "plan/plan.hpp"

namespace saddlefield::plan {

/// One coordinate of an expansion: Fourier on a period from 0 to `high`, or Chebyshev.
struct Interval {
  double low;
  double high;
  bool periodic;

  auto operator<=>(const Interval&) const = default;
};

/// A coupling as a sum of value f_row(x) g_column(y), with f and g as in kernels/common/basis.hpp.
struct Expansion {
  struct Entry {
    std::array<int, 2> term;
    double value;
  };

  std::array<std::vector<kernels::BasisAxis>, 2> axes;
  std::vector<Entry> entries;
  /// The largest error of a gradient, at points off the grid, and the largest gradient there.
  double error = 0;
  double largest_gradient = 0;
  /// Why there is no expansion. Empty when there is one.
  std::string failure;
  /// Modelled seconds for the fit, with the refinement that was `over_budget` and not made.
  double cost = 0;
  bool over_budget = false;

  [[nodiscard]] SpectralSize size() const;
};

struct SpectralRequest {
  std::array<std::vector<Interval>, 2> intervals;  ///< For each of the plan's axes.
  double tolerance;                                ///< Relative to the largest gradient.
  /// Fitting stops before it would take more modelled seconds than this.
  double budget;
};

/// Expands the plan's remaining coupling, refining each axis until the tolerance is met.
Expansion expand(const Plan& plan, std::span<const double> parameters,
                 const SpectralRequest& request);

}  // namespace saddlefield::plan
