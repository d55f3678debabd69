#include "analysis/diagnostics/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "analysis/diagnostics/estimator.hpp"
#include "analysis/diagnostics/resampler.hpp"
#include "analysis/diagnostics/separated_potential.hpp"
#include "base/sampling.hpp"

namespace saddlefield::diagnostics {
namespace {

using Point = std::vector<double>;

/// A larger cloud is searched through a sample of this size, corrected by the whole cloud.
constexpr std::size_t kSearchSample = 48;
constexpr std::size_t kScanned = 48;
constexpr std::size_t kClimbed = 4;
constexpr int kCorrections = 3;
constexpr int kRoughSteps = 20;
constexpr int kSeparatedSteps = 60;
constexpr int kFineSteps = 200;
constexpr double kRunaway = 1e12;

double dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// One player's gain against a cloud, plus a linear term. It keeps references to its arguments.
class Gain {
 public:
  Gain(const formula::Game& game, Side side, const Cloud& opponents) : Gain(game, side) {
    potential_ = [&game, side, &opponents](const std::vector<double>& points) {
      return game.potential(side, points, opponents);
    };
    gradient_ = [&game, side, &opponents](const Point& point) {
      return game.potential_gradient(side, point, opponents);
    };
  }

  /// Up to a constant.
  Gain(const formula::Game& game, Side side, const SeparatedPotential& separated,
       const std::vector<double>& coefficients)
      : Gain(game, side) {
    potential_ = [&](const std::vector<double>& points) {
      return separated.values(points, coefficients);
    };
    gradient_ = [&](const Point& point) { return separated.gradient(point, coefficients); };
  }

  /// Where the payoff is not a number, the gain is minus infinity.
  [[nodiscard]] double value(const Point& point) const {
    const double gain = -meanfield::cost_sign(side_) * potential_(point)[0];
    return std::isnan(gain) ? -INFINITY : gain + dot(tilt_, point);
  }

  /// The `count` rows of `points` that gain the most, leaving the linear term out.
  [[nodiscard]] std::vector<Point> best_of(const std::vector<double>& points,
                                           std::size_t count) const {
    std::vector<double> costs = potential_(points);
    for (double& cost : costs) {
      cost = std::isnan(cost) ? INFINITY : meanfield::cost_sign(side_) * cost;
    }
    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return costs[i]; });
    std::vector<Point> best;
    for (const std::size_t i : std::span(order).first(count)) {
      const auto point = std::span(points).subspan(i * domain_.dim, domain_.dim);
      best.emplace_back(point.begin(), point.end());
    }
    return best;
  }

  [[nodiscard]] Point slope(const Point& point) const {
    Point slope = gradient_(point);
    for (std::size_t k = 0; k < slope.size(); ++k) {
      slope[k] = tilt_[k] - meanfield::cost_sign(side_) * slope[k];
    }
    return slope;
  }

  /// Sets the linear term so that the slope at `point` is that of `other`.
  void match(const Gain& other, const Point& point) {
    const Point own = slope(point);
    const Point wanted = other.slope(point);
    for (std::size_t k = 0; k < own.size(); ++k) tilt_[k] += wanted[k] - own[k];
  }

  /// Projected ascent with Barzilai-Borwein steps, shortened until they rise. Gives the gain at the
  /// point that it leaves, which on a torus is not wrapped.
  double climb(Point& point, int most_steps) const {
    double best = value(point);
    Point direction = tangent_slope(point);
    double rate = 0.1 / std::max(std::sqrt(dot(direction, direction)), 1e-100);
    for (int count = 0; count < most_steps; ++count) {
      Point trial = moved(point, direction, rate);
      Point step = trial;
      for (std::size_t k = 0; k < step.size(); ++k) step[k] -= point[k];
      const double promised = dot(step, direction);
      if (!(promised > 1e-16 * std::abs(best))) break;
      const double found = value(trial);
      if (!(found > best)) {
        rate /= 4;
        continue;
      }
      if (dot(trial, trial) > kRunaway * kRunaway || std::isinf(found)) return INFINITY;
      best = found;
      point = std::move(trial);
      direction = tangent_slope(point);
      const double bend = promised - dot(step, direction);
      rate = bend > 0 ? std::min(dot(step, step) / bend, 100 * rate) : 8 * rate;
    }
    return best;
  }

 private:
  Gain(const formula::Game& game, Side side)
      : domain_(game.domain(side)), side_(side), tilt_(domain_.dim) {}

  [[nodiscard]] Point tangent_slope(const Point& point) const {
    Point result = slope(point);
    if (domain_.kind != Domain::Kind::kSphere) return result;
    const double outward = dot(result, point);
    for (std::size_t k = 0; k < result.size(); ++k) result[k] -= outward * point[k];
    return result;
  }

  [[nodiscard]] Point moved(Point point, const Point& direction, double rate) const {
    for (std::size_t k = 0; k < point.size(); ++k) {
      point[k] += rate * direction[k];
      if (domain_.kind == Domain::Kind::kBox) {
        point[k] = std::clamp(point[k], domain_.low[k], domain_.high[k]);
      }
    }
    const double norm = domain_.kind == Domain::Kind::kSphere ? std::sqrt(dot(point, point)) : 1;
    for (double& coordinate : point) coordinate /= norm;
    return point;
  }

  const Domain& domain_;
  Side side_;
  std::function<std::vector<double>(const std::vector<double>&)> potential_, gradient_;
  Point tilt_;
};

class SearchReplyEstimator final : public Estimator {
 public:
  SearchReplyEstimator(formula::Game game, Side side, std::size_t n)
      : game_(std::move(game)), replier_(meanfield::opponent(side)) {
    const Domain& domain = game_.domain(replier_);
    // A small cloud leaves time for a denser scan and more ascents.
    const std::size_t spare = std::clamp<std::size_t>(4 * kSearchSample / n, 1, 4);
    climbed_ = kClimbed * spare;
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
    scanned_ = scatter(domain, kScanned * spare, random);
    method.best_reply =
        fmt::format("a lower bound, by multistart gradient ascent from the best {} of {} points",
                    climbed_, kScanned * spare);
    separated_ =
        SeparatedPotential::of(game_, replier_, scatter(game_.domain(Side::kX), 1, random));
    seconds = modelled_seconds(n);
  }

  void read(Statistics& cloud, Readings& readings) const override {
    const Cloud whole = cloud.download();
    const Gain exact(game_, replier_, whole);
    double best = separated_ ? climb_separated(exact, whole) : -INFINITY;
    if (best == -INFINITY) {
      best = whole.size() > kSearchSample ? climb_by_sample(exact, thinned(whole, kSearchSample))
                                          : climb_directly(exact);
    }
    readings.best_reply = best == -INFINITY ? NAN : best;
  }

 private:
  [[nodiscard]] double modelled_seconds(std::size_t n) const {
    const auto count = static_cast<double>(n);
    const auto climbs = static_cast<double>(climbed_);
    const double per_pair = 1e-9 * (4 + static_cast<double>(game_.operation_count()));
    if (separated_) {
      // A single point shares the interpreter's overhead with no others.
      const double per_ascent_step = 1e-9 * (300 + 15 * separated_->cost_per_value());
      return count * (2 * per_pair + 2e-9 * separated_->cost_per_opponent() + 1e-7) +
             climbs * kSeparatedSteps * per_ascent_step;
    }
    const double on_sample = std::min(count, double{kSearchSample}) * climbs *
                             (double{kScanned} / kClimbed + 2 * 2 * kRoughSteps);
    return per_pair *
           (on_sample + (n > kSearchSample ? count * (2 * kClimbed + 2 * kCorrections) : 0));
  }

  [[nodiscard]] double climb_directly(const Gain& exact) const {
    double best = -INFINITY;
    for (Point& point : exact.best_of(scanned_, climbed_)) {
      best = std::max(best, exact.climb(point, kFineSteps));
    }
    return best;
  }

  /// The payoff itself values the point that is found, so what separation loses to cancellation
  /// cannot raise the result.
  [[nodiscard]] double climb_separated(const Gain& exact, const Cloud& whole) const {
    const SeparatedPotential& separated = separated_.value();
    const std::vector<double> coefficients = separated.coefficients(whole);
    const Gain gain(game_, replier_, separated, coefficients);
    double best = -INFINITY;
    Point best_point;
    for (Point& point : gain.best_of(scanned_, climbed_)) {
      const double found = gain.climb(point, kSeparatedSteps);
      if (!(found > best)) continue;
      best = found;
      best_point = point;
    }
    return std::isinf(best) ? best : exact.value(best_point);
  }

  /// Ascents follow the sample's gain, tilted to the whole cloud's slope where they start. Only
  /// the whole cloud's gains are reported, so the result stays a lower bound.
  [[nodiscard]] double climb_by_sample(const Gain& exact, const Cloud& sample) const {
    Gain rough(game_, replier_, sample);
    const std::vector<Point> starts = rough.best_of(scanned_, climbed_);
    double best = -INFINITY;
    Point best_point = starts[0];
    const auto improve = [&](Point point) {
      rough.match(exact, point);
      rough.climb(point, kRoughSteps);
      const double found = exact.value(point);
      if (!(found > best)) return false;
      best = found;
      best_point = std::move(point);
      return true;
    };
    for (const Point& start : starts) improve(start);
    int corrections = 0;
    while (corrections < kCorrections && improve(best_point)) ++corrections;
    // A sample that misleads leaves the whole cloud to finish the climb.
    return corrections == 0 ? exact.climb(best_point, kCorrections) : best;
  }

  formula::Game game_;
  Side replier_;
  std::size_t climbed_ = kClimbed;
  std::vector<double> scanned_;
  std::optional<SeparatedPotential> separated_;
};

}  // namespace

double climb_from(const formula::Game& game, Side side, const Cloud& opponents,
                  std::vector<double> start) {
  return Gain(game, side, opponents).climb(start, kFineSteps);
}

std::unique_ptr<Estimator> search_reply_estimator(const formula::Game& game, Side side,
                                                  std::size_t n) {
  return std::make_unique<SearchReplyEstimator>(game, side, n);
}

}  // namespace saddlefield::diagnostics
