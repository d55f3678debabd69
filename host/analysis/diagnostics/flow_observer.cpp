#include "analysis/diagnostics/flow_observer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/densities.hpp"
#include "analysis/diagnostics/grid_reply.hpp"
#include "analysis/diagnostics/instruments.hpp"
#include "analysis/diagnostics/plane_bins.hpp"
#include "analysis/distance/tasks.hpp"
#include "analysis/meanfield/flow.hpp"

namespace saddlefield::diagnostics {
namespace {

using meanfield::Law;

constexpr std::size_t kFlowCellsPerPanel = 32;
constexpr std::size_t kFlowBins = 16;

std::vector<std::array<double, 2>> moments_of(const Law& law) {
  const Domain& domain = law.grid.domain();
  std::vector<std::array<double, 2>> moments;
  meanfield::Values values(law.masses.size());
  for (std::size_t k = 0; k < domain.dim; ++k) {
    const auto mean_of = [&](auto function) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = function(law.grid.points()[i * domain.dim + k]);
      }
      return law.mean(values);
    };
    if (domain.kind == Domain::Kind::kTorus) {
      const double frequency = 2 * statistics::kPi / domain.high[k];
      moments.push_back(
          circular_moments({mean_of([&](double u) { return std::cos(frequency * u); }),
                            mean_of([&](double u) { return std::sin(frequency * u); })},
                           domain.high[k]));
    } else {
      const double mean = mean_of([](double u) { return u; });
      moments.push_back({mean, mean_of([&](double u) { return (u - mean) * (u - mean); })});
    }
  }
  return moments;
}

/// A sum of terms that are not negative, so it keeps its digits as it nears 0.
double law_divergence(const Law& law, const meanfield::GibbsLaw& target) {
  double sum = 0;
  for (std::size_t i = 0; i < law.masses.size(); ++i) {
    const double mass = law.masses[i];
    if (mass < 1e-280) {
      sum += target.masses[i];
      continue;
    }
    const double log_ratio = std::log(mass / law.grid.volumes()[i]) - target.log_density[i];
    sum += log_ratio < -40 ? target.masses[i] : mass * (log_ratio + std::expm1(-log_ratio));
  }
  return sum;
}

/// W1 and W2 to an equilibrium, from laws on its grid. Both laws are reduced in the same way, so
/// the equilibrium itself reads as 0.
class LawRuler {
 public:
  explicit LawRuler(const Law& target) : grid_(target.grid) {
    if (grid_.axes().size() == 2) {
      bins_.emplace(target, kFlowBins);
      centres_ = centres_of(target);
      return;
    }
    const meanfield::Axis& axis = grid_.axes()[0];
    edges_.push_back(axis.low());
    for (std::size_t panel = 0; panel < axis.panels(); ++panel) {
      const std::vector<double> part =
          even_edges(axis.edge(panel), axis.edge(panel + 1), kFlowCellsPerPanel);
      edges_.insert(edges_.end(), part.begin() + 1, part.end());
    }
    below_ = distribution_at(meanfield::LineLaw(target), edges_);
  }

  [[nodiscard]] const meanfield::Grid& grid() const { return grid_; }

  void measure(const Law& law, Wanted wanted, Readings& readings) const {
    if (bins_) return bins_->compare(centres_of(law), centres_, wanted, readings);
    const transport::Wasserstein found =
        density_distances(edges_, distribution_at(meanfield::LineLaw(law), edges_), below_,
                          grid_.axes()[0].ends() == meanfield::Axis::Ends::kPeriodic);
    readings.w1 = found.w1;
    readings.w2 = found.w2;
  }

 private:
  [[nodiscard]] Cloud centres_of(const Law& law) const {
    const PlaneBins& bins = bins_.value();
    return bins.centres(bins.sums_of(bins.masses_of(bins.at_points(law.density()))));
  }

  meanfield::Grid grid_;
  std::vector<double> edges_, below_;
  std::optional<PlaneBins> bins_;
  Cloud centres_;
};

Reply reply_to(const meanfield::Flow& flow, Side side, const Law& law) {
  const Side replier = meanfield::opponent(side);
  const meanfield::Grid& grid = flow.payoff().grid(replier);
  return {flow.game(), replier, grid, flow.payoff().potential(replier, law.masses),
          grid.is_window() ? law.atoms() : Cloud{}};
}

Offered offered_by(const Experiment& experiment, const meanfield::Flow& flow, Wanted wanted) {
  const meanfield::GridEquilibrium* equilibrium = flow.equilibrium();
  Offered offered{.gap_floor = equilibrium != nullptr};
  if (equilibrium == nullptr) offered.why_no_distances = flow.why_no_equilibrium();
  const bool unbounded = flow.law(Side::kX).grid.is_window() || flow.law(Side::kY).grid.is_window();
  offered.escapes = equilibrium == nullptr && unbounded && experiment.dynamics.beta.formula.empty();
  for (const Side side : meanfield::kSides) {
    PerMeasure<std::string>& method = offered.methods[side];
    if (!offered.escapes) {
      method.best_reply = "from the extremes of the potentials, interpolated between the nodes";
    }
    if (equilibrium == nullptr) continue;
    const std::string between =
        flow.law(side).grid.axes().size() == 1
            ? " between the density and the equilibrium, each constant on 4 cells a node"
            : fmt::format(
                  " between the density and the equilibrium, each gathered to its own "
                  "centres of mass in {0} x {0} bins: differences inside a bin are not seen",
                  kFlowBins);
    method.w1 = "exact W1" + between;
    method.w2 = "exact W2" + between;
    method.kl = "KL from the density to the equilibrium, by quadrature";
    method.response_kl = "by quadrature";
    if (wanted.ni || wanted.gap) {
      method.probe = probe_method(flow.game(), side);
    }
  }
  return offered;
}

}  // namespace

struct FlowObserver::Parts {
  Parts(const Experiment& experiment, const meanfield::Flow& flow)
      : wanted(wanted_by(experiment)),
        offered(offered_by(experiment, flow, wanted)),
        layout(experiment, 1, wanted, offered),
        setting(layout.setting()),
        threads(transport::usable_threads(experiment.compute.threads)) {
    const meanfield::GridEquilibrium* equilibrium = flow.equilibrium();
    if (equilibrium == nullptr) return;
    transports_in_a_plane = (wanted.w1 || wanted.w2) && meanfield::has_plane(flow.game());
    setting.linear = flow.game().quadratic() && flow.law(Side::kX).grid.is_window() &&
                     flow.law(Side::kY).grid.is_window();
    for (const Side side : meanfield::kSides) {
      Setting::Player& player = side == Side::kX ? setting.x : setting.y;
      laws[side] = to_grid_law(equilibrium->laws[side]);
      set_scales(player, equilibrium->laws[side], experiment, side);
      player.probe_spread = probe_spread(flow.game(), side, equilibrium->laws[side]);
    }
  }

  PlayerValues measure(const meanfield::Flow& flow, Side side) {
    const Law& law = flow.law(side);
    PlayerValues values{.moments = moments_of(law)};
    const meanfield::GridEquilibrium* equilibrium = flow.equilibrium();
    const bool gap = wanted.gap && !offered.methods[side].best_reply.empty();
    if (gap) values.readings.best_reply = reply_to(flow, side, law).best_gain();
    if (equilibrium == nullptr) {
      // Grids that have moved far may have lost an equilibrium that the first ones held.
      Readings& lost = values.readings;
      lost.w1 = lost.w2 = lost.kl = lost.probe = NAN;
      return values;
    }
    const meanfield::GibbsLaw& target = equilibrium->laws[side];
    if (wanted.needs_kl()) values.readings.kl = law_divergence(law, target);
    if (wanted.w1 || wanted.w2) {
      std::optional<LawRuler>& ruler = rulers[side];
      if (!ruler || !(ruler->grid() == law.grid)) ruler.emplace(target);
      ruler->measure(law, wanted, values.readings);
    }
    if (gap) values.floors.best_reply = reply_to(flow, side, target).best_gain();
    if (!wanted.ni && !wanted.gap) return values;
    if (wanted.ni) {
      values.readings.response_kl = reply_to(flow, side, law).divergence_from(*equilibrium);
    }
    values.readings.probe = law.mean(probe_values(flow.game(), side, law.grid));
    return values;
  }

  Wanted wanted;
  Offered offered;
  Layout layout;
  Setting setting;
  int threads;
  bool transports_in_a_plane = false;
  meanfield::Pair<std::optional<io::GridLaw>> laws;
  meanfield::Pair<std::optional<LawRuler>> rulers;
};

FlowObserver::FlowObserver(const Experiment& experiment, const meanfield::Flow& flow)
    : parts_(std::make_unique<Parts>(experiment, flow)) {}
FlowObserver::FlowObserver(FlowObserver&&) noexcept = default;
FlowObserver& FlowObserver::operator=(FlowObserver&&) noexcept = default;
FlowObserver::~FlowObserver() = default;

const Columns& FlowObserver::columns() const { return parts_->layout.columns(); }
Setting FlowObserver::setting() const { return parts_->setting; }
bool FlowObserver::is_costly() const { return parts_->transports_in_a_plane; }
std::optional<io::GridLaw> FlowObserver::equilibrium(Side side) const { return parts_->laws[side]; }

std::vector<double> FlowObserver::row(std::uint64_t step, double time,
                                      const meanfield::Flow& flow) {
  const formula::Game& game = flow.game();
  ReplicaValues values;
  transport::for_each_task(2, is_costly() ? parts_->threads : 1, [&](std::size_t k) {
    values.players[meanfield::kSides[k]] = parts_->measure(flow, meanfield::kSides[k]);
  });
  for (std::size_t k = 0; k < game.observable_count(); ++k) {
    const Law& law = flow.law(game.observable_side(k));
    values.observables.push_back(law.mean(game.observe(k, law.grid.points())));
  }
  return parts_->layout.row(step, time, {&values, 1});
}

}  // namespace saddlefield::diagnostics
