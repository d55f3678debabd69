// A coupling of two planes has a high rank between the players, yet a low one between the pairs
// (x[0], y[0]) and (x[1], y[1]): a Gaussian has rank 1, and other radial couplings a few dozen.

#include <algorithm>
#include <cmath>

#include "numerics/cross_approximation.hpp"
#include "plan/interpolant.hpp"

namespace saddlefield::plan {
namespace {

using numerics::Indices;

/// Axis `group` of x with one axis of y. Its nodes and its functions are numbered with y's running
/// fastest.
struct AxisPair {
  std::array<int, 2> axis;
  std::array<AxisBasis, 2> basis;

  AxisPair(const Bases& bases, int group, bool crossed)
      : axis{group, crossed ? 1 - group : group}, basis{bases[0][axis[0]], bases[1][axis[1]]} {}

  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(basis[0].size()) * basis[1].size();
  }
  [[nodiscard]] std::array<int, 2> digits(Eigen::Index number) const {
    return {static_cast<int>(number / basis[1].size()), static_cast<int>(number % basis[1].size())};
  }
};

/// The coupling with a row for each of the first pair's `nodes`, and a column for the second's.
numerics::Matrix coupling_at(const Grid& grid, const std::array<AxisPair, 2>& pairs,
                             const std::array<const Indices*, 2>& nodes) {
  std::array<std::array<std::vector<double>, 2>, 2> places;
  for (const int group : {0, 1}) {
    for (const int side : {0, 1}) {
      const AxisBasis& basis = pairs[group].basis[side];
      std::vector<double> all(basis.size());
      for (int j = 0; j < basis.size(); ++j) all[j] = basis.node(j);
      for (const Eigen::Index node : *nodes[group])
        places[group][side].push_back(all[pairs[group].digits(node)[side]]);
    }
  }
  // The evaluator runs along the longer list.
  const int along = nodes[0]->size() >= nodes[1]->size() ? 0 : 1;
  const std::size_t length = nodes[along]->size();
  numerics::Matrix values(length, nodes[1 - along]->size());
#pragma omp parallel for if (values.size() > 50000)
  for (Eigen::Index line = 0; line < values.cols(); ++line) {
    std::array<std::vector<double>, 2> points;
    for (const int side : {0, 1}) {
      const std::vector<int>& coordinates = grid.plan.player[side].axes;
      points[side].resize(length * grid.dim(side));
      for (std::size_t k = 0; k < length; ++k) {
        double* point = &points[side][k * grid.dim(side)];
        point[coordinates[pairs[along].axis[side]]] = places[along][side][k];
        point[coordinates[pairs[1 - along].axis[side]]] = places[1 - along][side][line];
      }
    }
    grid.coupling({points[0].data(), grid.dim(0)}, {points[1].data(), grid.dim(1)}, length,
                  values.col(line).data());
  }
  if (along == 1) values.transposeInPlace();
  return values;
}

/// Turns each column from values at the pair's nodes into coefficients.
void analyse_columns(const AxisPair& pair, numerics::Matrix& factor) {
  const std::array<Eigen::Index, 2> size{pair.basis[0].size(), pair.basis[1].size()};
  const numerics::Matrix of_x =
      numerics::from_rows(pair.basis[0].analysis(), size[0], size[0]).transpose();
  const numerics::Matrix of_y = numerics::from_rows(pair.basis[1].analysis(), size[1], size[1]);
#pragma omp parallel for if (factor.size() > 50000)
  for (Eigen::Index r = 0; r < factor.cols(); ++r) {
    Eigen::Map<numerics::Matrix> table(factor.col(r).data(), size[1], size[0]);
    table = numerics::times(numerics::times(of_y, table), of_x);
  }
}

class FactoredInterpolant final : public Interpolant {
 public:
  FactoredInterpolant(const Grid& grid, double negligible, bool crossed, std::size_t most_rank)
      : pairs_{AxisPair(grid.bases, 0, crossed), AxisPair(grid.bases, 1, crossed)},
        negligible_(negligible) {
    double steepest = 0;
    for (const AxisPair& pair : pairs_) {
      for (const AxisBasis& basis : pair.basis)
        steepest = std::max(steepest, basis.steepness(basis.size()));
    }
    const auto entries = [&](const Indices& rows, const Indices& columns) {
      numerics::Matrix values = coupling_at(grid, pairs_, {&rows, &columns});
      if (values.allFinite()) return values;
      noise = NAN;
      return values.setZero();
    };
    numerics::CompressedMatrix found = numerics::compress(
        entries, pairs_[0].size(), pairs_[1].size(),
        {4 * negligible / steepest, 0, most_rank * (pairs_[0].size() + pairs_[1].size())});
    noise += 2e-15 * found.largest;
    is_whole_ = found.shortfall == 0 && found.table.size() == 0;
    if (!is_whole_) return;
    factors_ = {std::move(found.left), std::move(found.right)};
    for (const int group : {0, 1}) analyse_columns(pairs_[group], factors_[group]);
  }

  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] std::size_t rank() const { return factors_[0].cols(); }

  [[nodiscard]] std::array<Digits, 2> highest() const override {
    std::array<Digits, 2> found{};
    for (int group = 0; group < 2 && rank() > 0; ++group) {
      const AxisPair& pair = pairs_[group];
      // A bound on each row's largest coefficient.
      const numerics::Vector sizes =
          factors_[group].cwiseAbs() *
          factors_[1 - group].cwiseAbs().colwise().maxCoeff().transpose();
      for (Eigen::Index row = 0; row < sizes.size(); ++row) {
        const std::array<int, 2> digits = pair.digits(row);
        const double steepness = std::max(pair.basis[0].steepness(std::max(1, digits[0])),
                                          pair.basis[1].steepness(digits[1]));
        if (sizes[row] <= noise || sizes[row] * steepness <= negligible_) continue;
        for (const int side : {0, 1}) {
          int& last = found[side][pair.axis[side]];
          last = std::max(last, digits[side]);
        }
      }
    }
    return found;
  }

  void truncate(const Bases& kept, Expansion& expansion) const override {
    Expansion::Factors& result = expansion.factors;
    result = {.rank = rank(), .crossed = pairs_[0].axis[1] == 1};
    for (const int group : {0, 1}) {
      const AxisPair cut(kept, group, result.crossed);
      for (Eigen::Index r = 0; r < factors_[group].cols(); ++r) {
        for (Eigen::Index row = 0; row < cut.basis[0].size(); ++row) {
          const double* first = &factors_[group](row * pairs_[group].basis[1].size(), r);
          result.values[group].insert(result.values[group].end(), first,
                                      first + cut.basis[1].size());
        }
      }
    }
  }

 private:
  std::array<AxisPair, 2> pairs_;
  double negligible_;
  bool is_whole_ = false;
  std::array<numerics::Matrix, 2> factors_;  ///< A column for each product.
};

}  // namespace

std::unique_ptr<Interpolant> factored_interpolant(const Grid& grid, double negligible) {
  // Up to this rank, trying the other pairing would cost more than it could save.
  constexpr std::size_t kModestRank = 48;
  auto straight = std::make_unique<FactoredInterpolant>(grid, negligible, false, kMaxFactorRank);
  if (straight->is_whole() && straight->rank() <= kModestRank) return straight;
  auto crossed = std::make_unique<FactoredInterpolant>(
      grid, negligible, true, straight->is_whole() ? straight->rank() / 2 : kMaxFactorRank);
  if (crossed->is_whole()) return crossed;
  return straight->is_whole() ? std::move(straight) : nullptr;
}

}  // namespace saddlefield::plan
