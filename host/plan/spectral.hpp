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

  /// The coefficients of two planes as a sum of `rank` products of two matrices. Matrix g has a
  /// row for each function of x's axis g, and a column for each of y's axis g or, if `crossed`,
  /// 1 - g.
  struct Factors {
    std::size_t rank = 0;
    bool crossed = false;
    std::array<std::vector<double>, 2> values;  ///< Row-major, product after product.
  };

  /// This bounds the kernels' matrices at 24 MB.
  static constexpr std::size_t kMaxEntries = 1'000'000;

  std::array<std::vector<kernels::BasisAxis>, 2> axes;
  /// The coefficients are in one of these two.
  std::vector<Entry> entries;
  Factors factors;
  /// The largest error of a gradient, at points off the grid, and the largest gradient there.
  double error = 0;
  double largest_gradient = 0;
  /// Why there is no expansion. Empty when there is one.
  std::string failure;
  /// Modelled seconds for the fit, with the refinement that was `over_budget` and not made.
  double cost = 0;
  bool over_budget = false;

  [[nodiscard]] SpectralSize size() const;
  /// The axis that the factors pair with the opponent's axis `opponents`.
  [[nodiscard]] int partner_of(int opponents) const {
    return factors.crossed ? 1 - opponents : opponents;
  }
  /// The factor of product `r` between a function of `side` and function `other` of the opponent's
  /// axis `opponents`.
  [[nodiscard]] double factor(std::size_t r, int side, int own, int opponents, int other) const;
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
