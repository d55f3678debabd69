#include "analysis/diagnostics/densities.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "analysis/diagnostics/resampler.hpp"
#include "analysis/distance/convex.hpp"

namespace saddlefield::diagnostics {
namespace {

using transport::Tangent;

struct DensityPair {
  std::span<const double> edges, a, b;

  [[nodiscard]] std::size_t cells() const { return edges.size() - 1; }

  /// The integral of |a - b - level|.
  [[nodiscard]] Tangent absolute_cost(double level) const {
    Tangent cost{.at = level};
    for (std::size_t cell = 0; cell < cells(); ++cell) {
      const double width = edges[cell + 1] - edges[cell];
      const double left = a[cell] - b[cell] - level;
      const double right = a[cell + 1] - b[cell + 1] - level;
      const double size = std::abs(left) + std::abs(right);
      if (size == 0) continue;
      cost.value += width / 2 * (left * right >= 0 ? size : (left * left + right * right) / size);
      cost.slope -= width * (left + right) / size;
    }
    return cost;
  }

  /// The mean squared distance from a's quantile u to b's quantile u + shift, with b repeated on
  /// either side. Both quantiles are linear between the merged edges. An empty cell is a step of
  /// no mass, which still counts in the slope.
  [[nodiscard]] Tangent square_cost(double shift) const {
    const double period = edges.back() - edges.front();
    double turns = std::floor(shift);
    const auto first_edge_past = std::ranges::upper_bound(b, shift - turns) - b.begin();
    std::size_t j = std::min(static_cast<std::size_t>(first_edge_past), cells()) - 1;
    const auto along = [&](std::span<const double> law, std::size_t cell, double u) {
      const double mass = law[cell + 1] - law[cell];
      const double share = mass > 0 ? std::clamp((u - law[cell]) / mass, 0.0, 1.0) : 0;
      return edges[cell] + share * (edges[cell + 1] - edges[cell]);
    };
    Tangent cost{.at = shift};
    double u = 0;
    double source = edges[0];
    double target = along(b, j, shift - turns) + turns * period;
    const double end = target + period;
    for (std::size_t i = 0; i < cells();) {
      const double end_b = b[j + 1] + (turns - shift);
      const bool a_ends = a[i + 1] <= end_b;
      const double next_u = std::max(u, a_ends ? a[i + 1] : end_b);
      const double next_source = a_ends ? edges[i + 1] : along(a, i, next_u);
      const double next_target =
          (a_ends ? along(b, j, next_u + (shift - turns)) : edges[j + 1]) + turns * period;
      const double before = target - source;
      const double after = next_target - next_source;
      cost.value += (next_u - u) * (before * before + before * after + after * after) / 3;
      cost.slope += (next_target - target) * (before + after);
      u = next_u;
      source = next_source;
      target = next_target;
      if (a_ends) {
        ++i;
      } else if (++j == cells()) {
        j = 0;
        turns += 1;
      }
    }
    // What is left of b's period is empty cells, met at a's end.
    cost.slope += (end - target) * (end + target - 2 * source);
    return cost;
  }

  [[nodiscard]] transport::Wasserstein distances(bool periodic, double tolerance) const {
    const Tangent uncut = absolute_cost(0);
    if (!periodic) return {uncut.value, std::sqrt(square_cost(0).value)};
    const double scale = uncut.value / (edges.back() - edges.front());
    if (scale == 0) return {};
    const Tangent w1 = transport::minimise_convex(
        [&](double level) { return absolute_cost(level); }, 0, scale, tolerance);
    const Tangent w2 = transport::minimise_convex([&](double shift) { return square_cost(shift); },
                                                  -w1.at, scale / 4, tolerance);
    return {w1.value, std::sqrt(w2.value)};
  }
};

}  // namespace

transport::Wasserstein density_distances(std::span<const double> edges, std::span<const double> a,
                                         std::span<const double> b, bool periodic) {
  return DensityPair{edges, a, b}.distances(periodic, 1e-6);
}

transport::Wasserstein sampling_floors(const LineTable& table, std::size_t n, bool periodic) {
  constexpr std::size_t kStride = 8;
  constexpr int kDraws = 32;
  const std::size_t cells = table.masses().size() / kStride;
  const std::vector<double> edges = even_edges(0, table.view().length, cells);
  std::vector<double> exact(cells + 1);
  for (std::size_t k = 0; k <= cells; ++k) exact[k] = table.masses().edges()[k * kStride];
  std::vector<double> masses(cells + 1);
  std::adjacent_difference(exact.begin(), exact.end(), masses.begin());
  Resampler resample;
  transport::Wasserstein mean;
  for (int draw = 0; draw < kDraws; ++draw) {
    std::vector<double> drawn = resample(masses, n);
    std::partial_sum(drawn.begin(), drawn.end(), drawn.begin());
    for (double& mass : drawn) mass /= drawn.back();
    const transport::Wasserstein found = DensityPair{edges, drawn, exact}.distances(periodic, 1e-2);
    mean.w1 += found.w1 / kDraws;
    mean.w2 += found.w2 / kDraws;
  }
  return mean;
}

std::vector<double> even_edges(double low, double high, std::size_t cells) {
  std::vector<double> edges(cells + 1);
  for (std::size_t k = 0; k <= cells; ++k) {
    edges[k] = std::lerp(low, high, static_cast<double>(k) / static_cast<double>(cells));
  }
  return edges;
}

std::vector<double> distribution_at(const meanfield::LineLaw& law, std::span<const double> edges) {
  std::vector<double> below(edges.size());
  for (std::size_t k = 1; k + 1 < edges.size(); ++k) {
    below[k] = std::clamp(law.cdf(edges[k]), below[k - 1], 1.0);
  }
  below.back() = 1;
  return below;
}

}  // namespace saddlefield::diagnostics
