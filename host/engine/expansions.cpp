#include "engine/expansions.hpp"

#include <algorithm>
#include <cmath>

namespace saddlefield::engine {

Expansions::Expansions(const plan::Ladder& ladder, const Experiment& experiment)
    : ladder_(ladder),
      tolerance_(experiment.compute.tolerance),
      counts_{experiment.x.n, experiment.y.n} {}

double Expansions::step_seconds(const plan::Plan& plan, const plan::SpectralSize& size) const {
  return plan::Cost(plan, size).step(counts_[0], counts_[1]);
}

Fit Expansions::fit(std::size_t rung, const std::vector<double>& parameters, const Frame& frame,
                    double patience) {
  // A drift is a mean of gradients and so smaller than the largest, by a factor that is not known
  // in advance. Each level leaves more room for it.
  constexpr std::array<double, plan::Recipe::kSpectralLevels> kRoom{0.2, 2e-3, 1e-6};
  constexpr std::size_t kMostRememberedEntries = 1'000'000;
  constexpr std::size_t kMostRememberedFits = 256;
  constexpr double kSmallestBudget = 5e-3;
  const plan::Plan& plan = ladder_.plan(rung);
  const double rival = std::isinf(patience) ? HUGE_VAL : ladder_.swept_seconds();
  const Fit unprofitable{nullptr, "for so few particles, sweeping costs less"};
  plan::SpectralSize least;
  for (const int side : {0, 1})
    least.terms[side] = static_cast<std::size_t>(std::pow(5, plan.player[side].axes.size()));
  if (step_seconds(plan, least) > rival) return unprofitable;

  const plan::SpectralRequest request{
      spectral_intervals(plan, frame),
      std::max(tolerance_ * kRoom[ladder_.recipe(rung).spectral_level], 1e-15),
      std::max(patience * rival, kSmallestBudget)};
  std::size_t remembered = 0;
  for (const auto& entry : known_) remembered += entry.second->size().entries;
  const Key key{rung, parameters, request.intervals};
  if (!known_.contains(key) &&
      (remembered > kMostRememberedEntries || known_.size() > kMostRememberedFits))
    known_.clear();
  auto& expansion = known_[key];
  if (!expansion || (expansion->over_budget && expansion->cost <= request.budget)) {
    expansion = std::make_shared<const plan::Expansion>(plan::expand(plan, parameters, request));
  }
  if (expansion->cost > request.budget)
    return {nullptr, "fitting one would cost more than it saves"};
  if (!expansion->failure.empty()) return {nullptr, expansion->failure};
  return step_seconds(plan, expansion->size()) > rival ? unprofitable : Fit{expansion, {}};
}

}  // namespace saddlefield::engine
