#include "analysis/meanfield/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {
namespace {

/// Farther from the equilibrium than this, its defect would only add noise where there is no mass.
constexpr double kBalancedWithin = 0.2;
constexpr std::size_t kParallelNodes = 4096;

/// The weight of the result with `count` substeps, among those with `fewest` to Stepper::kOrder.
double extrapolation_weight(int count, int fewest) {
  double weight = count < fewest ? 0 : 1;
  for (int other = fewest; other <= Stepper::kOrder; ++other) {
    if (other != count) weight *= static_cast<double>(count) / (count - other);
  }
  return weight;
}

/// Where the result of the `done`th of `count` substeps lies among a step's stages.
constexpr int stage_index(int count, int done) { return count * (count - 1) / 2 + done; }
constexpr int kStages = stage_index(Stepper::kOrder, Stepper::kOrder) + 1;

/// A stage, less the start, is a power series in its time and its substep that vanishes at time 0.
/// This fits the terms up to `degree` to the latest stages of each run, and keeps those without the
/// substep. Column k weighs the stages for the coefficient of time^(k + 1).
Matrix interpolation_weights(int degree) {
  const int skipped = Stepper::kOrder - degree;
  const int size = degree * (degree + 1) / 2;
  Matrix terms(size, size);
  std::vector<int> stages;
  for (int count = 1 + skipped; count <= Stepper::kOrder; ++count) {
    for (int done = 1 + skipped; done <= count; ++done) {
      for (int b = 0, row = 0; b < degree; ++b) {
        for (int a = 1; a + b <= degree; ++a) {
          terms(row++, std::ssize(stages)) = std::pow(done, a) / std::pow(count, a + b);
        }
      }
      stages.push_back(stage_index(count, done));
    }
  }
  Matrix weights = Matrix::Zero(kStages, Stepper::kOrder);
  for (int k = 0; k < degree; ++k) {
    const Vector solved = solve_linear(terms, Vector::Unit(size, k));
    for (int i = 0; i < size; ++i) weights(stages[i], k) = solved[i];
    weights(0, k) = -solved.sum();
  }
  return weights;
}

Values diffusion_rates(const Grid& grid) {
  Values rates(grid.size());
  for (std::size_t a = 0; a < grid.axes().size(); ++a) {
    const Lines lines = grid.lines(a);
    for (std::size_t i = 0; i < grid.axes()[a].size(); ++i) {
      const double cell = grid.axes()[a].weights()[i];
      for (std::size_t line = 0; line < lines.count; ++line) {
        const double radius =
            a == 1 ? volume_factor(grid.domain(), 0, grid.axes()[0].nodes()[line]) : 1;
        rates[lines.index(line, i)] += 10 / (cell * cell * radius * radius);
      }
    }
  }
  return rates;
}

/// An implicit Euler step along each axis in turn, less the `defects` if there are any.
void relax(std::vector<AxisTransport>& transports, const Forcing& forcing, double duration,
           std::span<const Values> defects, bool sphere, Values& masses) {
  // At a pole the two axes' rates are unbounded and cancel. Douglas's form lends the second to the
  // first axis's step and then takes it back, which keeps the split accurate there.
  Values lent;
  if (sphere && transports.size() == 2) {
    lent = transports[1].rate(forcing, masses);
    if (!defects.empty()) as_mutable_vector(lent) -= as_vector(defects[1]);
  }
  for (std::size_t a = 0; a < transports.size(); ++a) {
    if (!defects.empty()) as_mutable_vector(masses) -= duration * as_vector(defects[a]);
    if (!lent.empty())
      as_mutable_vector(masses) += (a == 0 ? duration : -duration) * as_vector(lent);
    transports[a].relax(forcing, duration, masses);
  }
}

}  // namespace

Stepper::Stepper(PayoffOperator payoff, const GridEquilibrium* equilibrium)
    : payoff_(std::move(payoff)), workers_(kOrder) {
  for (const Side side : kSides) {
    const Grid& grid = payoff_.grid(side);
    stiffness_[side] = diffusion_rates(grid);
    for (Worker& worker : workers_) {
      worker.potentials[side].resize(grid.size());
      for (std::size_t a = 0; a < grid.axes().size(); ++a)
        worker.transports[side].emplace_back(grid, a);
    }
    if (equilibrium == nullptr) continue;
    equilibrium_[side] = equilibrium->laws[side].masses;
    const Values potential = payoff_.potential(side, equilibrium->laws[opponent(side)].masses);
    for (const AxisTransport& transport : workers_[0].transports[side]) {
      defects_[side].push_back(
          transport.rate({potential, cost_sign(side), 1 / equilibrium->beta}, equilibrium_[side]));
    }
  }
}

double Stepper::distance(const Pair<Values>& masses) const {
  if (equilibrium_.x.empty()) return HUGE_VAL;
  return (as_vector(masses.x) - as_vector(equilibrium_.x)).lpNorm<1>() +
         (as_vector(masses.y) - as_vector(equilibrium_.y)).lpNorm<1>();
}

void Stepper::substeps(Worker& worker, double duration, std::span<const Rates> rates, Side first,
                       bool balanced, Pair<Values>& stages) const {
  std::size_t stage = stage_index(static_cast<int>(rates.size()), 0);
  for (const auto [beta, eta] : rates) {
    ++stage;
    for (const Side side : {first, opponent(first)}) {
      Values& masses = worker.masses[side];
      payoff_.potential(side, worker.masses[opponent(side)], worker.potentials[side]);
      const double own =
          duration * (side == Side::kX ? 1 : eta) / static_cast<double>(rates.size());
      relax(worker.transports[side], {worker.potentials[side], cost_sign(side), 1 / beta}, own,
            balanced ? std::span(defects_[side]) : std::span<const Values>(),
            payoff_.grid(side).domain().kind == Domain::Kind::kSphere, masses);
      // Only rounding changes the sum, but a long step magnifies it.
      as_mutable_vector(masses) *= 1 / as_vector(masses).sum();
      std::ranges::copy(masses, &stages[side][stage * masses.size()]);
    }
  }
}

Stepper::Step Stepper::step(const Pair<Values>& from, double duration,
                            const std::function<Rates(double)>& rates) {
  std::array<std::array<Rates, kOrder>, kOrder> table{};
  for (int count = 1; count <= kOrder; ++count) {
    for (int k = 0; k < count; ++k) table[count - 1][k] = rates(duration * (k + 1) / count);
  }
  const Rates last = table[0][0];
  const bool balanced = distance(from) < kBalancedWithin;
  Step result{.stages = from};
  for (const Side side : kSides) result.stages[side].resize(kStages * from[side].size());
  const auto run = [&](int count) {
    workers_[count - 1].masses = from;
    substeps(workers_[count - 1], duration, std::span(table[count - 1]).first(count),
             last.eta < 1 ? Side::kY : Side::kX, balanced, result.stages);
  };
  if (from.x.size() + from.y.size() < kParallelNodes) {
    for (int count = kOrder; count > 0; --count) run(count);
  } else {
#pragma omp parallel for schedule(dynamic)
    for (int count = kOrder; count > 0; --count) run(count);
  }
  result.masses = workers_.back().masses;
  for (const Side side : kSides) {
    const auto finest = as_vector(workers_.back().masses[side]);
    auto masses = as_mutable_vector(result.masses[side]);
    Vector error = Vector::Zero(finest.size());
    for (int count = 1; count < kOrder; ++count) {
      const auto difference = as_vector(workers_[count - 1].masses[side]) - finest;
      const double weight = extrapolation_weight(count, 1);
      masses += weight * difference;
      error += (weight - extrapolation_weight(count, 2)) * difference;
    }
    masses *= 1 / masses.sum();
    result.error += error.lpNorm<1>();
    result.change += (masses - as_vector(from[side])).lpNorm<1>();
    const double reach = duration * (side == Side::kX ? 1 : last.eta) / last.beta;
    result.rounding +=
        100 * std::numeric_limits<double>::epsilon() *
        (10 + reach * as_vector(from[side]).cwiseAbs().dot(as_vector(stiffness_[side])));
  }
  if (!std::isfinite(result.error)) result.error = HUGE_VAL;
  return result;
}

double Stepper::Step::interpolate(double share, Pair<Values>& between) const {
  static const Matrix best = interpolation_weights(kOrder);
  static const Matrix doubt = best - interpolation_weights(kOrder - 1);
  Vector powers(kOrder);
  for (int k = 0; k < kOrder; ++k) powers[k] = std::pow(share, k + 1);
  Vector weights = best * powers;
  weights[0] += 1;
  const Vector error_weights = doubt * powers;
  double estimate = 0;
  for (const Side side : kSides) {
    const Eigen::Map<const Matrix> table(stages[side].data(), std::ssize(masses[side]), kStages);
    const Vector sum = table * weights;
    between[side] = to_values(sum / sum.sum());
    estimate += Vector(table * error_weights).lpNorm<1>();
  }
  return estimate;
}

}  // namespace saddlefield::meanfield
