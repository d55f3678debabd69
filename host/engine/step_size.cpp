#include "engine/step_size.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "base/sampling.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::engine {
namespace {

/// A chosen step is this share of the fastest time scale, which biases a variance by 2%.
constexpr double kAccuracy = 0.04;
constexpr double kLargestChosen = 0.01;

/// dt times a curvature must stay below this for the step to be stable.
double stability_bound(const Dynamics& dynamics) {
  return takes_trial_steps(dynamics.algorithm) ? 1 : 2;
}

/// The largest of 1, 2 or 5 times a power of ten that is at most `value`.
double round_down(double value) {
  const int exponent = static_cast<int>(std::floor(std::log10(value * 1.001)));
  const double power = std::pow(10.0, std::abs(exponent));
  const double leading = 1.001 * (exponent < 0 ? value * power : value / power);
  const double digit = leading >= 5 ? 5 : leading >= 2 ? 2 : 1;
  return exponent < 0 ? digit / power : digit * power;
}

/// How stiff a game is, before the players' rates are applied.
class Stiffness {
 public:
  Stiffness(const Experiment& experiment, const formula::Game& game, std::array<Cloud, 2> sample)
      : dynamics_(experiment.dynamics) {
    constexpr std::size_t kLargestExactGame = 200;
    const auto points = static_cast<std::size_t>(
        std::clamp(std::sqrt(2e6 / static_cast<double>(game.operation_count())), 3.0, 32.0));
    const std::array<Cloud, 2> start{thinned(sample[0], points), thinned(sample[1], points)};
    // Noise takes a cloud all round a torus or sphere, so those are examined everywhere.
    std::array<bool, 2> closed{};
    std::mt19937_64 random(points);
    for (const int side : {0, 1}) {
      const Domain& domain = game.domain(static_cast<Side>(side));
      closed[side] = domain.kind == Domain::Kind::kTorus || domain.kind == Domain::Kind::kSphere;
      if (closed[side]) sample[side].coordinates = scatter(domain, 2 * points, random);
    }
    for (const int side : {0, 1}) {
      const auto player = static_cast<Side>(side);
      const Curvature wide =
          measure_curvature(game, player, sample[side], sample[1 - side], points, 2 * points, true);
      const Curvature now =
          measure_curvature(game, player, start[side], start[1 - side], points, points, false);
      convexity_[side] =
          std::max(quantile(now.convexity, 0.9), closed[side] ? quantile(wide.size, 0.95) : 0);
      size_[side] = std::max(convexity_[side], quantile(wide.size, 1));
      coupling_ = std::max(coupling_, quantile(wide.coupling, 0.9));
    }
    // In the whole space a rotation that is too fast shows itself by blowing up.
    limits_coupling_ = experiment.x.domain.kind != Domain::Kind::kEuclidean &&
                       experiment.y.domain.kind != Domain::Kind::kEuclidean;
    if (experiment.x.domain.kind == Domain::Kind::kEuclidean &&
        experiment.y.domain.kind == Domain::Kind::kEuclidean &&
        dynamics_.algorithm == Algorithm::kLangevin &&
        sample[0].dim + sample[1].dim <= kLargestExactGame) {
      quadratic_ = game.quadratic();
    }
  }

  /// The largest stable dt; infinite if there is no limit.
  [[nodiscard]] double limit(const std::array<double, 2>& rates) const {
    if (quadratic_) return quadratic_limit(rates[1]);
    const double fastest = std::max({rates[0] * convexity_[0], rates[1] * convexity_[1],
                                     limits_coupling_ ? rotation(rates) : 0, 0.0});
    return stability_bound(dynamics_) / fastest;
  }

  [[nodiscard]] double accurate_step(const std::array<double, 2>& rates) const {
    const double fastest = std::max(
        {rates[0] * std::max(1.0, size_[0]), rates[1] * std::max(1.0, size_[1]), rotation(rates)});
    return std::min({kLargestChosen, kAccuracy / fastest, limit(rates) / 5});
  }

 private:
  [[nodiscard]] double rotation(const std::array<double, 2>& rates) const {
    return std::sqrt(rates[0] * rates[1]) * coupling_;
  }

  /// Euler's step keeps a decaying mode z decaying while dt < 2 Re(z) / |z|^2. No step does that
  /// for a mode that only rotates, so such modes set no limit.
  [[nodiscard]] double quadratic_limit(double eta) const {
    using Matrix = Eigen::MatrixXd;
    const auto n = static_cast<Eigen::Index>(quadratic_->a.size());
    const auto m = static_cast<Eigen::Index>(quadratic_->b.size());
    const Eigen::Map<const Matrix> q(quadratic_->q.data(), n, n);
    const Eigen::Map<const Matrix> p_transposed(quadratic_->p.data(), m, n);
    const Eigen::Map<const Matrix> r(quadratic_->r.data(), m, m);
    Matrix means(n + m, n + m);
    means << q, std::sqrt(eta) * p_transposed.transpose(), -std::sqrt(eta) * p_transposed, eta * r;
    double limit = HUGE_VAL;
    for (const Matrix& generator : {means, Matrix(q), Matrix(eta * r)}) {
      if (!generator.allFinite()) continue;
      const Eigen::EigenSolver<Matrix> solver(generator, false);
      for (const std::complex<double>& z : solver.eigenvalues()) {
        if (z.real() > 1e-9 * generator.norm() && std::abs(z) > 1e-6 * generator.norm())
          limit = std::min(limit, 2 * z.real() / std::norm(z));
      }
    }
    return limit;
  }

  Dynamics dynamics_;
  std::array<double, 2> convexity_{};
  std::array<double, 2> size_{};
  double coupling_ = 0;
  bool limits_coupling_;
  std::optional<formula::QuadraticForm> quadratic_;
};

/// Times spread over the run at which schedules are examined; only 0 for constants.
std::vector<double> examined_times(const Dynamics& dynamics) {
  constexpr int kTimes = 32;
  std::vector<double> times{0};
  if (dynamics.eta.formula.empty() && (!dynamics.dt || dynamics.dt->formula.empty())) return times;
  // When the length is given in steps, the end time is not known here; reviews watch the rest.
  for (int k = 1; !dynamics.steps && k < kTimes; ++k) times.push_back(dynamics.time * k / kTimes);
  return times;
}

}  // namespace

Timetable settle_timetable(const Experiment& experiment, const formula::Game& game,
                           const std::array<Cloud, 2>& sample) {
  const Dynamics& dynamics = experiment.dynamics;
  Timetable given(experiment, kLargestChosen);
  if (dynamics.dt && dynamics.allow_unstable) return given;
  const Stiffness stiffness(experiment, game, sample);
  double chosen = kLargestChosen;
  for (const double time : examined_times(dynamics))
    chosen = std::min(chosen, round_down(stiffness.accurate_step(given.rates(time))));
  if (!dynamics.dt) return {experiment, chosen};
  for (const double time : examined_times(dynamics)) {
    const double limit = stiffness.limit(given.rates(time));
    if (given.dt(time) < limit) continue;
    throw InputError(fmt::format(
        "{} is {:g}{}, past this game's stability limit of about {:.3g}.\nUse dt = {:g}, or leave "
        "dt out. To study the unstable discrete map, set dynamics.allow_unstable = true.",
        experiment.where("dynamics.dt"), given.dt(time),
        time > 0 ? fmt::format(" at t = {:g}", time) : "", limit, chosen));
  }
  return given;
}

std::string find_overshoot(const Timetable& timetable, double time, int side,
                           const Curvature& curvature) {
  const double stiffness = timetable.rates(time)[side] * quantile(curvature.convexity, 0.4);
  if (timetable.dynamics().allow_unstable ||
      timetable.dt(time) * stiffness <= stability_bound(timetable.dynamics()))
    return {};
  return fmt::format(
      "the particles of {} have reached a place where dt = {:g} is past the stability limit. Use "
      "dynamics.dt = {:g}, or set dynamics.allow_unstable = true",
      side == 0 ? "x" : "y", timetable.dt(time), round_down(kAccuracy / stiffness));
}

}  // namespace saddlefield::engine
