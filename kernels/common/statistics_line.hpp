#pragma once

#include "kernels/common/statistics.hpp"

// Transport from sorted particles to a density on a line or a circle.

namespace saddlefield::statistics {

/// A density that is constant on equal cells of [0, length]. Positions are measured from `origin`.
struct LineTable {
  Cells masses;                       ///< Its edges are the distribution function F.
  const double* integrals = nullptr;  ///< The integral of F up to each edge.
  double origin = 0;
  double length = 1;
  double width = 1;
  double cells_per_length = 1;

  struct Value {
    double value, integral;
  };

  /// F and its integral from 0, at any position.
  [[nodiscard]] SF_ANYWHERE Value distribution(double position) const {
    const double inside = clamped(position, 0, length);
    const int cell = static_cast<int>(clamped(inside * cells_per_length, 0, masses.count - 1));
    const double offset = inside - cell * width;
    const double start = masses.edges[cell];
    const double value = start + (masses.edges[cell + 1] - start) * offset * cells_per_length;
    const double beyond = position > length ? position - length : 0;
    return {value, integrals[cell] + offset * (start + value) / 2 + beyond};
  }

  /// The quantile function at `u` and its integral from 0. It is linear up to `linear_until`.
  struct Quantile {
    double u, value, integral, slope, linear_until;

    [[nodiscard]] SF_ANYWHERE double integral_to(double later) const {
      return integral + (later - u) * (value + slope * (later - u) / 2);
    }
  };

  /// For `u` in [0, 1].
  [[nodiscard]] SF_ANYWHERE Quantile quantile(double u) const {
    const int cell = masses.cell_of(u);
    const double start = masses.edges[cell];
    const double slope = width / (masses.edges[cell + 1] - start + 1e-200);
    const double offset = clamped((u - start) * slope, 0, width);
    const double position = cell * width + offset;
    return {u, position, u * position - integrals[cell] - offset * (start + u) / 2, slope,
            masses.edges[cell + 1]};
  }

  /// For `u` in [-1, 2], with the density repeated on either side.
  [[nodiscard]] SF_ANYWHERE Quantile unrolled_quantile(double u) const {
    if (u >= 0 && u <= 1) return quantile(u);
    const double turn = u > 1 ? 1 : -1;
    const double mean = length - integrals[masses.count];
    const Quantile within = quantile(u - turn);
    return {u, within.value + turn * length,
            within.integral + turn * (mean + length * (u > 1 ? u - 1 : u)), within.slope,
            within.linear_until + turn};
  }
};

/// Particles in increasing order, of total mass 1.
struct SortedParticles {
  const double* positions = nullptr;
  const double* cumulative = nullptr;  ///< n + 1 values, or null for equal weights.
  std::size_t n = 0;
  double share = 0;  ///< 1 / n.

  [[nodiscard]] SF_ANYWHERE double mass_before(std::size_t i) const {
    return cumulative != nullptr ? cumulative[i]
                                 : static_cast<double>(static_cast<std::ptrdiff_t>(i)) * share;
  }
  /// The first index in [0, n] at which `reached`, which stays true once it is, holds.
  template <class Predicate>
  [[nodiscard]] SF_ANYWHERE std::size_t first_where(Predicate reached) const {
    std::size_t first = 0;
    for (std::size_t left = n; left > 1; left -= left / 2) {
      first += reached(first + left / 2 - 1) ? 0 : left / 2;
    }
    return first + (reached(first) ? 0 : 1);
  }
};

/// Turns each probability into its quantile, or each position into the mass below it.
struct LookUp {
  SortedParticles cloud;
  const double* queries;
  double* answers;
  bool quantiles;

  SF_ANYWHERE void operator()(std::size_t k) const {
    const double query = queries[k];
    if (quantiles) {
      const std::size_t i =
          cloud.first_where([&](std::size_t j) { return cloud.mass_before(j + 1) > query; });
      answers[k] = cloud.positions[i < cloud.n ? i : cloud.n - 1];
    } else {
      answers[k] = cloud.mass_before(
          cloud.first_where([&](std::size_t j) { return cloud.positions[j] >= query; }));
    }
  }
};

/// The integral of |cloud's F - table's F - level|, and its slope in `level`, over a block of the
/// n + 1 gaps that the particles leave.
struct AbsoluteTerms {
  SortedParticles cloud;
  LineTable table;
  double level;
  std::size_t block;

  SF_ANYWHERE Sums<2> operator()(std::size_t index) const {
    const std::size_t first = index * block;
    const std::size_t end = first + block < cloud.n + 1 ? first + block : cloud.n + 1;
    double left = boundary(first);
    LineTable::Value at_left = table.distribution(left);
    const LineTable::Value at_end = table.distribution(boundary(end));
    const bool above = cloud.mass_before(first) - level >= at_end.value;
    if (above || cloud.mass_before(end - 1) - level <= at_left.value) {
      // The integrand keeps its sign, as it does in most blocks. Summing by parts leaves a mean.
      double area = (cloud.mass_before(end - 1) - level) * (boundary(end) - left);
      double lag = 0;
      for (std::size_t i = first; i + 1 < end; ++i) {
        const double mass = cloud.cumulative != nullptr
                                ? cloud.cumulative[i + 1] - cloud.cumulative[i]
                                : cloud.share;
        lag += mass * (cloud.positions[i] - table.origin - left);
      }
      area -= lag + (at_end.integral - at_left.integral);
      const double span = boundary(end) - left;
      return above ? Sums<2>{{area, -span}} : Sums<2>{{-area, span}};
    }
    Sums<2> sums;
    for (std::size_t i = first; i < end; ++i) {
      const double right = boundary(i + 1);
      const LineTable::Value at_right = table.distribution(right);
      const double height = cloud.mass_before(i) - level;
      // The integrand is positive up to `turn`, and negative after it.
      const bool positive = height >= at_right.value;
      double turn = positive ? right : left;
      double integral = positive ? at_right.integral : at_left.integral;
      if ((height > at_left.value) & !positive) {
        turn = clamped(table.quantile(height).value, left, right);
        integral = table.distribution(turn).integral;
      }
      const double excess = 2 * turn - left - right;
      sums.at[0] += height * excess - (2 * integral - at_left.integral - at_right.integral);
      sums.at[1] -= excess;
      left = right;
      at_left = at_right;
    }
    return sums;
  }

  /// Where gap `i` starts. The outer gaps reach the table's ends.
  [[nodiscard]] SF_ANYWHERE double boundary(std::size_t i) const {
    if (i > 0 && i <= cloud.n) return cloud.positions[i - 1] - table.origin;
    const double outer = cloud.positions[i == 0 ? 0 : cloud.n - 1] - table.origin;
    if (i == 0) return outer < 0 ? outer : 0;
    return outer > table.length ? outer : table.length;
  }
};

/// The cost of sending the cloud's quantile u to the table's quantile u + shift, squared, less the
/// integral of the table's squared quantiles, over a block of particles.
struct SquareTerms {
  SortedParticles cloud;
  LineTable table;
  double shift;
  std::size_t block;

  SF_ANYWHERE Sums<1> operator()(std::size_t index) const {
    const std::size_t first = index * block;
    const std::size_t end = first + block < cloud.n ? first + block : cloud.n;
    double mass = cloud.mass_before(first);
    LineTable::Quantile piece = table.unrolled_quantile(mass + shift);
    double integral = piece.integral;
    double sum = 0;
    for (std::size_t i = first; i < end; ++i) {
      const double position = cloud.positions[i] - table.origin;
      const double next_mass = cloud.mass_before(i + 1);
      const double u = next_mass + shift;
      if (u > piece.linear_until) piece = table.unrolled_quantile(u);
      const double next_integral = piece.integral_to(u);
      sum += position * (position * (next_mass - mass) - 2 * (next_integral - integral));
      mass = next_mass;
      integral = next_integral;
    }
    return {{sum}};
  }
};

}  // namespace saddlefield::statistics
