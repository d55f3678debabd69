#include "analysis/meanfield/first_grids.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/meanfield/refinement.hpp"
#include "analysis/meanfield/solver.hpp"

namespace saddlefield::meanfield {
namespace {

/// The rise of beta K that a first window may hold. Rounding then stays below 1e-9.
constexpr double kLargestRise = 1e6;
constexpr int kDescents = 60;

Grid gaussian_window(const Grid& first, const Gaussian& law) {
  std::vector<Axis> axes;
  for (std::size_t a = 0; a < law.mean.size(); ++a) {
    const double radius = 9 * std::sqrt(law.covariance[a * law.mean.size() + a]);
    axes.push_back(open_axis(law.mean[a] - radius, law.mean[a] + radius, 4));
  }
  return first.with_axes(std::move(axes));
}

/// Beta times a player's cost against one point of the opponent. Overflow counts as infinite.
class Slice {
 public:
  Slice(const formula::Game& game, double beta, Side side, std::vector<double> opponent_point)
      : game_(game), beta_(beta), side_(side), opponent_(std::move(opponent_point)) {}

  [[nodiscard]] Values costs(std::span<const double> points) const {
    Values values = payoff_slice(game_, opponent(side_), opponent_, points);
    for (double& value : values) {
      value = std::isnan(value) ? HUGE_VAL : value * cost_sign(side_) * beta_;
    }
    return values;
  }

  /// The same at `centre`, moved along an axis by each of `offsets`.
  [[nodiscard]] Values costs(std::vector<double> centre, std::size_t axis,
                             const Values& offsets) const {
    std::vector<double> points;
    const double middle = centre[axis];
    for (const double offset : offsets) {
      centre[axis] = middle + offset;
      points.insert(points.end(), centre.begin(), centre.end());
    }
    return costs(points);
  }

 private:
  const formula::Game& game_;
  double beta_;
  Side side_;
  std::vector<double> opponent_;
};

/// Distances from 1e-6 to 1e6 in one direction.
Values ladder(double sign) {
  Values offsets;
  for (int k = -80; k <= 80; ++k) offsets.push_back(sign * std::exp2(k / 4.0));
  return offsets;
}

/// The bottom of the slice, by descent along the axes. Empty if it has none.
std::optional<std::vector<double>> lowest_point(const Slice& slice, std::size_t dim) {
  std::vector<double> centre(dim);
  Values offsets{0};
  for (const double sign : {-1, 1}) std::ranges::copy(ladder(sign), std::back_inserter(offsets));
  for (int descent = 0; descent < kDescents; ++descent) {
    const std::size_t axis = descent % dim;
    const Values costs = slice.costs(centre, axis, offsets);
    const auto best = std::ranges::min_element(costs);
    const double offset = offsets[best - costs.begin()];
    if (!std::isfinite(*best) || std::abs(offset) == offsets.back()) return std::nullopt;
    centre[axis] += offset;
  }
  return centre;
}

/// `first`, unless the slice rises too far in it: then a window about the slice's bottom.
Grid tame_window(const Grid& first, const Slice& slice) {
  const Values seen = slice.costs(first.points());
  if (std::ranges::max(seen) - std::ranges::min(seen) <= 1e3 * kLargestRise) return first;
  const auto centre = lowest_point(slice, first.axes().size());
  if (!centre) return first;
  std::vector<Axis> axes;
  for (std::size_t a = 0; a < centre->size(); ++a) {
    const double ceiling = slice.costs(*centre)[0] + kLargestRise;
    const auto end = [&](double sign) {
      const Values offsets = ladder(sign);
      const Values costs = slice.costs(*centre, a, offsets);
      std::size_t k = 0;
      while (costs[k + 1] < ceiling && std::abs(offsets[k]) < first.axes()[a].high()) ++k;
      return (*centre)[a] + offsets[k];
    };
    axes.push_back(open_axis(end(-1), end(1), first.axes()[a].panels()));
  }
  return first.with_axes(std::move(axes));
}

std::vector<double> middle_point(const Grid& grid) {
  std::array<double, 2> positions{};
  for (std::size_t a = 0; a < grid.axes().size(); ++a) {
    positions[a] = std::lerp(grid.axes()[a].low(), grid.axes()[a].high(), 0.51);
  }
  std::vector<double> point;
  append_point(grid.domain(), positions, point);
  return point;
}

}  // namespace

Grid first_grid(const Domain& domain) {
  const Grid grid = Grid::uniform(domain, 4);
  return grid.axes().size() == 1 ? Grid::uniform(domain, 8) : grid;
}

Pair<Grid> starting_grids(const formula::Game& game, double beta) {
  const Pair<Grid> first{first_grid(game.domain(Side::kX)), first_grid(game.domain(Side::kY))};
  if (const auto gaussians = gaussian_equilibrium(game, beta)) {
    return {gaussian_window(first.x, gaussians->x), gaussian_window(first.y, gaussians->y)};
  }
  Pair<Grid> grids = first;
  // x twice: at first, a huge term of y may round its own away.
  for (const Side side : {Side::kX, Side::kY, Side::kX}) {
    if (!first[side].is_window()) continue;
    grids[side] =
        tame_window(first[side], Slice(game, beta, side, middle_point(grids[opponent(side)])));
  }
  return grids;
}

Pair<Grid> reveal_payoff(const formula::Game& game, Pair<Grid> grids, double beta,
                         double tolerance) {
  const Pair<Grid> first = grids;
  for (const Side side : kSides) {
    const Grid& other = first[opponent(side)];
    const std::size_t dim = other.domain().dim;
    const auto slices = [&](std::span<const double> points) {
      Values sum(points.size() / first[side].domain().dim);
      // Unequal weights keep the slices of a symmetric payoff from cancelling.
      for (const auto& [place, weight] : {std::pair{0.27, 0.7}, std::pair{0.69, 0.3}}) {
        const auto node = static_cast<std::size_t>(place * static_cast<double>(other.size()));
        const Values slice = payoff_slice(
            game, opponent(side), std::span(other.points()).subspan(node * dim, dim), points);
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += beta * weight * slice[i];
      }
      return sum;
    };
    grids[side] = reveal_peaks(grids[side], slices, std::min(1e-6, 100 * tolerance));
  }
  return grids;
}

}  // namespace saddlefield::meanfield
