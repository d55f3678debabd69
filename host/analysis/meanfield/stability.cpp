#include "analysis/meanfield/stability.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "analysis/meanfield/mode_search.hpp"

namespace saddlefield::meanfield {
namespace {

/// Cells a panel, level by level, for a player with two axes. One with a single axis has 4 times
/// as many.
constexpr std::array<std::size_t, 11> kCellCounts{3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96};
constexpr std::size_t kMaxCells = 120'000;
constexpr std::size_t kExtrapolatedLevels = 4;
constexpr double kSmallestRate = 1e-13;

std::size_t cells_per_panel(const std::vector<Axis>& axes, std::size_t cells) {
  return axes.size() == 1 ? 4 * cells : cells;
}

std::size_t cell_count(const std::vector<Axis>& axes, std::size_t cells) {
  std::size_t total = 1;
  for (const Axis& axis : axes) total *= axis.panels() * cells_per_panel(axes, cells);
  return total;
}

double real_part(std::complex<double> value) { return value.real(); }

struct Level {
  double step;  ///< The square of the cell size, in any unit.
  Eigenvalues values;
};

/// The polynomial through the last `count` levels, at `step`: of the real parts, and of the squares
/// of the imaginary parts.
Eigenvalues extrapolated(const std::vector<Level>& levels, std::size_t count, double step) {
  const auto last = std::span(levels).last(std::min(count, levels.size()));
  Eigenvalues result(levels.back().values.size());
  for (const Level& level : last) {
    double weight = 1;
    for (const Level& other : last) {
      if (&other != &level) weight *= (step - other.step) / (level.step - other.step);
    }
    for (std::size_t k = 0; k < result.size(); ++k) {
      const std::complex<double> value = level.values[k];
      result[k] += weight * std::complex(value.real(), value.imag() * value.imag());
    }
  }
  for (auto& value : result) value.imag(std::sqrt(std::max(0.0, value.imag())));
  return result;
}

/// The first `count` by falling real part, each pair once. `lower` is a cruder estimate of each.
Eigenvalues listed(const Eigenvalues& values, const Eigenvalues& lower, double noise,
                   std::size_t count) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](std::size_t k) { return values[k].real(); });
  Eigenvalues result;
  Eigenvalues unpaired;
  for (const std::size_t k : order) {
    // The linearised flow is always stable; extrapolated rounding must not say otherwise.
    std::complex<double> value(std::min(values[k].real(), 0.0), values[k].imag());
    const double error = smooth_distance(values[k], lower[k]) + noise + kSmallestRate;
    if (result.size() == count ||
        (!result.empty() && error > 0.01 * std::abs(value) + 2 * (noise + kSmallestRate)))
      break;
    if (smooth_distance(value, value.real()) < error) value.imag(0);
    const auto twin = std::ranges::find_if(
        unpaired, [&](auto other) { return smooth_distance(value, other) <= 4 * error; });
    if (value.imag() > 0 && twin != unpaired.end()) {
      unpaired.erase(twin);
      continue;
    }
    result.push_back(value);
    if (value.imag() > 0) unpaired.push_back(value);
  }
  return result;
}

}  // namespace

Spectrum linear_stability(const GridEquilibrium& equilibrium, double eta, std::size_t count,
                          double tolerance, const std::function<bool()>& cancelled) {
  std::vector<Level> levels;
  std::unique_ptr<ModeSearch> previous;
  Spectrum spectrum;
  const Pair<std::vector<Axis>> axes{generator_axes(equilibrium.laws.x),
                                     generator_axes(equilibrium.laws.y)};
  double least_change = 0;
  for (const std::size_t cells : kCellCounts) {
    if (levels.size() >= 2 &&
        std::max(cell_count(axes.x, cells), cell_count(axes.y, cells)) > kMaxCells)
      break;
    const auto generator = [&](Side side) {
      return Generator(equilibrium.laws[side], equilibrium.beta, axes[side],
                       cells_per_panel(axes[side], cells));
    };
    const double step = 1 / static_cast<double>(cells * cells);
    auto search = std::make_unique<ModeSearch>(
        equilibrium, eta, Pair<Generator>{generator(Side::kX), generator(Side::kY)}, cancelled);
    // Two spare modes, since the order can change as the cells shrink.
    levels.push_back(
        {step, previous ? search->follow(*previous, extrapolated(levels, 2, step), tolerance / 10)
                        : search->slowest(count + 2, tolerance / 10)});
    previous = std::move(search);
    if (levels.size() == 1) continue;
    const std::size_t order = std::min(kExtrapolatedLevels, levels.size());
    const Eigenvalues values = extrapolated(levels, order, 0);
    const Eigenvalues lower = extrapolated(levels, order - 1, 0);
    const std::size_t first = std::ranges::max_element(values, {}, real_part) - values.begin();
    const double size = std::abs(values[first]);
    const double change =
        std::max(smooth_distance(values[first], lower[first]), previous->last_change());
    const bool stalled = levels.size() > kExtrapolatedLevels + 1 && change > least_change / 2;
    if (change <= least_change || levels.size() <= kExtrapolatedLevels) {
      least_change = change;
      // A tail heavier than a Gaussian's has a continuum of modes, which a window cuts into steps.
      const double at_edge = size * std::min(1.0, 20 * previous->edge_share(first));
      spectrum = {
          listed(values, lower, previous->last_change(), count),
          std::max({change, std::abs(values[first] - lower[first]), at_edge, kSmallestRate})};
    }
    if (stalled || (levels.size() > 2 && change <= tolerance * size + kSmallestRate)) break;
  }
  return spectrum;
}

}  // namespace saddlefield::meanfield
