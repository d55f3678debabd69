#include "analysis/meanfield/payoff_operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/meanfield/cross_approximation.hpp"
#include "analysis/meanfield/linear_algebra.hpp"
#include "analysis/meanfield/rough_blocks.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::meanfield {
namespace {

/// Tables are evaluated in blocks of about this many entries.
constexpr std::size_t kBlockEntries = 1U << 16;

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

}  // namespace

struct PayoffOperator::Parts {
  Pair<Grid> grids;
  /// K(x, y0), and K(x0, y) - K(x0, y0). The rest is the coupling.
  Pair<Vector> own;
  CompressedMatrix coupling;
  double range = 0;
  double rounding = 0;
};

PayoffOperator::PayoffOperator(const formula::Game& game, Pair<Grid> grids, double tolerance,
                               std::size_t max_numbers) {
  const Pair<Indices> all{first_indices(grids.x.size()), first_indices(grids.y.size())};
  const Eigen::Index x0 = middle_node(grids.x);
  Pair<Vector> own{payoff_block(game, grids, all.x, {middle_node(grids.y)}),
                   payoff_block(game, grids, {x0}, all.y).transpose()};
  const double size = std::max(own.x.cwiseAbs().maxCoeff(), own.y.cwiseAbs().maxCoeff());
  own.y.array() -= own.x[x0];
  const auto entries = [&](const Indices& rows, const Indices& columns) {
    Matrix block = payoff_block(game, grids, rows, columns);
    const Vector of_rows = own.x(rows);
    for (Eigen::Index j = 0; j < block.cols(); ++j) {
      block.col(j) = (block.col(j) - of_rows).array() - own.y[columns[j]];
    }
    return block;
  };
  CompressedMatrix coupling =
      compress(entries, grids.x.size(), grids.y.size(),
               {.tolerance = tolerance, .size = size, .max_numbers = max_numbers});
  if (coupling.table.size() > 0 && grids.x.axes().size() + grids.y.axes().size() == 2) {
    project_rough_blocks(game, grids, tolerance, coupling.table);
  }
  const double range =
      own.x.maxCoeff() - own.x.minCoeff() + own.y.maxCoeff() - own.y.minCoeff() + coupling.largest;
  const double rounding = std::numeric_limits<double>::epsilon() * (size + coupling.largest);
  parts_ = std::make_shared<const Parts>(
      Parts{std::move(grids), std::move(own), std::move(coupling), range, rounding});
}

const Pair<Grid>& PayoffOperator::grids() const { return parts_->grids; }
double PayoffOperator::range() const { return parts_->range; }
double PayoffOperator::rounding() const { return parts_->rounding; }
double PayoffOperator::shortfall() const { return parts_->coupling.shortfall; }
bool PayoffOperator::is_factored() const { return parts_->coupling.table.size() == 0; }
std::size_t PayoffOperator::rank() const { return parts_->coupling.left.cols(); }

std::size_t PayoffOperator::stored_numbers() const {
  const CompressedMatrix& coupling = parts_->coupling;
  return coupling.table.size() + coupling.left.size() + coupling.right.size();
}

std::span<const double> PayoffOperator::factor(Side side) const {
  const Matrix& matrix = side == Side::kX ? parts_->coupling.left : parts_->coupling.right;
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

Values PayoffOperator::potential(Side side, std::span<const double> opponent_masses) const {
  Values result(grid(side).size());
  potential(side, opponent_masses, result);
  return result;
}

void PayoffOperator::potential(Side side, std::span<const double> opponent_masses,
                               std::span<double> result) const {
  const CompressedMatrix& coupling = parts_->coupling;
  const auto masses = as_vector(opponent_masses);
  auto sum = as_mutable_vector(result);
  sum = (masses.sum() * parts_->own[side]).array() + parts_->own[opponent(side)].dot(masses);
  if (is_factored()) {
    const Matrix& own = side == Side::kX ? coupling.left : coupling.right;
    const Matrix& other = side == Side::kX ? coupling.right : coupling.left;
    sum.noalias() += own * (other.transpose() * masses);
  } else if (side == Side::kX) {
    sum.noalias() += coupling.table * masses;
  } else {
    sum.noalias() += coupling.table.transpose() * masses;
  }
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
