#include "analysis/diagnostics/series.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saddlefield::diagnostics {
namespace {

constexpr std::size_t kStencil = 6;

/// The polynomial through the rows around the gap that follows row `gap`. A last gap far shorter
/// than the others would magnify noise, so the last row stays out of the other gaps' stencils.
double interpolated(const Series& series, std::size_t gap, double time) {
  const std::size_t usable = series.size() - (gap + 2 < series.size() ? 1 : 0);
  const std::size_t width = gap + 2 < series.size() ? std::min(kStencil, usable) : 2;
  const std::size_t first = std::min(gap - std::min(gap, width / 2 - 1), usable - width);
  double sum = 0;
  for (std::size_t i = first; i < first + width; ++i) {
    double term = series.values[i];
    for (std::size_t j = first; j < first + width; ++j) {
      if (j != i) term *= (time - series.times[j]) / (series.times[i] - series.times[j]);
    }
    sum += term;
  }
  return sum;
}

double crossing_in(const Series& series, std::size_t gap, double level) {
  double low = series.times[gap];
  double high = series.times[gap + 1];
  for (int halvings = 0; halvings < 30; ++halvings) {
    const double middle = (low + high) / 2;
    (interpolated(series, gap, middle) < level ? low : high) = middle;
  }
  return (low + high) / 2;
}

/// The highest value of `sign` times the series over the rows (first, last], and beside them.
double extreme_in(const Series& series, std::size_t first, std::size_t last, double sign) {
  std::size_t top = last;
  for (std::size_t i = first + 1; i < last; ++i) {
    if (sign * series.values[i] > sign * series.values[top]) top = i;
  }
  constexpr int kLooks = 64;
  double best = sign * series.values[top];
  for (const std::size_t gap : {top - 1, top}) {
    for (int look = 1; look < kLooks && gap + 1 < series.size(); ++look) {
      const double time = std::lerp(series.times[gap], series.times[gap + 1], 1.0 * look / kLooks);
      best = std::max(best, sign * interpolated(series, gap, time));
    }
  }
  return best;
}

/// The gaps in which the series rises through `level`, on its way from `margin` below to `margin`
/// above. The margin keeps noise from counting as a swing.
std::vector<std::size_t> rising_gaps(const Series& series, double level, double margin) {
  std::vector<std::size_t> gaps;
  bool was_low = false;
  std::size_t last_below = 0;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const double height = series.values[i] - level;
    if (height < 0) last_below = i;
    if (height < -margin) was_low = true;
    if (height > margin && was_low) {
      gaps.push_back(last_below);
      was_low = false;
    }
  }
  return gaps;
}

}  // namespace

Series Series::between(double from, double to) const {
  const auto end = std::max<std::ptrdiff_t>(1, std::ranges::upper_bound(times, to) - times.begin());
  const auto begin = std::min(std::ranges::lower_bound(times, from) - times.begin(), end - 1);
  return {{times.begin() + begin, times.begin() + end},
          {values.begin() + begin, values.begin() + end}};
}

Series Series::part(double from, double to) const {
  return between(std::lerp(times.front(), times.back(), from),
                 std::lerp(times.front(), times.back(), to));
}

double Series::mean() const {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(size());
}

double Series::half_range() const {
  const auto [least, most] = std::ranges::minmax(values);
  return (most - least) / 2;
}

double Series::slope() const {
  const double centre = Series{times, times}.mean();
  const double level = mean();
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    products += (times[i] - centre) * (values[i] - level);
    squares += (times[i] - centre) * (times[i] - centre);
  }
  return squares > 0 ? products / squares : 0;
}

double Series::decay_rate() const {
  Series logs = *this;
  for (double& value : logs.values) value = std::log(value);
  return -logs.slope();
}

double Series::roughness() const {
  const double level = mean();
  double steps = 0;
  double squares = 0;
  for (std::size_t i = 1; i < size(); ++i) {
    steps += (values[i] - values[i - 1]) * (values[i] - values[i - 1]);
    squares += 2 * (values[i] - level) * (values[i] - level);
  }
  return squares > 0 ? steps / squares : 0;
}

std::optional<Oscillation> find_oscillation(const Series& series, std::size_t fewest) {
  const double level = std::ranges::min(series.values) + series.half_range();
  const std::vector<std::size_t> gaps = rising_gaps(series, level, series.half_range() / 4);
  if (gaps.size() <= fewest) return std::nullopt;

  Oscillation found;
  const double first = crossing_in(series, gaps[0], level);
  double start = first;
  for (std::size_t k = 1; k < gaps.size(); ++k) {
    const double end = crossing_in(series, gaps[k], level);
    found.periods.push_back(end - start);
    found.amplitudes.times.push_back((start + end) / 2);
    found.amplitudes.values.push_back((extreme_in(series, gaps[k - 1], gaps[k], 1) +
                                       extreme_in(series, gaps[k - 1], gaps[k], -1)) /
                                      2);
    start = end;
  }
  const double period = (start - first) / static_cast<double>(found.periods.size());
  const auto is_usual = [&](double length) { return std::abs(length - period) < 0.25 * period; };
  const bool lasts = series.times.back() - start < 1.5 * period;
  if (!lasts || !std::ranges::all_of(found.periods, is_usual)) return std::nullopt;
  return found;
}

}  // namespace saddlefield::diagnostics
