#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "analysis/theory/constants.hpp"
#include "formula/game.hpp"
#include "saddlefield/certificate.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {
namespace {

/// Samples are as many as this many operations allow, within the two limits.
constexpr std::size_t kSamplingWork = 20'000'000;
constexpr std::size_t kFewestSamples = 1000;
constexpr std::size_t kMostSamples = 100'000;
constexpr int kRadiiTried = 64;

struct Chord {
  double length = 0;
  double curvature = 0;  ///< The mean along it.
};

struct PlayerSamples {
  std::vector<Chord> chords;
  /// Of the opponent's gradient, in this player's position.
  double lipschitz = 0;
};

PlayerSamples sample_player(const formula::Game& game, Side side, double extent) {
  const Side other = side == Side::kX ? Side::kY : Side::kX;
  const std::size_t dim = game.domain(side).dim;
  const std::size_t other_dim = game.domain(other).dim;
  const std::size_t count = std::clamp(kSamplingWork / (game.operation_count() + dim + other_dim),
                                       kFewestSamples, kMostSamples);
  std::mt19937_64 engine(side == Side::kX ? 1 : 2);
  const auto uniform = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  const auto draw = [&](const Domain& domain) {
    std::vector<double> points(count * domain.dim);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool torus = domain.kind == Domain::Kind::kTorus;
      points[i] = torus ? domain.high[i % domain.dim] * uniform() : extent * (2 * uniform() - 1);
    }
    return points;
  };
  const std::vector<double> opponents = draw(game.domain(other));
  const std::vector<double> starts = draw(game.domain(side));
  std::vector<double> ends = draw(game.domain(side));
  // Every other chord is short, to see the Hessian itself.
  for (std::size_t i = 0; i < count; i += 2) {
    const double share = std::pow(1e-3, uniform());
    for (std::size_t k = i * dim; k < (i + 1) * dim; ++k) {
      ends[k] = std::lerp(starts[k], ends[k], share);
    }
  }
  const auto change_of_gradient = [&](Side with_respect_to) {
    const auto at = [&](const std::vector<double>& points) {
      return side == Side::kX ? game.gradients(with_respect_to, points, opponents)
                              : game.gradients(with_respect_to, opponents, points);
    };
    std::vector<double> change = at(ends);
    std::ranges::transform(change, at(starts), change.begin(), std::minus<>());
    return change;
  };
  const std::vector<double> own = change_of_gradient(side);
  const std::vector<double> cross = change_of_gradient(other);

  PlayerSamples samples;
  for (std::size_t i = 0; i < count; ++i) {
    double squared = 0, along = 0, moved = 0;
    for (std::size_t k = i * dim; k < (i + 1) * dim; ++k) {
      squared += (ends[k] - starts[k]) * (ends[k] - starts[k]);
      along += (ends[k] - starts[k]) * own[k];
    }
    for (std::size_t k = i * other_dim; k < (i + 1) * other_dim; ++k) moved += cross[k] * cross[k];
    if (!std::isfinite(along + moved)) {
      throw NumericalError("The payoff's gradient is not finite at a sampled point. Lower extent.");
    }
    if (squared == 0) continue;
    samples.chords.push_back({std::sqrt(squared), (side == Side::kX ? along : -along) / squared});
    samples.lipschitz = std::max(samples.lipschitz, std::sqrt(moved / squared));
  }
  return samples;
}

/// Nothing if the chords beyond `radius` are not all convex.
std::optional<CurvatureProfile> sampled_profile(const PlayerSamples& samples, const Domain& domain,
                                                double radius) {
  const bool torus = domain.kind == Domain::Kind::kTorus;
  CurvatureProfile profile{.kappa = std::numeric_limits<double>::infinity(), .radius = radius};
  for (const Chord& chord : samples.chords) {
    if (torus || chord.length < radius) {
      profile.m = std::max(profile.m, -chord.curvature);
    } else {
      profile.kappa = std::min(profile.kappa, chord.curvature);
    }
  }
  if (torus) return CurvatureProfile::torus(domain, profile.m);
  return profile.kappa > 0 && std::isfinite(profile.kappa) ? std::optional(profile) : std::nullopt;
}

void refute_player(const PlayerSamples& samples, const CurvatureProfile& profile, double lipschitz,
                   const std::string& player, const io::Field& table) {
  constexpr double kRounding = 1e-6;
  double scale = samples.lipschitz;
  double near = std::numeric_limits<double>::infinity();
  double far = near;
  for (const Chord& chord : samples.chords) {
    double& least = profile.compact || chord.length < profile.radius ? near : far;
    least = std::min(least, chord.curvature);
    scale = std::max(scale, std::abs(chord.curvature));
  }
  const auto refuse = [&](const std::string& key, const char* relation, double seen) {
    table[key].fail(fmt::format(
        "is not a bound for this payoff: sampled points show that it must be {} {:.6g}.", relation,
        seen));
  };
  const double slack = kRounding * scale;
  if (far < profile.kappa - slack) refuse("kappa_" + player, "at most", far);
  if (-near > profile.m + slack) refuse("m_" + player, "at least", -near);
  if (samples.lipschitz > lipschitz + slack) {
    refuse(player == "x" ? "L_X" : "L_Y", "at least", samples.lipschitz);
  }
}

}  // namespace

void theory::refute_constants(const Experiment& experiment, const ContractionConstants& constants,
                              const io::Field& table) {
  const double extent = read_extent(table);
  const formula::Game game(experiment);
  refute_player(sample_player(game, Side::kX, extent), constants.x, constants.l_x, "x", table);
  refute_player(sample_player(game, Side::kY, extent), constants.y, constants.l_y, "y", table);
}

std::optional<ContractionConstants> estimate_constants(const Experiment& experiment, double extent,
                                                       std::optional<double> radius) {
  theory::check_certifiable(experiment.x.domain, experiment.where("x.domain"));
  theory::check_certifiable(experiment.y.domain, experiment.where("y.domain"));
  if (!(extent > 0) || std::isinf(extent)) throw InputError("extent must be a positive number.");
  const formula::Game game(experiment);
  const PlayerSamples x = sample_player(game, Side::kX, extent);
  const PlayerSamples y = sample_player(game, Side::kY, extent);

  std::optional<ContractionConstants> best;
  double best_strength = -1;
  for (int k = 0; k < (radius ? 1 : kRadiiTried); ++k) {
    const double tried = radius.value_or(1.5 * extent * k / kRadiiTried);
    const auto x_profile = sampled_profile(x, experiment.x.domain, tried);
    const auto y_profile = sampled_profile(y, experiment.y.domain, tried);
    if (!x_profile || !y_profile) continue;
    const ContractionConstants constants{*x_profile, *y_profile, x.lipschitz, y.lipschitz};
    const Contraction sharp = certify(constants, experiment.dynamics.beta.value, 1).sharp;
    if (sharp.x.c * sharp.y.c > best_strength) {
      best_strength = sharp.x.c * sharp.y.c;
      best = constants;
    }
  }
  return best;
}

}  // namespace saddlefield
