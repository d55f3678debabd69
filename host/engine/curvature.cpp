#include "engine/curvature.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "formula/graph.hpp"

namespace saddlefield::engine {
namespace {

using Vector = Eigen::RowVectorXd;
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// How the gradients at one point, against each opponent, change as the point moves.
class Differences {
 public:
  Differences(const formula::Game& game, Side side, Vector point, const Cloud& opponents)
      : game_(game),
        side_(side),
        point_(std::move(point)),
        opponents_(opponents),
        step_(1e-6 + 1e-9 * point_.cwiseAbs().maxCoeff()) {}

  /// Both points lie beyond the given one, so that a kink exactly there is not crossed.
  [[nodiscard]] Rows along(const Vector& direction, Side gradient) const {
    return (at(point_ + 2 * step_ * direction, gradient) -
            at(point_ + step_ * direction, gradient)) /
           step_;
  }

  [[nodiscard]] Vector unit_tangent(Vector direction) const {
    make_tangent(game_.domain(side_), {point_.data(), dim()}, {direction.data(), dim()});
    return direction.normalized();
  }

 private:
  [[nodiscard]] std::size_t dim() const { return point_.size(); }

  [[nodiscard]] Rows at(Vector moved, Side gradient) const {
    if (game_.domain(side_).kind == Domain::Kind::kSphere) moved.normalize();
    const auto count = static_cast<Eigen::Index>(opponents_.size());
    const Rows repeated = moved.replicate(count, 1);
    const std::span<const double> own(repeated.data(), repeated.size());
    const std::span<const double> others(opponents_.coordinates);
    std::vector<double> values = side_ == Side::kX ? game_.gradients(gradient, own, others)
                                                   : game_.gradients(gradient, others, own);
    make_tangent(game_.domain(gradient), gradient == side_ ? own : others, values);
    return Eigen::Map<Rows>(values.data(), count, std::ssize(values) / count);
  }

  const formula::Game& game_;
  Side side_;
  Vector point_;
  const Cloud& opponents_;
  double step_;
};

}  // namespace

void make_tangent(const Domain& domain, std::span<const double> points, std::span<double> vectors) {
  const auto dim = static_cast<Eigen::Index>(domain.dim);
  for (std::size_t at = 0; domain.kind == Domain::Kind::kSphere && at < points.size(); at += dim) {
    const Eigen::Map<const Vector> point(&points[at], dim);
    Eigen::Map<Vector> vector(&vectors[at], dim);
    vector -= vector.dot(point) * point;
  }
}

Cloud thinned(const Cloud& cloud, std::size_t most) {
  const std::size_t count = std::min(cloud.size(), most);
  Cloud result{.dim = cloud.dim};
  for (std::size_t i = 0; i < count; ++i) {
    const auto point =
        std::span(cloud.coordinates).subspan(i * cloud.size() / count * cloud.dim, cloud.dim);
    result.coordinates.insert(result.coordinates.end(), point.begin(), point.end());
  }
  return result;
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(
      std::lround(fraction * static_cast<double>(values.size() - 1)))];
}

Curvature measure_curvature(const formula::Game& game, Side side, const Cloud& points,
                            const Cloud& opponents, std::size_t rows, std::size_t columns,
                            bool with_coupling) {
  const Cloud own = thinned(points, rows);
  const Cloud others = thinned(opponents, columns);
  const auto dim = static_cast<Eigen::Index>(own.dim);
  const int iterations = dim == 1 ? 1 : with_coupling ? 5 : 2;
  Curvature result;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const Differences differences(
        game, side, Eigen::Map<const Vector>(&own.coordinates[i * own.dim], dim), others);
    Vector next = Vector::NullaryExpr(
        dim, [&](Eigen::Index k) { return std::cos(static_cast<double>(3 * i + 5 * k)); });
    Vector direction;
    Rows change;
    for (int iteration = 0; iteration < iterations && (iteration == 0 || next.norm() > 0);
         ++iteration) {
      direction = differences.unit_tangent(next);
      change = differences.along(direction, side);
      next = change.colwise().mean();
    }
    if (!change.allFinite()) continue;
    result.convexity.push_back((side == Side::kX ? 1 : -1) * next.dot(direction));
    result.size.push_back(change.rowwise().norm().mean());
    if (!with_coupling) continue;
    const double coupling =
        differences.along(direction, formula::opponent(side)).rowwise().norm().mean();
    if (std::isfinite(coupling)) result.coupling.push_back(coupling);
  }
  return result;
}

}  // namespace saddlefield::engine
