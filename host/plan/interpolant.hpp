#pragma once

#include <array>
#include <memory>
#include <vector>

#include "formula/program.hpp"
#include "plan/basis.hpp"

namespace saddlefield::plan {

using Bases = std::array<std::vector<AxisBasis>, 2>;
/// An index along each axis of a player.
using Digits = std::array<int, kernels::kMaxAxes>;

std::size_t term_count(const std::vector<AxisBasis>& axes);

/// Calls `visit(term, digits)` for each product of one function or node an axis.
template <class Visit>
void for_each_term(const std::vector<AxisBasis>& axes, Visit visit) {
  Digits digits{};
  for (std::size_t term = 0; term < term_count(axes); ++term) {
    visit(term, digits);
    for (std::size_t a = axes.size(); a-- > 0 && ++digits[a] == axes[a].size();) digits[a] = 0;
  }
}

/// A plan's remaining coupling, at the nodes of some bases.
struct Grid {
  const Plan& plan;
  const formula::Evaluator& coupling;
  const Bases& bases;

  [[nodiscard]] std::size_t dim(int side) const { return plan.setting.domains[side].dim; }
};

/// The coefficients of the sum of basis functions that equals the coupling on a grid. Those that
/// cannot change a gradient by more than a given amount are *negligible*.
class Interpolant {
 public:
  virtual ~Interpolant() = default;

  /// Along each axis, the last function with a coefficient that is not negligible.
  [[nodiscard]] virtual std::array<Digits, 2> highest() const = 0;
  /// Gives `expansion` the coefficients of the functions in `kept`.
  virtual void truncate(const Bases& kept, Expansion& expansion) const = 0;

  /// The rounding error of a coefficient. Not finite if the coupling is not.
  double noise = 0;
};

/// Evaluates the coupling at every pair of nodes.
std::unique_ptr<Interpolant> tabulated_interpolant(const Grid& grid, double negligible);

/// For two axes a player. It reads the coupling along a few planes, and needs no table, so it
/// reaches far finer grids. Null if the coupling takes more than kMaxFactorRank products.
std::unique_ptr<Interpolant> factored_interpolant(const Grid& grid, double negligible);
inline constexpr std::size_t kMaxFactorRank = 128;

/// A row for each of x's `points`, holding the outputs at each of y's in turn.
std::vector<double> tabulate(const Grid& grid, const formula::Evaluator& evaluate,
                             const std::array<std::vector<double>, 2>& points);

}  // namespace saddlefield::plan
