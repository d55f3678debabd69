#include "analysis/meanfield/rough_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace saddlefield::meanfield {
namespace {

constexpr int kOrder = kPanelNodes;
using Block = Eigen::Matrix<double, kOrder, kOrder>;

/// The pieces along a kink double with each level; this many, in all, bound the work.
constexpr std::size_t kMaxPieces = 1U << 13;
constexpr std::size_t kMaxDepth = 12;

struct Interval {
  double start, width;

  [[nodiscard]] Interval half(int which) const { return {start + which * width / 2, width / 2}; }
};

class BlockProjector {
 public:
  BlockProjector(const formula::Game& game, double tolerance) : game_(game), tolerance_(tolerance) {
    const Panel& unit = unit_panel();
    for (int j = 0; j < kOrder; ++j) {
      for (int which = 0; which < 2; ++which) {
        const PanelValues basis = unit.lagrange((unit.nodes[j] - 1) / 2 + which);
        for (int i = 0; i < kOrder; ++i) {
          from_half_[which](i, j) = basis[i] * unit.weights[j] / (2 * unit.weights[i]);
        }
      }
      tails_(0, j) = unit.legendre[kOrder - 2][j];
      tails_(1, j) = unit.legendre[kOrder - 1][j];
    }
  }

  [[nodiscard]] Block values(Interval x, Interval y) const {
    const std::vector<double> table = game_.table(points(Side::kX, x), points(Side::kY, y));
    return Eigen::Map<const Block>(table.data()).transpose();
  }

  /// Whether quadrature on a block that is `share` of a panel's width errs beyond the tolerance.
  [[nodiscard]] bool is_rough(const Block& block, double share) const {
    const double roughness = tails_.lazyProduct(block).cwiseAbs().maxCoeff() +
                             tails_.lazyProduct(block.transpose()).cwiseAbs().maxCoeff();
    const double rounding = std::numeric_limits<double>::epsilon() * block.cwiseAbs().maxCoeff();
    return roughness > 100 * rounding && 0.003 * share * roughness > tolerance_;
  }

  [[nodiscard]] Block projected(Interval x, Interval y, double share, double least_share) const {
    Block sum = Block::Zero();
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) {
        Block part = values(x.half(i), y.half(j));
        if (share / 2 > least_share && is_rough(part, share / 2)) {
          part = projected(x.half(i), y.half(j), share / 2, least_share);
        }
        sum += Block(from_half_[i].lazyProduct(part)).lazyProduct(from_half_[j].transpose());
      }
    }
    return sum;
  }

 private:
  [[nodiscard]] std::vector<double> points(Side side, Interval interval) const {
    std::vector<double> result;
    result.reserve(2 * kPanelNodes);
    for (const double node : unit_panel().nodes) {
      append_point(game_.domain(side), {interval.start + interval.width * (1 + node) / 2, 0},
                   result);
    }
    return result;
  }

  const formula::Game& game_;
  double tolerance_;
  std::array<Block, 2> from_half_;
  Eigen::Matrix<double, 2, kOrder> tails_;
};

}  // namespace

void project_rough_blocks(const formula::Game& game, const Pair<Grid>& grids, double tolerance,
                          Matrix& table) {
  const BlockProjector projector(game, tolerance);
  const auto interval = [&](Side side, std::size_t panel) {
    const Axis& axis = grids[side].axes()[0];
    return Interval{axis.edge(panel), axis.width(panel)};
  };
  std::vector<Pair<std::size_t>> rough;
  for (std::size_t i = 0; i < grids.x.axes()[0].panels(); ++i) {
    for (std::size_t j = 0; j < grids.y.axes()[0].panels(); ++j) {
      if (projector.is_rough(projector.values(interval(Side::kX, i), interval(Side::kY, j)), 1)) {
        rough.push_back({i, j});
      }
    }
  }
  const double least_share = std::max(static_cast<double>(rough.size()) / kMaxPieces,
                                      std::ldexp(1.0, -static_cast<int>(kMaxDepth)));
  for (const auto [i, j] : rough) {
    const Interval x = interval(Side::kX, i);
    const Interval y = interval(Side::kY, j);
    const Block change = projector.projected(x, y, 1, least_share) - projector.values(x, y);
    if (!change.allFinite()) continue;
    table.block<kOrder, kOrder>(static_cast<Eigen::Index>(i) * kOrder,
                                static_cast<Eigen::Index>(j) * kOrder) += change;
  }
}

}  // namespace saddlefield::meanfield
