#include "plan/spectral.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>

#include "formula/transform.hpp"
#include "plan/basis.hpp"

namespace saddlefield::plan {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Bases = std::array<std::vector<AxisBasis>, 2>;

/// These bound a fit's memory at 80 MB, and the kernels' matrices at 24 MB.
constexpr std::size_t kMaxSamples = 5'000'000;
constexpr std::size_t kMaxEntries = 1'000'000;
/// Test points of each player. Every pair of them is checked.
constexpr std::size_t kTestPoints = 160;

std::size_t term_count(const std::vector<AxisBasis>& axes) {
  std::size_t count = 1;
  for (const AxisBasis& axis : axes) count *= axis.size();
  return count;
}

/// Calls `visit(term, digits)` for each product of one function or node an axis.
template <class Visit>
void for_each_term(const std::vector<AxisBasis>& axes, Visit visit) {
  std::array<int, kernels::kMaxAxes> digits{};
  for (std::size_t term = 0; term < term_count(axes); ++term) {
    visit(term, digits);
    for (std::size_t a = axes.size(); a-- > 0 && ++digits[a] == axes[a].size();) digits[a] = 0;
  }
}

class Fitter {
 public:
  Fitter(const Plan& plan, std::span<const double> parameters, const SpectralRequest& request)
      : plan_(plan),
        parameters_(parameters),
        request_(request),
        coupling_(plan.graph, std::array{plan.separation.rest}, parameters) {
    for (const int side : {0, 1}) {
      for (const Interval& interval : request.intervals[side])
        bases_[side].emplace_back(interval, 9);
    }
  }

  [[nodiscard]] double spent() const { return spent_; }

  Expansion fit() {
    sample_test_gradients();
    if (!std::isfinite(largest_gradient_))
      return failed("the coupling is not finite on the box around the clouds");
    const double allowed = request_.tolerance * largest_gradient_;
    double negligible = allowed / 20;
    double last_error = HUGE_VAL;
    for (;;) {
      const std::size_t samples = term_count(bases_[0]) * term_count(bases_[1]);
      spent_ += static_cast<double>(samples) *
                (evaluator_seconds(coupling_.cost()) + 0.2e-9 * total_size());
      if (samples > kMaxSamples) return failed("the tolerance needs too fine a grid");
      if (spent_ > request_.budget) return {.failure = "the budget is spent", .over_budget = true};
      const Matrix coefficients = interpolate();
      if (!coefficients.allFinite())
        return failed("the coupling is not finite on the box around the clouds");
      Bases kept = needed_bases(coefficients, negligible);
      bool resolved = true;
      bool can_grow = true;
      for_each_axis([&](int side, std::size_t a) {
        const int size = bases_[side][a].size();
        if (kept[side][a].size() + std::max(2, size / 10) <= size) return;
        resolved = false;
        can_grow = grow(side, a) && can_grow;
      });
      if (!can_grow)
        return failed("the coupling has a kink or too narrow a peak for the tolerance");
      if (!resolved) continue;
      Expansion result = truncate(coefficients, kept, negligible);
      if (!result.failure.empty()) return result;
      measure(kept, result);
      if (result.error <= allowed + 100 * rounding_) return result;
      // If dropping less does not help, the grid has missed something.
      if (result.error > last_error / 2) {
        for_each_axis([&](int side, std::size_t a) { can_grow = grow(side, a) && can_grow; });
        if (!can_grow)
          return failed("the coupling has a kink or too narrow a peak for the tolerance");
      }
      last_error = result.error;
      negligible = std::max(negligible / 8, allowed * 1e-5);
    }
  }

 private:
  static Expansion failed(std::string reason) { return {.failure = std::move(reason)}; }

  template <class Visit>
  void for_each_axis(Visit visit) const {
    for (const int side : {0, 1}) {
      for (std::size_t a = 0; a < bases_[side].size(); ++a) visit(side, a);
    }
  }

  [[nodiscard]] double total_size() const {
    double total = 0;
    for_each_axis([&](int side, std::size_t a) { total += bases_[side][a].size(); });
    return total;
  }

  [[nodiscard]] std::size_t dim(int side) const { return plan_.setting.domains[side].dim; }

  bool grow(int side, std::size_t a) {
    AxisBasis& axis = bases_[side][a];
    const int most = kernels::max_modes(static_cast<int>(bases_[side].size()));
    // In many dimensions the samples multiply quickly, so the steps are shorter.
    const double factor = 1 + 1.5 / static_cast<double>(bases_[0].size() + bases_[1].size() + 1);
    if (axis.size() == most) return false;
    axis =
        AxisBasis(axis.interval(), std::min(most, static_cast<int>(axis.size() * factor + 1) | 1));
    return true;
  }

  void sample_test_gradients() {
    std::mt19937_64 random(kTestPoints);
    Graph graph = plan_.graph;
    std::vector<Id> slopes;
    for (const int side : {0, 1}) {
      tests_[side].resize(kTestPoints * dim(side));
      const auto gradient =
          formula::gradient(graph, plan_.separation.rest, kSides[side], dim(side));
      for (std::size_t a = 0; a < bases_[side].size(); ++a) {
        const int coordinate = plan_.player[side].axes[a];
        const Interval& interval = request_.intervals[side][a];
        std::uniform_real_distribution<double> inside(interval.low, interval.high);
        for (std::size_t i = 0; i < kTestPoints; ++i)
          tests_[side][i * dim(side) + coordinate] = inside(random);
        slopes.push_back(gradient[coordinate]);
      }
    }
    test_gradients_ = tabulate(formula::Evaluator(graph, slopes, parameters_), tests_);
    largest_gradient_ =
        test_gradients_.allFinite() ? test_gradients_.cwiseAbs().maxCoeff() : HUGE_VAL;
  }

  /// A row for each x point, holding the outputs at each y point in turn.
  [[nodiscard]] Matrix tabulate(const formula::Evaluator& evaluate,
                                const std::array<std::vector<double>, 2>& points) const {
    const std::size_t columns = points[1].size() / dim(1);
    Matrix table(points[0].size() / dim(0), columns * evaluate.outputs());
#pragma omp parallel for if (table.size() > 100000)
    for (Eigen::Index i = 0; i < table.rows(); ++i) {
      evaluate({&points[0][i * dim(0)], 0}, {points[1].data(), dim(1)}, columns, &table(i, 0));
    }
    return table;
  }

  /// The interpolant's coefficients, a row for each of x's terms.
  Matrix interpolate() {
    std::array<std::vector<double>, 2> nodes;
    for (const int side : {0, 1}) {
      nodes[side].resize(term_count(bases_[side]) * dim(side));
      for_each_term(bases_[side], [&](std::size_t term, const auto& digits) {
        for (std::size_t a = 0; a < bases_[side].size(); ++a) {
          nodes[side][term * dim(side) + plan_.player[side].axes[a]] =
              bases_[side][a].node(digits[a]);
        }
      });
    }
    Matrix values = tabulate(coupling_, nodes);
    noise_ = 2e-16 * values.cwiseAbs().maxCoeff();
    rounding_ = 0;
    Matrix turned(values.rows(), values.cols());
    // Each product transforms the leading axis and makes it the last, so all come round in turn.
    for_each_axis([&](int side, std::size_t a) {
      const Eigen::Index size = bases_[side][a].size();
      const Eigen::Index others = values.size() / size;
      const std::vector<double> analysis = bases_[side][a].analysis();
      Eigen::Map<Matrix>(turned.data(), others, size).noalias() =
          Eigen::Map<const Matrix>(values.data(), size, others).transpose() *
          Eigen::Map<const Matrix>(analysis.data(), size, size).transpose();
      values.swap(turned);
      rounding_ += noise_ * bases_[side][a].steepness(static_cast<int>(size));
    });
    return values;
  }

  /// Calls `visit(digits of x, digits of y, value)` for each coefficient that stands above rounding
  /// and whose term can change a gradient by more than `negligible`.
  template <class Visit>
  void for_each_significant(const Matrix& coefficients, double negligible, Visit visit) const {
    using Digits = std::array<int, kernels::kMaxAxes>;
    std::array<std::vector<std::pair<Digits, double>>, 2> terms;
    for (const int side : {0, 1}) {
      for_each_term(bases_[side], [&](std::size_t, const Digits& digits) {
        double steepest = 0;
        for (std::size_t a = 0; a < bases_[side].size(); ++a)
          steepest = std::max(steepest, bases_[side][a].steepness(digits[a]));
        terms[side].emplace_back(digits, steepest);
      });
    }
    const double* next = coefficients.data();
    for (const auto& [row, row_steepness] : terms[0]) {
      for (const auto& [column, column_steepness] : terms[1]) {
        const double size = std::abs(*next);
        if (size > noise_ && size * std::max(row_steepness, column_steepness) > negligible)
          visit(std::array{row, column}, *next);
        ++next;
      }
    }
  }

  [[nodiscard]] Bases needed_bases(const Matrix& coefficients, double negligible) const {
    std::array<std::array<int, kernels::kMaxAxes>, 2> highest{};
    for_each_significant(coefficients, negligible, [&](const auto& digits, double) {
      for_each_axis([&](int side, std::size_t a) {
        highest[side][a] = std::max(highest[side][a], digits[side][a]);
      });
    });
    Bases kept;
    for_each_axis([&](int side, std::size_t a) {
      const Interval& interval = bases_[side][a].interval();
      kept[side].emplace_back(interval, (highest[side][a] + 1) | (interval.periodic ? 1 : 0));
    });
    return kept;
  }

  [[nodiscard]] Expansion truncate(const Matrix& coefficients, const Bases& kept,
                                   double negligible) const {
    Expansion result{.largest_gradient = largest_gradient_};
    for_each_axis(
        [&](int side, std::size_t a) { result.axes[side].push_back(kept[side][a].for_kernels()); });
    for_each_significant(coefficients, negligible, [&](const auto& digits, double value) {
      if (result.entries.size() > kMaxEntries) return;
      Expansion::Entry& entry = result.entries.emplace_back(Expansion::Entry{{}, value});
      for_each_axis([&](int side, std::size_t a) {
        entry.term[side] = entry.term[side] * kept[side][a].size() + digits[side][a];
      });
    });
    const std::size_t terms = std::max(term_count(kept[0]), term_count(kept[1]));
    if (terms > kernels::kMaxSpectralTerms || result.entries.size() > kMaxEntries) {
      return failed(
          fmt::format("the tolerance needs more than {} terms a player or {} coefficients",
                      kernels::kMaxSpectralTerms, kMaxEntries));
    }
    return result;
  }

  /// A row for each term of `side` at its test points, differentiated along axis `along`, if any.
  [[nodiscard]] Matrix at_tests(const Bases& kept, int side, int along) const {
    std::vector<Matrix> factors;
    for (int a = 0; a < std::ssize(kept[side]); ++a) {
      Matrix& factor = factors.emplace_back(kept[side][a].size(), kTestPoints);
      for (int k = 0; k < factor.rows(); ++k) {
        for (int i = 0; i < factor.cols(); ++i) {
          factor(k, i) = kept[side][a].at(
              k, tests_[side][i * dim(side) + plan_.player[side].axes[a]], a == along);
        }
      }
    }
    Matrix table = Matrix::Ones(static_cast<Eigen::Index>(term_count(kept[side])), kTestPoints);
    for_each_term(kept[side], [&](std::size_t term, const auto& digits) {
      for (std::size_t a = 0; a < factors.size(); ++a) {
        table.row(static_cast<Eigen::Index>(term)).array() *= factors[a].row(digits[a]).array();
      }
    });
    return table;
  }

  void measure(const Bases& kept, Expansion& result) {
    const auto outputs = static_cast<Eigen::Index>(bases_[0].size() + bases_[1].size());
    Eigen::Index output = 0;
    for (const int side : {0, 1}) {
      const Matrix opponents = at_tests(kept, 1 - side, -1);
      Matrix fields = Matrix::Zero(static_cast<Eigen::Index>(term_count(kept[side])), kTestPoints);
      for (const Expansion::Entry& entry : result.entries) {
        fields.row(entry.term[side]) += entry.value * opponents.row(entry.term[1 - side]);
      }
      for (int a = 0; a < std::ssize(kept[side]); ++a, ++output) {
        const Matrix slopes = at_tests(kept, side, a);
        const Matrix fitted =
            (side == 0 ? slopes : fields).transpose() * (side == 0 ? fields : slopes);
        for (Eigen::Index k = 0; k < fitted.size(); ++k) {
          result.error =
              std::max(result.error,
                       std::abs(fitted.data()[k] - test_gradients_.data()[k * outputs + output]));
        }
      }
    }
    spent_ += 1e-9 * kTestPoints * static_cast<double>(result.entries.size());
  }

  const Plan& plan_;
  std::span<const double> parameters_;
  const SpectralRequest& request_;
  formula::Evaluator coupling_;
  Bases bases_;
  std::array<std::vector<double>, 2> tests_;
  Matrix test_gradients_;
  double largest_gradient_ = 0;
  double noise_ = 0;     ///< The rounding error of a coefficient.
  double rounding_ = 0;  ///< What that can do to a gradient.
  double spent_ = 0;
};

}  // namespace

SpectralSize Expansion::size() const {
  SpectralSize result{.entries = entries.size()};
  for (const int side : {0, 1}) {
    result.terms[side] = axes[side].empty() ? 0 : 1;
    for (const kernels::BasisAxis& axis : axes[side]) result.terms[side] *= axis.size;
  }
  return result;
}

Expansion expand(const Plan& plan, std::span<const double> parameters,
                 const SpectralRequest& request) {
  Fitter fitter(plan, parameters, request);
  Expansion expansion = fitter.fit();
  expansion.cost = fitter.spent();
  return expansion;
}

}  // namespace saddlefield::plan
