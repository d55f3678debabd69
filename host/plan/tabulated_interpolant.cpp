#include <algorithm>
#include <cmath>

#include "numerics/linear_algebra.hpp"
#include "plan/interpolant.hpp"

namespace saddlefield::plan {
namespace {

/// Transforms the middle axis of a row-major array of shape (any, basis.size(), inner), in place.
void analyse_axis(const AxisBasis& basis, Eigen::Index inner, std::vector<double>& values) {
  constexpr Eigen::Index kLinesAtOnce = 4096;
  using Lines = Eigen::Map<numerics::Matrix, 0, Eigen::OuterStride<>>;
  const Eigen::Index size = basis.size();
  const numerics::Matrix analysis = numerics::from_rows(basis.analysis(), size, size);
  const Eigen::Index outer = std::ssize(values) / (size * inner);
  if (inner == 1) {
    for (Eigen::Index first = 0; first < outer; first += kLinesAtOnce) {
      Lines columns(&values[first * size], size, std::min(kLinesAtOnce, outer - first), size);
      columns = numerics::times(analysis, columns);
    }
    return;
  }
  const numerics::Matrix transposed = analysis.transpose();
  for (Eigen::Index block = 0; block < outer; ++block) {
    for (Eigen::Index first = 0; first < inner; first += kLinesAtOnce) {
      Lines rows(&values[block * size * inner + first], std::min(kLinesAtOnce, inner - first), size,
                 inner);
      rows = numerics::times(rows, transposed);
    }
  }
}

class TabulatedInterpolant final : public Interpolant {
 public:
  TabulatedInterpolant(const Grid& grid, double negligible)
      : bases_(grid.bases), negligible_(negligible) {
    std::array<std::vector<double>, 2> nodes;
    for (const int side : {0, 1}) {
      nodes[side].resize(term_count(bases_[side]) * grid.dim(side));
      for_each_term(bases_[side], [&](std::size_t term, const Digits& digits) {
        for (std::size_t a = 0; a < bases_[side].size(); ++a) {
          nodes[side][term * grid.dim(side) + grid.plan.player[side].axes[a]] =
              bases_[side][a].node(digits[a]);
        }
      });
    }
    coefficients_ = tabulate(grid, grid.coupling, nodes);
    noise = 2e-16 * numerics::as_vector(coefficients_).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    Eigen::Index inner = std::ssize(coefficients_);
    for (const std::vector<AxisBasis>& axes : bases_) {
      for (const AxisBasis& axis : axes) analyse_axis(axis, inner /= axis.size(), coefficients_);
    }
  }

  [[nodiscard]] std::array<Digits, 2> highest() const override {
    std::array<Digits, 2> found{};
    for_each_significant([&](const std::array<Digits, 2>& digits, double) {
      for (const int side : {0, 1}) {
        for (int a = 0; a < kernels::kMaxAxes; ++a)
          found[side][a] = std::max(found[side][a], digits[side][a]);
      }
    });
    return found;
  }

  void truncate(const Bases& kept, Expansion& expansion) const override {
    for_each_significant([&](const std::array<Digits, 2>& digits, double value) {
      if (expansion.entries.size() > Expansion::kMaxEntries) return;
      Expansion::Entry& entry = expansion.entries.emplace_back(Expansion::Entry{{}, value});
      for (const int side : {0, 1}) {
        for (std::size_t a = 0; a < kept[side].size(); ++a)
          entry.term[side] = entry.term[side] * kept[side][a].size() + digits[side][a];
      }
    });
  }

 private:
  /// Calls `visit(digits of both players, value)` for each coefficient that stands above rounding
  /// and is not negligible.
  template <class Visit>
  void for_each_significant(Visit visit) const {
    std::array<std::vector<std::pair<Digits, double>>, 2> terms;
    for (const int side : {0, 1}) {
      for_each_term(bases_[side], [&](std::size_t, const Digits& digits) {
        double steepest = 0;
        for (std::size_t a = 0; a < bases_[side].size(); ++a)
          steepest = std::max(steepest, bases_[side][a].steepness(digits[a]));
        terms[side].emplace_back(digits, steepest);
      });
    }
    const double* next = coefficients_.data();
    for (const auto& [row, row_steepness] : terms[0]) {
      for (const auto& [column, column_steepness] : terms[1]) {
        const double size = std::abs(*next);
        if (size > noise && size * std::max(row_steepness, column_steepness) > negligible_)
          visit(std::array{row, column}, *next);
        ++next;
      }
    }
  }

  Bases bases_;
  double negligible_;
  std::vector<double> coefficients_;  ///< A row for each of x's terms.
};

}  // namespace

std::size_t term_count(const std::vector<AxisBasis>& axes) {
  std::size_t count = 1;
  for (const AxisBasis& axis : axes) count *= axis.size();
  return count;
}

std::vector<double> tabulate(const Grid& grid, const formula::Evaluator& evaluate,
                             const std::array<std::vector<double>, 2>& points) {
  const std::size_t rows = points[0].size() / grid.dim(0);
  const std::size_t columns = points[1].size() / grid.dim(1);
  std::vector<double> table(rows * columns * evaluate.outputs());
#pragma omp parallel for if (table.size() > 100000)
  for (std::size_t i = 0; i < rows; ++i) {
    evaluate({&points[0][i * grid.dim(0)], 0}, {points[1].data(), grid.dim(1)}, columns,
             &table[i * columns * evaluate.outputs()]);
  }
  return table;
}

std::unique_ptr<Interpolant> tabulated_interpolant(const Grid& grid, double negligible) {
  return std::make_unique<TabulatedInterpolant>(grid, negligible);
}

}  // namespace saddlefield::plan
