#include "plan/ladder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/cost.hpp"

namespace saddlefield::plan {
namespace {

constexpr Recipe kSeparated{.separates = true, .spectral_level = 0};

}  // namespace

bool is_weighted(const Experiment& experiment) {
  const Algorithm algorithm = experiment.dynamics.algorithm;
  return algorithm == Algorithm::kWeighted || algorithm == Algorithm::kMirrorProx ||
         !experiment.x.init.particles.weights.empty() ||
         !experiment.y.init.particles.weights.empty();
}

Ladder::Ladder(const Experiment& experiment, formula::Game game, bool on_gpu)
    : game_(std::move(game)),
      setting_{{experiment.x.domain, experiment.y.domain}, is_weighted(experiment), on_gpu},
      counts_{experiment.x.n, experiment.y.n},
      pair_arithmetic_(experiment.compute.precision == Precision::kMixed ? Arithmetic::kMixed
                                                                         : Arithmetic::kDouble),
      averages_(experiment.dynamics.algorithm == Algorithm::kAveraged) {
  const Method method = experiment.compute.method;
  if (method == Method::kPairwise) {
    add_swept(false);
    return;
  }
  const Plan& separated = plan(kSeparated);
  const std::size_t coupled = separated.separation.rest_terms;
  const std::size_t axes =
      std::max(separated.player[0].axes.size(), separated.player[1].axes.size());
  if (coupled > 0 && method == Method::kSeparable) {
    throw InputError(
        fmt::format("{} is \"separable\", but {} of the payoff's terms that couple x and y have no "
                    "finite-rank form of rank up to {}. Use \"auto\".",
                    experiment.where("compute.method"), coupled, kMaxRank));
  }
  if (method == Method::kSpectral) {
    const Plan& whole = plan({.spectral_level = 0});
    const bool fits_whole =
        std::max(whole.player[0].axes.size(), whole.player[1].axes.size()) <= kernels::kMaxAxes;
    if (coupled == 0 ? !fits_whole : axes > kernels::kMaxAxes) {
      throw InputError(
          fmt::format("{} is \"spectral\", but the coupling uses more than {} coordinates of a "
                      "player. Use \"auto\".",
                      experiment.where("compute.method"), kernels::kMaxAxes));
    }
    if (whole.expands()) add_spectral(coupled > 0);
    if (!whole.expands()) add_separable();
    if (recipes_.empty()) {
      throw InputError(fmt::format("{} is \"spectral\". {} Use \"auto\".",
                                   experiment.where("compute.method"), remarks_[0]));
    }
    return;
  }
  if (method == Method::kSeparable) {
    add_separable();
    return;
  }

  // Moments make an average over time exact, where a sweep can only sample the past.
  const double all_swept = seconds({.arithmetic = pair_arithmetic_});
  const Arithmetic best = coupled == 0 && pair_arithmetic_ == Arithmetic::kMixed
                              ? Arithmetic::kFloat
                              : pair_arithmetic_;
  const bool separates = separated.rank() == 0 || averages_ ||
                         seconds({.separates = true, .arithmetic = best}) <= all_swept;
  if (!separates) {
    remarks_.push_back(fmt::format(
        "Terms of rank {} could be separated, but for so few particles sweeping them costs less.",
        separated.rank()));
  }
  if (coupled == 0 && separates) add_separable();
  if (coupled > 0 && axes <= kernels::kMaxAxes) add_spectral(true);
  if (axes > kernels::kMaxAxes) {
    remarks_.push_back(fmt::format(
        "A spectral expansion takes up to {} coordinates of a player, and the coupling uses {}.",
        kernels::kMaxAxes, axes));
  }
  add_swept(separates && coupled > 0);
  if (averages_) swept_seconds_ = std::max(swept_seconds_, 1e-2);
}

void Ladder::add_separable() {
  constexpr Recipe kInFloat{.separates = true, .arithmetic = Arithmetic::kFloat};
  // A very short formula gains less from float than converting to it costs.
  if (pair_arithmetic_ == Arithmetic::kMixed && seconds(kInFloat) < seconds({.separates = true}))
    recipes_.push_back(kInFloat);
  recipes_.push_back({.separates = true});
}

void Ladder::add_spectral(bool separates) {
  // An average over time outlives any one expansion, so it takes the tightest, on a fixed domain.
  const auto is_unbounded = [](const Domain& domain) {
    return domain.kind == Domain::Kind::kEuclidean;
  };
  if (averages_ && std::ranges::any_of(setting_.domains, is_unbounded)) {
    remarks_.emplace_back("An average over time can be expanded only on bounded domains.");
    return;
  }
  for (int level = averages_ ? Recipe::kSpectralLevels - 1 : 0; level < Recipe::kSpectralLevels;
       ++level) {
    recipes_.push_back({.separates = separates, .spectral_level = level});
  }
}

void Ladder::add_swept(bool separates) {
  swept_seconds_ = seconds({.separates = separates, .arithmetic = pair_arithmetic_});
  if (pair_arithmetic_ == Arithmetic::kMixed)
    recipes_.push_back({.separates = separates, .arithmetic = Arithmetic::kMixed});
  recipes_.push_back({.separates = separates});
  recipes_.push_back({.literal = true});
}

const Plan& Ladder::plan(const Recipe& recipe) const {
  // The levels of an expansion share their programs.
  Recipe shared = recipe;
  shared.spectral_level = std::min(recipe.spectral_level, 0);
  for (const auto& known : plans_) {
    if (known->recipe.code() == shared.code()) return *known;
  }
  return *plans_.emplace_back(std::make_unique<const Plan>(game_.model(), setting_, shared));
}

double Ladder::seconds(const Recipe& recipe) const {
  return Cost(plan(recipe), {}).step(counts_[0], counts_[1]);
}

}  // namespace saddlefield::plan
