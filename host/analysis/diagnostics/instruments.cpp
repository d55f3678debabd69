#include "analysis/diagnostics/instruments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "analysis/diagnostics/grid_reply.hpp"
#include "analysis/diagnostics/landscape.hpp"
#include "base/sampling.hpp"
#include "plan/ladder.hpp"

namespace saddlefield::diagnostics {
namespace {

using meanfield::Grid;
using meanfield::GridEquilibrium;
using meanfield::kSides;
using meanfield::opponent;
using meanfield::Pair;

double speed_of(const Experiment& experiment, Side side) {
  return side == Side::kX ? 1 : experiment.dynamics.eta.value;
}

GridTarget grid_target(const formula::Game& game,
                       const std::shared_ptr<const GridEquilibrium>& equilibrium, Side side) {
  const auto log_density = [game, equilibrium, side](std::span<const double> points) {
    const meanfield::GibbsLaw& law = equilibrium->laws[side];
    std::vector<double> logs = law.grid.interpolate(law.log_density, points);
    const std::size_t dim = law.grid.domain().dim;
    std::optional<Cloud> others;
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const auto point = points.subspan(i * dim, dim);
      if (law.grid.contains(point)) continue;
      if (!others) others = equilibrium->laws[opponent(side)].atoms(1e-9);
      logs[i] = -meanfield::cost_sign(side) * equilibrium->beta *
                    game.potential(side, point, *others)[0] -
                law.log_normaliser;
    }
    return logs;
  };
  return {equilibrium->laws[side], log_density};
}

/// A Gaussian of one or two dimensions on a window of eight standard deviations.
GridTarget gaussian_target(const Gaussian& gaussian, const Domain& domain) {
  const std::vector<double>& c = gaussian.covariance;
  const bool plane = domain.dim == 2;
  // The second coordinate, given the first, has this slope and variance.
  const double slope = plane ? c[1] / c[0] : 0;
  const double variance = plane ? c[3] - slope * c[1] : 1;
  const double log_peak =
      -std::log(std::pow(2 * statistics::kPi, domain.dim) * c[0] * variance) / 2;
  const auto log_density = [=, mean = gaussian.mean, first = c[0]](std::span<const double> points) {
    std::vector<double> logs(points.size() / mean.size());
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const double u = points[i * mean.size()] - mean[0];
      const double v = plane ? points[2 * i + 1] - mean[1] - slope * u : 0;
      logs[i] = log_peak - (u * u / first + v * v / variance) / 2;
    }
    return logs;
  };
  std::vector<meanfield::Axis> axes;
  for (std::size_t k = 0; k < domain.dim; ++k) {
    const double reach = 8 * std::sqrt(c[k * domain.dim + k]);
    axes.push_back(
        meanfield::open_axis(gaussian.mean[k] - reach, gaussian.mean[k] + reach, plane ? 8 : 16));
  }
  const Grid grid(domain, std::move(axes));
  return {{grid, log_density(grid.points())}, log_density};
}

/// Whether the bins of a plane, which follow the axes, can resolve this Gaussian.
bool fits_a_grid(const Gaussian& gaussian) {
  const std::vector<double>& c = gaussian.covariance;
  return c.size() == 1 || (c.size() == 4 && c[1] * c[1] < 0.9 * c[0] * c[3]);
}

/// The largest error with which `side`'s grid interpolates slices of the payoff, relative to them.
double interpolation_error(const formula::Game& game, Side side, const Grid& grid) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
  const std::vector<double> points = scatter(game.domain(side), 512, random);
  double worst = 0;
  for (int slice = 0; slice < 8; ++slice) {
    const Cloud other{
        game.domain(opponent(side)).dim, scatter(game.domain(opponent(side)), 1, random), {}};
    const std::vector<double> exact = game.potential(side, points, other);
    const std::vector<double> found =
        grid.interpolate(game.potential(side, grid.points(), other), points);
    const double scale =
        std::abs(std::ranges::max(exact, {}, [](double v) { return std::abs(v); }));
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const double error = std::abs(found[i] - exact[i]) / (scale + 1e-300);
      if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
    }
  }
  return worst;
}

/// The payoff on even grids that resolve it, if both domains are bounded and such grids are small.
std::optional<meanfield::PayoffOperator> even_payoff(const formula::Game& game) {
  std::vector<Grid> grids;
  double tolerance = 0;
  for (const Side side : kSides) {
    const Domain& domain = game.domain(side);
    if (domain.kind == Domain::Kind::kEuclidean || meanfield::why_no_grid(domain, side)) {
      return std::nullopt;
    }
    Grid grid = Grid::uniform(domain, 4);
    const bool line = grid.axes().size() == 1;
    const double allowed = line ? 1e-12 : 1e-7;
    while (interpolation_error(game, side, grid) > allowed) {
      if (grid.size() >= (line ? 4096 : 16384)) return std::nullopt;
      grid = grid.halved();
    }
    grids.push_back(grid);
    tolerance = std::max(tolerance, allowed / 10);
  }
  try {
    return meanfield::PayoffOperator(game, {grids[0], grids[1]}, tolerance, 1U << 22U);
  } catch (const NumericalError&) {
    return std::nullopt;
  }
}

class InstrumentMaker {
 public:
  InstrumentMaker(const Experiment& experiment, Wanted wanted)
      : experiment_(experiment),
        game_(experiment),
        wanted_(wanted),
        beta_(experiment.dynamics.beta.value) {}

  Instruments make() && {
    std::string& why = result_.offered.why_no_distances;
    if (!experiment_.dynamics.beta.formula.empty()) {
      why = "Beta changes with time, so there is no one equilibrium to compare with.";
    } else if (std::isinf(beta_)) {
      why = "With beta = inf there is no regularised equilibrium to compare with.";
    }
    try {
      if (const auto saddle = meanfield::gaussian_equilibrium(game_, 1)) {
        for_quadratic(*saddle);
      } else if (why.empty()) {
        for_grids(std::make_shared<const GridEquilibrium>(
            meanfield::solve_on_grids(game_, beta_, meanfield::Effort::for_diagnostics(game_))));
      }
    } catch (const NoEquilibrium& error) {
      why = error.what();
      result_.offered.escapes = true;
      return std::move(result_);
    } catch (const Error& error) {
      why = error.what();
      result_.estimators = {};
      result_.offered.methods = {};
    }
    result_.offered.sampling_floors = result_.offered.gap_floor = why.empty();
    if (wanted_.gap && result_.offered.methods.x.best_reply.empty()) for_gap_alone();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t count(Side side) const { return experiment_.player(side).n; }

  void add(Side side, std::unique_ptr<Estimator> estimator) {
    using Methods = PerMeasure<std::string>;
    for (const auto field : {&Methods::w1, &Methods::w2, &Methods::kl, &Methods::response_kl,
                             &Methods::best_reply, &Methods::probe}) {
      result_.offered.methods[side].*field += estimator->method.*field;
    }
    result_.estimators[side].push_back(std::move(estimator));
  }

  void add_target(Side side, GridTarget target) {
    result_.laws[side] = target.law;
    set_scales(result_.scales[side], target.law, experiment_, side);
    if (!wanted_.needs_distances()) return;
    const auto estimator = target.law.grid.axes().size() == 1 ? line_estimator : plane_estimator;
    add(side, estimator(std::move(target), count(side), wanted_));
  }

  void for_grids(const std::shared_ptr<const GridEquilibrium>& equilibrium) {
    for (const Side side : kSides) {
      add_target(side, grid_target(game_, equilibrium, side));
      if (!wanted_.ni && !wanted_.gap) continue;
      add(side, grid_reply_estimator(game_, equilibrium->payoff, equilibrium, side, count(side),
                                     wanted_));
      result_.scales[side].probe_spread = probe_spread(game_, side, equilibrium->laws[side]);
    }
  }

  /// `saddle` is the equilibrium at beta = 1.
  void for_quadratic(const Pair<Gaussian>& saddle) {
    result_.linear = true;
    const bool regularised = result_.offered.why_no_distances.empty();
    const formula::QuadraticForm form = game_.quadratic().value();
    for (const Side side : kSides) {
      if (wanted_.gap || (wanted_.ni && regularised)) {
        auto reply = quadratic_reply_estimator(form, saddle, beta_, side, count(side));
        if (!regularised) reply->method.response_kl.clear();
        add(side, std::move(reply));
      }
      if (!regularised) continue;
      Gaussian gaussian = saddle[side];
      for (double& entry : gaussian.covariance) entry /= beta_;
      if (fits_a_grid(gaussian)) {
        add_target(side, gaussian_target(gaussian, game_.domain(side)));
        continue;
      }
      Setting::Player& scales = result_.scales[side];
      scales.width = scales.spread = std::sqrt(std::ranges::max(gaussian.covariance));
      scales.relaxation_time = beta_ * scales.spread * scales.spread / speed_of(experiment_, side);
      // The step's bias in KL adds up over the coordinates, as the squared curvatures do.
      const std::vector<double>& curvature = side == Side::kX ? form.q : form.r;
      scales.stiffness =
          speed_of(experiment_, side) *
          std::sqrt(std::inner_product(curvature.begin(), curvature.end(), curvature.begin(), 0.0));
      if (wanted_.needs_distances()) add(side, gaussian_estimator(gaussian, count(side), wanted_));
    }
  }

  void for_gap_alone() {
    const std::optional<meanfield::PayoffOperator> payoff = even_payoff(game_);
    for (const Side side : kSides) {
      add(side, payoff ? grid_reply_estimator(game_, *payoff, nullptr, side, count(side), wanted_)
                       : search_reply_estimator(game_, side, count(side)));
    }
  }

  const Experiment& experiment_;
  formula::Game game_;
  Wanted wanted_;
  double beta_;
  Instruments result_;
};

}  // namespace

Instruments choose_instruments(const Experiment& experiment, Wanted wanted) {
  Instruments instruments;
  if (wanted.needs_distances() || wanted.gap)
    instruments = InstrumentMaker(experiment, wanted).make();
  instruments.offered.weighted = plan::is_weighted(experiment);
  return instruments;
}

void set_scales(Setting::Player& player, const meanfield::Law& law, const Experiment& experiment,
                Side side) {
  const Landscape landscape = survey(law);
  const double diffusion = speed_of(experiment, side) / experiment.dynamics.beta.value;
  player.spread = landscape.spread;
  player.width = std::min(landscape.spread, 1 / std::sqrt(landscape.information));
  player.stiffness = diffusion * landscape.information;
  player.relaxation_time = 2 * landscape.crossing / diffusion;
}

}  // namespace saddlefield::diagnostics
