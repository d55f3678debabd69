#include "analysis/meanfield/payoff_operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/meanfield/rough_blocks.hpp"
#include "analysis/meanfield/skeleton.hpp"
#include "numerics/cross_approximation.hpp"
#include "numerics/linear_algebra.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {
namespace {

/// Tables are evaluated in blocks of about this many entries.
constexpr std::size_t kBlockEntries = 1U << 16;
constexpr Eigen::Index kFibresPerDraw = 320;
/// The errors of four axes add up, and interpolation magnifies them.
constexpr double kShareOfAxis = 0.02;
constexpr Eigen::Index kMaxFeatureTable = 1U << 21;

std::vector<double> chosen_points(const Grid& grid, std::span<const Eigen::Index> nodes) {
  const std::size_t dim = grid.domain().dim;
  std::vector<double> points;
  points.reserve(nodes.size() * dim);
  for (const Eigen::Index node : nodes) {
    const double* point = &grid.points()[node * dim];
    points.insert(points.end(), point, point + dim);
  }
  return points;
}

/// K on the chosen nodes, with a row for each of x's.
Matrix payoff_block(const formula::Game& game, const Pair<Grid>& grids, const Indices& rows,
                    const Indices& columns) {
  const std::vector<double> xs = chosen_points(grids.x, rows);
  const std::vector<double> ys = chosen_points(grids.y, columns);
  const std::size_t dim = grids.x.domain().dim;
  const std::size_t band = std::max<std::size_t>(16, kBlockEntries / columns.size());
  Matrix block(rows.size(), columns.size());
#pragma omp parallel for schedule(dynamic) if (rows.size() > 8 * band)
  for (std::size_t first = 0; first < rows.size(); first += band) {
    const std::size_t count = std::min(band, rows.size() - first);
    block.middleRows(static_cast<Eigen::Index>(first), static_cast<Eigen::Index>(count)) =
        from_rows(game.table(std::span(xs).subspan(first * dim, count * dim), ys), count,
                  columns.size());
  }
  if (block.allFinite()) return block;
  const auto entry =
      static_cast<std::size_t>(std::find_if(block.data(), block.data() + block.size(),
                                            [](double value) { return !std::isfinite(value); }) -
                               block.data());
  const std::size_t y_dim = grids.y.domain().dim;
  throw NumericalError(fmt::format(
      "The payoff is not finite at x = ({:.6g}), y = ({:.6g}). Choose a domain that leaves that "
      "point out, such as a box.",
      fmt::join(std::span(xs).subspan(entry % rows.size() * dim, dim), ", "),
      fmt::join(std::span(ys).subspan(entry / rows.size() * y_dim, y_dim), ", ")));
}

Eigen::Index middle_node(const Grid& grid) {
  const std::vector<std::size_t> shape = grid.shape();
  const std::size_t node =
      shape.size() == 1 ? shape[0] / 2 : shape[0] / 2 * shape[1] + shape[1] / 2;
  return static_cast<Eigen::Index>(node);
}

Indices nodes_along(const Grid& grid, std::size_t axis, std::size_t line) {
  const Lines lines = grid.lines(axis);
  Indices nodes(grid.axes()[axis].size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = static_cast<Eigen::Index>(lines.index(line, i));
  }
  return nodes;
}

std::optional<Skeleton> skeleton_of(const Entries& coupling, const Pair<Grid>& grids, Side side,
                                    CompressionGoal goal) {
  const Grid& grid = grids[side];
  if (grid.axes().size() == 1) return std::nullopt;
  const auto fibres = [&](std::size_t axis, std::mt19937_64& random) {
    Matrix block(grid.axes()[axis].size(), kFibresPerDraw);
    for (Eigen::Index k = 0; k < kFibresPerDraw; ++k) {
      const Indices line = nodes_along(grid, axis, random() % grid.lines(axis).count);
      const Indices other{static_cast<Eigen::Index>(random() % grids[opponent(side)].size())};
      const Matrix fibre = side == Side::kX ? coupling(line, other) : coupling(other, line);
      std::copy_n(fibre.data(), fibre.size(), block.col(k).data());
    }
    return block;
  };
  goal.tolerance *= kShareOfAxis;
  return Skeleton::find(grid, fibres, goal);
}

}  // namespace

struct PayoffOperator::Parts {
  Pair<Grid> grids;
  /// K(x, y0), and K(x0, y) - K(x0, y0). The rest is the coupling.
  Pair<Vector> own;
  /// The coupling is between the skeletons' nodes, or all nodes of a side that has none.
  Pair<std::optional<Skeleton>> skeletons;
  CompressedMatrix coupling;
  double range = 0;
  double rounding = 0;

  [[nodiscard]] const Matrix& features(Side side) const {
    return side == Side::kX ? coupling.left : coupling.right;
  }
  [[nodiscard]] Vector gather(Side side, std::span<const double> masses) const {
    return skeletons[side] ? skeletons[side]->gather(masses) : Vector(as_vector(masses));
  }
  [[nodiscard]] Vector spread(Side side, Vector values) const {
    return skeletons[side] ? skeletons[side]->spread(values) : std::move(values);
  }

  void tabulate(const formula::Game& game, double tolerance, std::size_t max_numbers) {
    const Pair<Indices> all{first_indices(grids.x.size()), first_indices(grids.y.size())};
    const Eigen::Index x0 = middle_node(grids.x);
    own = {payoff_block(game, grids, all.x, {middle_node(grids.y)}),
           payoff_block(game, grids, {x0}, all.y).transpose()};
    const double size = std::max(own.x.cwiseAbs().maxCoeff(), own.y.cwiseAbs().maxCoeff());
    own.y.array() -= own.x[x0];
    const Entries entries = [&](const Indices& rows, const Indices& columns) {
      Matrix block = payoff_block(game, grids, rows, columns);
      const Vector of_rows = own.x(rows);
      for (Eigen::Index j = 0; j < block.cols(); ++j) {
        block.col(j) = (block.col(j) - of_rows).array() - own.y[columns[j]];
      }
      return block;
    };
    const CompressionGoal goal{.tolerance = tolerance, .size = size, .max_numbers = max_numbers};
    Pair<Indices> kept;
    for (const Side side : kSides) {
      skeletons[side] = skeleton_of(entries, grids, side, goal);
      kept[side] = skeletons[side] ? skeletons[side]->nodes() : all[side];
    }
    coupling = compress(
        [&](const Indices& rows, const Indices& columns) {
          return entries(picked(kept.x, rows), picked(kept.y, columns));
        },
        kept.x.size(), kept.y.size(), goal);
    const Matrix& table = coupling.table;
    if (table.size() > 0 && grids.x.axes().size() + grids.y.axes().size() == 2) {
      project_rough_blocks(game, grids, tolerance, coupling.table);
    } else if (table.size() > 0 && table.size() <= kMaxFeatureTable && skeletons.y) {
      coupling.left = table;
      coupling.right = Matrix::Identity(table.cols(), table.cols());
    }
    range = own.x.maxCoeff() - own.x.minCoeff() + own.y.maxCoeff() - own.y.minCoeff() +
            coupling.largest;
    rounding = std::numeric_limits<double>::epsilon() * (size + coupling.largest);
  }
};

PayoffOperator::PayoffOperator(const formula::Game& game, Pair<Grid> grids, double tolerance,
                               std::size_t max_numbers) {
  auto parts = std::make_shared<Parts>(Parts{.grids = std::move(grids)});
  parts->tabulate(game, tolerance, max_numbers);
  parts_ = std::move(parts);
}

const Pair<Grid>& PayoffOperator::grids() const { return parts_->grids; }
double PayoffOperator::range() const { return parts_->range; }
double PayoffOperator::rounding() const { return parts_->rounding; }
double PayoffOperator::shortfall() const { return parts_->coupling.shortfall; }

std::optional<std::size_t> PayoffOperator::rank() const {
  const CompressedMatrix& coupling = parts_->coupling;
  if (coupling.table.size() > 0 && coupling.left.size() == 0) return std::nullopt;
  return coupling.left.cols();
}

bool PayoffOperator::is_rough() const {
  if (!rank()) return true;
  return std::ranges::any_of(kSides, [&](Side side) {
    const std::optional<Skeleton>& skeleton = parts_->skeletons[side];
    return skeleton ? skeleton->fills_an_axis() : grid(side).axes().size() == 2;
  });
}

std::size_t PayoffOperator::cost() const {
  const CompressedMatrix& coupling = parts_->coupling;
  std::size_t total = coupling.table.size() > 0 ? coupling.table.size()
                                                : coupling.left.size() + coupling.right.size();
  for (const Side side : kSides) {
    total += parts_->skeletons[side] ? parts_->skeletons[side]->cost() : 0;
  }
  return total;
}

std::size_t PayoffOperator::numbers_for(Pair<std::size_t> nodes) const {
  for (const Side side : kSides) {
    if (parts_->skeletons[side]) nodes[side] = parts_->skeletons[side]->nodes().size();
  }
  const std::size_t table = nodes.x * nodes.y;
  return std::min(table, rank().value_or(table) * (nodes.x + nodes.y));
}

Values PayoffOperator::feature_sums(Side side, std::span<const double> masses) const {
  return to_values(parts_->features(side).transpose() * parts_->gather(side, masses));
}

Values PayoffOperator::combine_features(Side side, std::span<const double> coefficients) const {
  return to_values(parts_->spread(side, parts_->features(side) * as_vector(coefficients)));
}

Values PayoffOperator::feature_covariance(Side side, std::span<const double> masses) const {
  const Matrix& features = parts_->features(side);
  const Vector means = as_vector(feature_sums(side, masses));
  Matrix covariance;
  if (const std::optional<Skeleton>& skeleton = parts_->skeletons[side]) {
    covariance = transpose_times(features, times(skeleton->gram(masses), features));
    for (Eigen::Index k = 0; k < means.size(); ++k) covariance.col(k) -= means[k] * means;
  } else {
    Indices heavy;
    for (Eigen::Index i = 0; i < features.rows(); ++i) {
      if (masses[i] > 1e-20) heavy.push_back(i);
    }
    const Vector roots = as_vector(masses)(heavy).cwiseSqrt();
    Matrix weighted = features(heavy, Eigen::all);
    for (Eigen::Index k = 0; k < means.size(); ++k) {
      weighted.col(k) = (weighted.col(k).array() - means[k]) * roots.array();
    }
    covariance = transpose_times(weighted, weighted);
  }
  return {covariance.data(), covariance.data() + covariance.size()};
}

Values PayoffOperator::potential(Side side, std::span<const double> opponent_masses) const {
  Values result(grid(side).size());
  potential(side, opponent_masses, result);
  return result;
}

void PayoffOperator::potential(Side side, std::span<const double> opponent_masses,
                               std::span<double> result) const {
  const Parts& p = *parts_;
  const Side other = opponent(side);
  const Vector few = p.gather(other, opponent_masses);
  Vector coupled;
  if (p.coupling.table.size() == 0) {
    coupled.noalias() = p.features(side) * (p.features(other).transpose() * few);
  } else if (side == Side::kX) {
    coupled.noalias() = p.coupling.table * few;
  } else {
    coupled.noalias() = p.coupling.table.transpose() * few;
  }
  const auto masses = as_vector(opponent_masses);
  as_mutable_vector(result) =
      (p.spread(side, std::move(coupled)) + masses.sum() * p.own[side]).array() +
      p.own[other].dot(masses);
}

std::vector<double> payoff_slice(const formula::Game& game, Side side,
                                 std::span<const double> point, std::span<const double> others) {
  return side == Side::kX ? game.table(point, others) : game.table(others, point);
}

Values cloud_potential(const formula::Game& game, const PayoffOperator& payoff, Side side,
                       const Cloud& opponents) {
  Cloud outside;
  Values result = payoff.potential(side, payoff.grid(opponent(side)).deposit(opponents, outside));
  if (outside.size() == 0) return result;
  // The strays get a window of their own once they outnumber its nodes.
  std::vector<Axis> axes;
  for (std::size_t a = 0; a < outside.dim; ++a) {
    double low = outside.coordinates[a];
    double high = low;
    for (std::size_t i = 0; i < outside.size(); ++i) {
      low = std::min(low, outside.coordinates[i * outside.dim + a]);
      high = std::max(high, outside.coordinates[i * outside.dim + a]);
    }
    axes.push_back(open_axis(low, high, outside.dim == 1 ? 32 : 3));
  }
  if (outside.size() > node_count(axes)) {
    const Grid window = payoff.grid(opponent(side)).with_axes(std::move(axes));
    Cloud none;
    outside = {outside.dim, window.points(), window.deposit(outside, none)};
  }
  const Values rest = game.potential(side, payoff.grid(side).points(), outside);
  std::ranges::transform(result, rest, result.begin(), std::plus<>());
  return result;
}

}  // namespace saddlefield::meanfield
