#include "formula/periodicity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/sampling.hpp"

namespace saddlefield::formula {
namespace {

/// Pairs of test points, and the payoff on them.
class PeriodTest {
 public:
  PeriodTest(const Experiment& experiment, const Evaluator& payoff)
      : experiment_(experiment),
        payoff_(payoff),
        count_(static_cast<std::size_t>(std::clamp(1e5 / (1 + payoff.cost()), 16.0, 512.0))) {
    std::mt19937_64 random(count_);
    points_ = {scatter(experiment.x.domain, count_, random),
               scatter(experiment.y.domain, count_, random)};
    // A narrow bump in x - y shows only where the players meet.
    if (experiment.x.domain == experiment.y.domain) {
      std::copy_n(points_[0].begin(), count_ / 4 * experiment.x.domain.dim, points_[1].begin());
    }
    values_ = evaluate(points_);
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const double value : values_) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    tolerance_ = 1e-6 * (high - low) + 1e-12 * std::max({1.0, std::abs(low), std::abs(high)});
  }

  /// Whether the payoff keeps its values when coordinates `first` to `last` move by periods. Each
  /// moves by its own multiple, so that a change in one cannot cancel a change in another.
  [[nodiscard]] bool holds(Side side, std::size_t first, std::size_t last) const {
    const Domain& domain = experiment_.player(side).domain;
    std::mt19937_64 random(last);
    auto moved = points_;
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t k = first; k < last; ++k) {
        moved[static_cast<int>(side)][i * domain.dim + k] +=
            static_cast<double>(static_cast<int>(random() % 3) - 1) * domain.high[k];
      }
    }
    const std::vector<double> after = evaluate(moved);
    for (std::size_t i = 0; i < count_; ++i) {
      if (std::isfinite(values_[i]) && !(std::abs(after[i] - values_[i]) <= tolerance_))
        return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::vector<double> evaluate(const std::array<std::vector<double>, 2>& at) const {
    std::vector<double> values(count_);
    payoff_({at[0].data(), experiment_.x.domain.dim}, {at[1].data(), experiment_.y.domain.dim},
            count_, values.data());
    return values;
  }

  const Experiment& experiment_;
  const Evaluator& payoff_;
  std::size_t count_;
  std::array<std::vector<double>, 2> points_;
  std::vector<double> values_;
  double tolerance_;
};

}  // namespace

void require_periodic(const Experiment& experiment, const Evaluator& payoff) {
  for (const Side side : {Side::kX, Side::kY}) {
    const Domain& domain = experiment.player(side).domain;
    if (domain.kind != Domain::Kind::kTorus) continue;
    const PeriodTest test(experiment, payoff);
    if (test.holds(side, 0, domain.dim)) continue;
    std::size_t k = 0;
    while (k + 1 < domain.dim && test.holds(side, k, k + 1)) ++k;
    const std::string player = side == Side::kX ? "x" : "y";
    throw InputError(fmt::format(
        "{0} is not periodic in {1}, but {2} lives on a torus of period {3:g}.\nUse sin and cos "
        "of 2*pi*{1}/period, or choose a box domain.",
        experiment.where("payoff"), domain.dim == 1 ? player : fmt::format("{}[{}]", player, k),
        player, domain.high[k]));
  }
}

}  // namespace saddlefield::formula
