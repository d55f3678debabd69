#include "analysis/meanfield/stability.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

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

struct Level {
  double step;  ///< The square of the cell size, in any unit.
  Eigenvalues values;
};

/// The polynomial through the last `count` levels, at `step`.
Eigenvalues extrapolated(const std::vector<Level>& levels, std::size_t count, double step) {
  const auto last = std::span(levels).last(std::min(count, levels.size()));
  Eigenvalues result(levels.back().values.size());
  for (const Level& level : last) {
    double weight = 1;
    for (const Level& other : last) {
      if (&other != &level) weight *= (step - other.step) / (level.step - other.step);
    }
    for (std::size_t k = 0; k < result.size(); ++k) result[k] += weight * level.values[k];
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
  double at_edge = 0;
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
    spectrum.eigenvalues = extrapolated(levels, order, 0);
    const auto leading =
        std::ranges::max_element(spectrum.eigenvalues, {}, [](auto value) { return value.real(); });
    const std::size_t index = leading - spectrum.eigenvalues.begin();
    const auto lower = extrapolated(levels, order - 1, 0)[index];
    // A tail heavier than a Gaussian's has a continuum of modes, which a window cuts into steps.
    at_edge = std::abs(*leading) * std::min(1.0, 20 * previous->edge_share(index));
    spectrum.error = std::max({std::abs(*leading - lower), previous->last_change(), kSmallestRate});
    if (levels.size() > 2 && spectrum.error <= tolerance * std::abs(*leading) + kSmallestRate)
      break;
  }
  spectrum.error += at_edge;
  // The linearised flow is always stable; extrapolated rounding must not say otherwise.
  for (auto& value : spectrum.eigenvalues) {
    value = {std::min(value.real(), 0.0), std::abs(value.imag())};
  }
  std::ranges::stable_sort(spectrum.eigenvalues, std::greater<>(),
                           [](auto value) { return value.real(); });
  spectrum.eigenvalues.resize(std::min(count, spectrum.eigenvalues.size()));
  return spectrum;
}

}  // namespace saddlefield::meanfield
