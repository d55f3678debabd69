#include "plan/spectral.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "formula/transform.hpp"
#include "numerics/linear_algebra.hpp"
#include "plan/interpolant.hpp"

namespace saddlefield::plan {
namespace {

using numerics::Matrix;

/// This bounds a table at 96 MB.
constexpr std::size_t kMaxSamples = 12'000'000;
/// Past this, two planes are factored sooner than tabulated.
constexpr std::size_t kSamplesWorthFactoring = 500'000;
/// Test points of each player. Every pair of them is checked.
constexpr std::size_t kTestPoints = 160;

constexpr const char* kNotFinite = "the coupling is not finite on the box around the clouds";
constexpr const char* kTooRough = "the coupling has a kink or too narrow a peak for the tolerance";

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
    if (!std::isfinite(largest_gradient_)) return failed(kNotFinite);
    bool is_smooth = true;
    for_each_axis([&](int side, std::size_t a) {
      while (is_smooth && is_too_coarse(side, a)) is_smooth = grow(side, a);
    });
    if (!is_smooth) return failed(kTooRough);
    const double allowed = request_.tolerance * largest_gradient_;
    double negligible = allowed / 20;
    double last_error = HUGE_VAL;
    for (;;) {
      const std::unique_ptr<Interpolant> interpolant = interpolate(negligible);
      if (spent_ > request_.budget) return {.failure = "the budget is spent", .over_budget = true};
      if (!interpolant) return failed("the tolerance needs too fine a grid");
      if (!std::isfinite(interpolant->noise)) return failed(kNotFinite);
      const Bases kept = needed_bases(interpolant->highest());
      bool resolved = true;
      bool can_grow = true;
      for_each_axis([&](int side, std::size_t a) {
        const int size = bases_[side][a].size();
        if (kept[side][a].size() + std::max(2, size / 10) <= size) return;
        resolved = false;
        can_grow = grow(side, a) && can_grow;
      });
      if (!can_grow) return failed(kTooRough);
      if (!resolved) continue;
      Expansion result = truncate(*interpolant, kept);
      if (!result.failure.empty()) return result;
      measure(kept, result);
      double rounding = 0;
      for_each_axis([&](int side, std::size_t a) {
        rounding += interpolant->noise * bases_[side][a].steepness(bases_[side][a].size());
      });
      if (result.error <= allowed + 100 * rounding) return result;
      // If dropping less does not help, the grid has missed something.
      if (result.error > last_error / 2) {
        for_each_axis([&](int side, std::size_t a) { can_grow = grow(side, a) && can_grow; });
        if (!can_grow) return failed(kTooRough);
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

  /// Whether the coupling, on some line along an axis, plainly needs more functions than the axis
  /// has. A few lines cost far less than the grid that would show the same.
  [[nodiscard]] bool is_too_coarse(int side, std::size_t a) const {
    constexpr int kLines = 8;
    constexpr double kClearOfRounding = 1e-7;
    const AxisBasis& axis = bases_[side][a];
    const int size = axis.size();
    Matrix values(size, kLines);
    for (int line = 0; line < kLines; ++line) {
      std::vector<double> nodes;
      for (int j = 0; j < size; ++j) {
        const auto point = std::span(tests_[side]).subspan(line * dim(side), dim(side));
        nodes.insert(nodes.end(), point.begin(), point.end());
        nodes[j * dim(side) + plan_.player[side].axes[a]] = axis.node(j);
      }
      std::array<formula::Points, 2> points;
      points[side] = {nodes.data(), dim(side)};
      points[1 - side] = {&tests_[1 - side][line * dim(1 - side)], 0};
      coupling_(points[0], points[1], size, values.col(line).data());
    }
    if (!values.allFinite()) return false;
    const double last = (numerics::from_rows(axis.analysis(), size, size).bottomRows(2) * values)
                            .cwiseAbs()
                            .maxCoeff();
    return last > 1e-13 * values.cwiseAbs().maxCoeff() &&
           last * axis.steepness(size) >
               std::max(request_.tolerance, kClearOfRounding) * largest_gradient_;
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
    test_gradients_ = tabulate(grid(), formula::Evaluator(graph, slopes, parameters_), tests_);
    largest_gradient_ =
        numerics::as_vector(test_gradients_).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  }

  [[nodiscard]] Grid grid() const { return {plan_, coupling_, bases_}; }

  /// Adds the modelled cost to what is spent, and says whether that is within the budget.
  bool affords(double samples, double seconds_beside_each) {
    spent_ += samples * (evaluator_seconds(coupling_.cost()) + seconds_beside_each);
    return spent_ <= request_.budget;
  }

  /// Null if the grid is too fine, or the budget too small.
  std::unique_ptr<Interpolant> interpolate(double negligible) {
    const std::size_t samples = term_count(bases_[0]) * term_count(bases_[1]);
    if (bases_[0].size() == 2 && bases_[1].size() == 2 && samples > kSamplesWorthFactoring) {
      constexpr double kTypicalSamples = 4e5;
      constexpr double kTypicalRank = 20;
      const double read = kTypicalSamples + 2 * kTypicalRank * std::sqrt(samples);
      if (!affords(read, 0.1e-9 * total_size())) return nullptr;
      if (auto factored = factored_interpolant(grid(), negligible)) return factored;
    }
    if (samples > kMaxSamples || !affords(static_cast<double>(samples), 0.2e-9 * total_size()))
      return nullptr;
    return tabulated_interpolant(grid(), negligible);
  }

  [[nodiscard]] Bases needed_bases(const std::array<Digits, 2>& highest) const {
    Bases kept;
    for_each_axis([&](int side, std::size_t a) {
      const Interval& interval = bases_[side][a].interval();
      kept[side].emplace_back(interval, (highest[side][a] + 1) | (interval.periodic ? 1 : 0));
    });
    return kept;
  }

  [[nodiscard]] Expansion truncate(const Interpolant& interpolant, const Bases& kept) const {
    Expansion result{.largest_gradient = largest_gradient_};
    for_each_axis(
        [&](int side, std::size_t a) { result.axes[side].push_back(kept[side][a].for_kernels()); });
    interpolant.truncate(kept, result);
    const std::size_t terms = std::max(term_count(kept[0]), term_count(kept[1]));
    if (terms > kernels::kMaxSpectralTerms || result.entries.size() > Expansion::kMaxEntries) {
      return failed(
          fmt::format("the tolerance needs more than {} terms a player or {} coefficients",
                      kernels::kMaxSpectralTerms, Expansion::kMaxEntries));
    }
    return result;
  }

  /// A column for each function of an axis, or for its slope, at the test points.
  [[nodiscard]] Matrix axis_at_tests(const Bases& kept, int side, int a, bool slope) const {
    Matrix table(kTestPoints, kept[side][a].size());
    for (int k = 0; k < table.cols(); ++k) {
      for (int i = 0; i < table.rows(); ++i) {
        table(i, k) =
            kept[side][a].at(k, tests_[side][i * dim(side) + plan_.player[side].axes[a]], slope);
      }
    }
    return table;
  }

  /// The same for each term of `side`, differentiated along axis `along`, if any.
  [[nodiscard]] Matrix terms_at_tests(const Bases& kept, int side, int along) const {
    std::vector<Matrix> factors;
    for (int a = 0; a < std::ssize(kept[side]); ++a)
      factors.push_back(axis_at_tests(kept, side, a, a == along));
    Matrix table = Matrix::Ones(kTestPoints, static_cast<Eigen::Index>(term_count(kept[side])));
    for_each_term(kept[side], [&](std::size_t term, const Digits& digits) {
      for (std::size_t a = 0; a < factors.size(); ++a)
        table.col(static_cast<Eigen::Index>(term)).array() *= factors[a].col(digits[a]).array();
    });
    return table;
  }

  /// An expansion's slopes along each axis of `side`, with a row for each of its test points and a
  /// column for each of the opponent's.
  [[nodiscard]] std::vector<Matrix> slopes_of_entries(const Bases& kept, const Expansion& expansion,
                                                      int side) const {
    const Matrix opponents = terms_at_tests(kept, 1 - side, -1);
    Matrix fields = Matrix::Zero(kTestPoints, static_cast<Eigen::Index>(term_count(kept[side])));
    for (const Expansion::Entry& entry : expansion.entries)
      fields.col(entry.term[side]) += entry.value * opponents.col(entry.term[1 - side]);
    fields.transposeInPlace();
    std::vector<Matrix> slopes;
    for (int a = 0; a < std::ssize(kept[side]); ++a)
      slopes.push_back(numerics::times(terms_at_tests(kept, side, a), fields));
    return slopes;
  }

  [[nodiscard]] std::vector<Matrix> slopes_of_factors(const Bases& kept, const Expansion& expansion,
                                                      int side) const {
    std::array<Matrix, 2> opponents;
    std::array<std::array<Matrix, 2>, 2> own;
    for (const int a : {0, 1}) {
      opponents[a] = axis_at_tests(kept, 1 - side, expansion.partner_of(a), false).transpose();
      own[a] = {axis_at_tests(kept, side, a, false), axis_at_tests(kept, side, a, true)};
    }
    std::vector<Matrix> slopes(2, Matrix::Zero(kTestPoints, kTestPoints));
    for (std::size_t r = 0; r < expansion.factors.rank; ++r) {
      std::array<Matrix, 2> fields;
      for (const int a : {0, 1}) {
        const Matrix factor = Matrix::NullaryExpr(
            own[a][0].cols(), opponents[a].rows(), [&](Eigen::Index row, Eigen::Index column) {
              return expansion.factor(r, side, static_cast<int>(row), expansion.partner_of(a),
                                      static_cast<int>(column));
            });
        fields[a] = numerics::times(factor, opponents[a]);
      }
      for (const int a : {0, 1}) {
        slopes[a] += numerics::times(own[a][1], fields[a])
                         .cwiseProduct(numerics::times(own[1 - a][0], fields[1 - a]));
      }
    }
    return slopes;
  }

  void measure(const Bases& kept, Expansion& result) {
    const std::size_t outputs = bases_[0].size() + bases_[1].size();
    std::size_t output = 0;
    for (const int side : {0, 1}) {
      for (Matrix& fitted : result.factors.rank > 0 ? slopes_of_factors(kept, result, side)
                                                    : slopes_of_entries(kept, result, side)) {
        if (side == 0) fitted.transposeInPlace();
        for (Eigen::Index k = 0; k < fitted.size(); ++k) {
          result.error = std::max(
              result.error, std::abs(fitted.data()[k] - test_gradients_[k * outputs + output]));
        }
        ++output;
      }
    }
    spent_ += 1e-9 * kTestPoints * static_cast<double>(result.size().entries);
  }

  const Plan& plan_;
  std::span<const double> parameters_;
  const SpectralRequest& request_;
  formula::Evaluator coupling_;
  Bases bases_;
  std::array<std::vector<double>, 2> tests_;
  std::vector<double> test_gradients_;
  double largest_gradient_ = 0;
  double spent_ = 0;
};

}  // namespace

SpectralSize Expansion::size() const {
  SpectralSize result{.entries =
                          entries.size() + factors.values[0].size() + factors.values[1].size()};
  for (const int side : {0, 1}) {
    result.terms[side] = axes[side].empty() ? 0 : 1;
    for (const kernels::BasisAxis& axis : axes[side]) result.terms[side] *= axis.size;
  }
  // A dense multiplication takes about a sixteenth of the time of a sparse one.
  result.mixing = static_cast<double>(entries.size()) +
                  static_cast<double>(result.entries - entries.size()) *
                      std::sqrt(static_cast<double>(result.terms[0])) / 16;
  return result;
}

double Expansion::factor(std::size_t r, int side, int own, int opponents, int other) const {
  const int group = side == 0 ? partner_of(opponents) : opponents;
  const std::size_t rows = axes[0][group].size;
  const std::size_t columns = axes[1][partner_of(group)].size;
  return factors
      .values[group][(r * rows + (side == 0 ? own : other)) * columns + (side == 0 ? other : own)];
}

Expansion expand(const Plan& plan, std::span<const double> parameters,
                 const SpectralRequest& request) {
  Fitter fitter(plan, parameters, request);
  Expansion expansion = fitter.fit();
  expansion.cost = fitter.spent();
  return expansion;
}

}  // namespace saddlefield::plan
