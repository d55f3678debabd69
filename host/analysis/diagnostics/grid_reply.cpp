#include "analysis/diagnostics/grid_reply.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/diagnostics/estimator.hpp"
#include "analysis/diagnostics/panels.hpp"
#include "analysis/diagnostics/resampler.hpp"
#include "analysis/diagnostics/search.hpp"

namespace saddlefield::diagnostics {
namespace {

using meanfield::cost_sign;
using meanfield::Values;

/// The equilibrium's grid resolves a response whose log density differs from the equilibrium's by
/// no more than this range.
constexpr double kSmallTilt = 6;

Values scaled(Values values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// For a domain with a grid.
std::vector<double> probe_point(const Domain& domain) {
  if (domain.kind == Domain::Kind::kSphere) {
    return meanfield::lattice_points(
        domain, domain.dim == 2 ? meanfield::Lattice{{0.7}} : meanfield::Lattice{{1.1}, {0.7}});
  }
  std::vector<double> point{0.19, 0.71};
  point.resize(domain.dim);
  for (std::size_t k = 0; k < domain.low.size(); ++k) {
    point[k] = std::lerp(domain.low[k], domain.high[k], point[k]);
  }
  return point;
}

class GridReplyEstimator final : public Estimator {
 public:
  GridReplyEstimator(formula::Game game, meanfield::PayoffOperator payoff,
                     std::shared_ptr<const meanfield::GridEquilibrium> equilibrium, Side side,
                     std::size_t n, Wanted wanted)
      : game_(std::move(game)),
        payoff_(std::move(payoff)),
        equilibrium_(std::move(equilibrium)),
        side_(side),
        replier_(meanfield::opponent(side)),
        wanted_(wanted),
        panels_(panels_of(payoff_.grid(side))) {
    method.best_reply = "from the extremes of the potentials, interpolated between a grid's nodes";
    const meanfield::Grid& own = payoff_.grid(side);
    const auto nodes = static_cast<double>(own.size() + payoff_.grid(replier_).size());
    const double per_particle =
        (own.axes().size() == 1 ? 8 : 30) + (own.domain().kind == Domain::Kind::kSphere ? 40 : 0);
    seconds = 1e-9 * (per_particle * static_cast<double>(n) + (wanted.ni ? 100 : 10) * nodes +
                      0.3 * static_cast<double>(payoff_.cost()));
    // Far from the equilibrium, a response needs a finer and wider window of its own.
    if (wanted.ni && own.is_window()) seconds += 6e-5;
    if (!equilibrium_) return;

    method.response_kl = "by quadrature";
    probe_ = probe_values(game_, side, own);
    method.probe = probe_method(game_, side);
    const int draws = nodes > 4096 ? 4 : 16;
    Resampler resample;
    for (int draw = 0; draw < draws; ++draw) {
      Readings drawn;
      measure(on_own_grid(resample(equilibrium_->laws[side].masses, n)), drawn);
      floor.response_kl += drawn.response_kl / draws;
      floor.best_reply += drawn.best_reply / draws;
    }
  }

  void read(Statistics& cloud, Readings& readings) const override {
    const meanfield::Grid& own = payoff_.grid(side_);
    const std::vector<double> sums = cloud.panel_sums(panels_, own.domain().kind);
    const std::size_t width = own.axes().size() == 1 ? statistics::PanelTerms<1>::kWidth
                                                     : statistics::PanelTerms<2>::kWidth;
    const bool all_inside = sums[sums.size() - width] == 0;
    if (all_inside) {
      Values masses = masses_from_sums(own, sums);
      readings.probe = std::inner_product(probe_.begin(), probe_.end(), masses.begin(), 0.0);
      measure(on_own_grid(std::move(masses)), readings);
    } else {
      const Reply reply = past_window(cloud);
      readings.probe =
          game_.potential(replier_, probe_point(game_.domain(replier_)), reply.opponents)[0];
      measure(reply, readings);
    }
  }

 private:
  [[nodiscard]] Reply on_own_grid(Values masses) const {
    Reply reply{game_, replier_, payoff_.grid(replier_), payoff_.potential(replier_, masses), {}};
    const meanfield::Grid& own = payoff_.grid(side_);
    if (reply.grid.is_window()) {
      reply.opponents = {own.domain().dim, own.points(), std::move(masses)};
    }
    return reply;
  }

  /// A cloud that leaves the equilibrium's window is reduced on a window of its own.
  [[nodiscard]] Reply past_window(Statistics& cloud) const {
    const meanfield::Grid& own = payoff_.grid(side_);
    std::vector<meanfield::Axis> axes;
    for (std::size_t a = 0; a < own.axes().size(); ++a) {
      const auto [low, high] = cloud.range(a);
      const meanfield::Axis& axis = own.axes()[a];
      const double width = (axis.high() - axis.low()) / static_cast<double>(axis.panels());
      const double margin = width / 4 + 1e-9 * std::abs(low);
      const double panels =
          std::clamp((high - low) / width, 1.0, own.axes().size() == 1 ? 128. : 6.);
      axes.push_back(
          meanfield::open_axis(low - margin, high + margin, static_cast<std::size_t>(panels)));
    }
    const meanfield::Grid window = own.with_axes(std::move(axes));
    Cloud atoms{own.domain().dim, window.points(),
                masses_from_sums(window, cloud.panel_sums(panels_of(window), own.domain().kind))};
    Values potential = meanfield::cloud_potential(game_, payoff_, replier_, atoms);
    return {game_, replier_, payoff_.grid(replier_), std::move(potential), std::move(atoms)};
  }

  void measure(const Reply& reply, Readings& readings) const {
    if (!std::ranges::all_of(reply.potential, [](double value) { return std::isfinite(value); })) {
      readings.best_reply = readings.response_kl = INFINITY;
      return;
    }
    if (wanted_.gap) readings.best_reply = reply.best_gain();
    if (wanted_.ni && equilibrium_) readings.response_kl = reply.divergence_from(*equilibrium_);
  }

  formula::Game game_;
  meanfield::PayoffOperator payoff_;
  std::shared_ptr<const meanfield::GridEquilibrium> equilibrium_;
  Side side_, replier_;
  Wanted wanted_;
  std::vector<Partition> panels_;
  Values probe_;  ///< Empty without an equilibrium.
};

}  // namespace

double Reply::best_gain() const {
  Peak peak = highest_point(grid, scaled(potential, -cost_sign(replier)));
  if (!peak.at_open_edge) return peak.value;
  return std::max(peak.value, climb_from(game, replier, opponents, std::move(peak.point)));
}

double Reply::divergence_from(const meanfield::Law& law, double beta) const {
  const double tolerance = grid.axes().size() == 1 ? 1e-7 : 1e-4;
  const auto response =
      meanfield::gibbs_response(game, beta, replier, grid, potential, opponents, tolerance);
  if (!response) return INFINITY;
  const double mean_exponent = -cost_sign(replier) * beta * law.mean(potential);
  return std::max(0.0, law.negative_entropy() - mean_exponent + response->log_normaliser);
}

double Reply::divergence_from(const meanfield::GridEquilibrium& equilibrium) const {
  // The response is the equilibrium tilted by exp(tilt), so KL = log E exp(tilt - E tilt).
  const meanfield::GibbsLaw& law = equilibrium.laws[replier];
  Values tilt = potential;
  for (std::size_t i = 0; i < tilt.size(); ++i) {
    tilt[i] =
        cost_sign(replier) * equilibrium.beta * (equilibrium.potentials[replier][i] - tilt[i]);
  }
  const auto [least, most] = std::ranges::minmax(tilt);
  if (most - least > kSmallTilt) return divergence_from(law, equilibrium.beta);
  const double mean = law.mean(tilt);
  for (double& value : tilt) value = std::expm1(value - mean) - (value - mean);
  return std::log1p(law.mean(tilt));
}

Values probe_values(const formula::Game& game, Side side, const meanfield::Grid& grid) {
  const std::vector<double> point = probe_point(game.domain(meanfield::opponent(side)));
  return side == Side::kX ? game.table(grid.points(), point) : game.table(point, grid.points());
}

double probe_spread(const formula::Game& game, Side side, const meanfield::Law& law) {
  Values values = probe_values(game, side, law.grid);
  const double mean = law.mean(values);
  for (double& value : values) value = (value - mean) * (value - mean);
  return std::sqrt(law.mean(values));
}

std::string probe_method(const formula::Game& game, Side side) {
  const Side other = meanfield::opponent(side);
  return fmt::format(
      "the mean over {} of the payoff at {} = ({:.6g}); it shows the verdict any motion that the "
      "moments miss",
      meanfield::name_of(side), meanfield::name_of(other),
      fmt::join(probe_point(game.domain(other)), ", "));
}

std::unique_ptr<Estimator> grid_reply_estimator(
    const formula::Game& game, const meanfield::PayoffOperator& payoff,
    std::shared_ptr<const meanfield::GridEquilibrium> equilibrium, Side side, std::size_t n,
    Wanted wanted) {
  return std::make_unique<GridReplyEstimator>(game, payoff, std::move(equilibrium), side, n,
                                              wanted);
}

}  // namespace saddlefield::diagnostics
