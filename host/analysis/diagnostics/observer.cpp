#include "analysis/diagnostics/observer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/instruments.hpp"
#include "analysis/distance/tasks.hpp"

namespace saddlefield::diagnostics {
namespace {

/// A row that costs less than this is not worth waking a second thread for.
constexpr double kParallelSeconds = 1e-3;
/// The estimators' figures are for a warm cache, which the steps between rows have emptied.
constexpr double kColdCache = 1.3;
/// From this size the loops over one cloud share out well among threads.
constexpr std::size_t kLargeCloud = 200'000;
/// A GPU measures a cloud in dozens of launches, which a smaller one than this does not repay.
constexpr std::size_t kSmallestOnGpu = 8192;

std::unique_ptr<Statistics> statistics_for([[maybe_unused]] const CloudView& cloud, int threads) {
#if SADDLEFIELD_HAS_CUDA
  if (cloud.on_gpu) return gpu_statistics(cloud.coordinates);
#endif
  return cpu_statistics(threads);
}

/// The clouds in the order x, y, x, y, where they are best measured. `copies` holds any that move.
std::vector<CloudView> clouds_of(std::span<const Sample> replicas,
                                 [[maybe_unused]] std::vector<std::vector<double>>& copies) {
  std::vector<CloudView> clouds;
  for (const Sample& sample : replicas) clouds.insert(clouds.end(), {sample.x, sample.y});
  if (!clouds[0].on_gpu || std::max(clouds[0].n, clouds[1].n) >= kSmallestOnGpu) return clouds;
#if SADDLEFIELD_HAS_CUDA
  copies.resize(clouds.size());
  for (std::size_t k = 0; k < clouds.size(); ++k) clouds[k] = copy_to_host(clouds[k], copies[k]);
#endif
  return clouds;
}

}  // namespace

struct Observer::Parts {
  Parts(const Experiment& experiment, Wanted wanted)
      : instruments(choose_instruments(experiment, wanted)),
        layout(experiment, experiment.dynamics.replicas, wanted, instruments.offered),
        setting(layout.setting()),
        threads(transport::usable_threads(experiment.compute.threads)) {
    const Algorithm algorithm = experiment.dynamics.algorithm;
    const bool weighted = algorithm == Algorithm::kWeighted || algorithm == Algorithm::kMirrorProx;
    for (const Side side : meanfield::kSides) {
      const Player& player = experiment.player(side);
      Setting::Player& scales = side == Side::kX ? setting.x : setting.y;
      scales = instruments.scales[side];
      scales.domain = player.domain;
      scales.n = player.n;
      const bool faster = (side == Side::kY) == (experiment.dynamics.eta.value >= 1);
      if (algorithm == Algorithm::kAlternating && faster) {
        scales.substeps = experiment.dynamics.inner_steps;
      }
      // Weight passes between wells without crossing the barrier.
      if (weighted) scales.relaxation_time = 0;
      const double per_coordinate = player.domain.kind == Domain::Kind::kTorus ? 2e-9 : 5e-10;
      seconds += 1e-6 + static_cast<double>(player.domain.dim) *
                            (3e-7 + per_coordinate * static_cast<double>(player.n));
      for (const auto& estimator : instruments.estimators[side]) {
        seconds += (weighted ? 1.6 : 1) * estimator->seconds;
      }
    }
    setting.linear = instruments.linear;
    seconds *= kColdCache * static_cast<double>(experiment.dynamics.replicas);
  }

  [[nodiscard]] PlayerValues measure(Statistics& cloud, Side side, const CloudView& view) const {
    cloud.load(view);
    PlayerValues values;
    const Setting::Player& player = side == Side::kX ? setting.x : setting.y;
    for (std::size_t k = 0; k < view.dim; ++k) {
      values.moments.push_back(
          player.domain.kind == Domain::Kind::kTorus
              ? circular_moments(cloud.first_harmonic(k, player.domain.high[k]),
                                 player.domain.high[k])
              : cloud.mean_and_variance(k));
    }
    // Unequal weights sample like fewer particles.
    values.effective_size = cloud.effective_size();
    const double loss = static_cast<double>(player.n) / values.effective_size;
    for (const auto& estimator : instruments.estimators[side]) {
      estimator->read(cloud, values.readings);
      values.floors.w1 += estimator->floor.w1 * std::sqrt(loss);
      values.floors.w2 += estimator->floor.w2 * std::sqrt(loss);
      values.floors.kl += estimator->floor.kl * loss;
      values.floors.response_kl += estimator->floor.response_kl * loss;
      values.floors.best_reply += estimator->floor.best_reply;
    }
    return values;
  }

  Instruments instruments;
  Layout layout;
  Setting setting;
  int threads;
  double seconds = 0;
  /// One for each thread that measures clouds side by side; they keep their scratch memory.
  std::vector<std::unique_ptr<Statistics>> workers;
  std::vector<std::vector<double>> host_copies;
};

Observer::Observer(const Experiment& experiment)
    : parts_(std::make_unique<Parts>(experiment, wanted_by(experiment))) {}
Observer::Observer(Observer&&) noexcept = default;
Observer& Observer::operator=(Observer&&) noexcept = default;
Observer::~Observer() = default;

const Columns& Observer::columns() const { return parts_->layout.columns(); }
double Observer::seconds_per_row() const { return parts_->seconds; }
Setting Observer::setting() const { return parts_->setting; }

std::optional<io::GridLaw> Observer::equilibrium(Side side) const {
  const std::optional<meanfield::Law>& law = parts_->instruments.laws[side];
  return law ? std::optional(to_grid_law(*law)) : std::nullopt;
}

std::vector<double> Observer::row(std::uint64_t step, double time,
                                  std::span<const Sample> replicas) {
  Parts& parts = *parts_;
  const std::vector<CloudView> clouds = clouds_of(replicas, parts.host_copies);
  const bool large = std::max(clouds[0].n, clouds[1].n) >= kLargeCloud;
  const bool side_by_side = !clouds[0].on_gpu && !large && parts.seconds > kParallelSeconds;
  const std::size_t workers =
      side_by_side ? std::min(clouds.size(), static_cast<std::size_t>(parts.threads)) : 1;
  while (parts.workers.size() < workers) {
    parts.workers.push_back(statistics_for(clouds[0], large ? parts.threads : 1));
  }

  std::vector<ReplicaValues> values(replicas.size());
  transport::for_each_task(workers, parts.threads, [&](std::size_t worker) {
    for (std::size_t cloud = worker; cloud < clouds.size(); cloud += workers) {
      const Side side = meanfield::kSides[cloud % 2];
      values[cloud / 2].players[side] = parts.measure(*parts.workers[worker], side, clouds[cloud]);
    }
  });
  for (std::size_t k = 0; k < replicas.size(); ++k) values[k].observables = replicas[k].observables;
  return parts.layout.row(step, time, values);
}

}  // namespace saddlefield::diagnostics
