#pragma once

#include <optional>
#include <span>
#include <vector>

namespace saddlefield::diagnostics {

/// Values at increasing times.
struct Series {
  std::vector<double> times, values;

  [[nodiscard]] std::size_t size() const { return times.size(); }
  [[nodiscard]] double duration() const { return times.back() - times.front(); }
  /// The rows from `from` to `to`, inclusive; if there are none, the last before.
  [[nodiscard]] Series between(double from, double to) const;
  /// The same, in fractions of the duration.
  [[nodiscard]] Series part(double from, double to = 1) const;

  [[nodiscard]] double mean() const;
  [[nodiscard]] double half_range() const;
  /// The slope of the least-squares line; 0 for one row.
  [[nodiscard]] double slope() const;
  /// Minus that slope for the logarithms of the values, which must be positive.
  [[nodiscard]] double decay_rate() const;
  /// The mean squared step between rows over twice the variance: near 0 for a well sampled curve,
  /// and about 1 where the rows are too far apart to follow it.
  [[nodiscard]] double roughness() const;
};

/// Regular swings that last to the end of a series.
struct Oscillation {
  std::vector<double> periods;  ///< Between upward crossings of the middle of the range.
  Series amplitudes;            ///< Half the range over each period, at its middle.
};

/// Empty unless the series holds `fewest` or more whole periods of much the same length. Crossings
/// and extremes are interpolated between the rows, to sixth order.
std::optional<Oscillation> find_oscillation(const Series& series, std::size_t fewest);

}  // namespace saddlefield::diagnostics
