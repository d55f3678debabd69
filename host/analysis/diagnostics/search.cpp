#include "analysis/diagnostics/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "analysis/diagnostics/estimator.hpp"
#include "analysis/diagnostics/resampler.hpp"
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
constexpr int kFineSteps = 200;
constexpr double kRunaway = 1e12;

double dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// One player's gain against a cloud, plus a linear term.
class Gain {
 public:
  Gain(const formula::Game& game, Side side, const Cloud& opponents)
      : game_(game), side_(side), opponents_(opponents), tilt_(game.domain(side).dim) {}

  /// Where the payoff is not a number, the gain is minus infinity.
  [[nodiscard]] double value(const Point& point) const {
    const double gain = -meanfield::cost_sign(side_) * game_.potential(side_, point, opponents_)[0];
    return std::isnan(gain) ? -INFINITY : gain + dot(tilt_, point);
  }

  [[nodiscard]] Point slope(const Point& point) const {
    Point slope = game_.potential_gradient(side_, point, opponents_);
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
  [[nodiscard]] Point tangent_slope(const Point& point) const {
    Point result = slope(point);
    if (game_.domain(side_).kind != Domain::Kind::kSphere) return result;
    const double outward = dot(result, point);
    for (std::size_t k = 0; k < result.size(); ++k) result[k] -= outward * point[k];
    return result;
  }

  [[nodiscard]] Point moved(Point point, const Point& direction, double rate) const {
    const Domain& domain = game_.domain(side_);
    for (std::size_t k = 0; k < point.size(); ++k) {
      point[k] += rate * direction[k];
      if (domain.kind == Domain::Kind::kBox) {
        point[k] = std::clamp(point[k], domain.low[k], domain.high[k]);
      }
    }
    const double norm = domain.kind == Domain::Kind::kSphere ? std::sqrt(dot(point, point)) : 1;
    for (double& coordinate : point) coordinate /= norm;
    return point;
  }

  const formula::Game& game_;
  Side side_;
  const Cloud& opponents_;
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

    const bool sampled = n > kSearchSample;
    const std::size_t pairs =
        std::min(n, kSearchSample) * (kScanned * spare + climbed_ * 2 * 2 * kRoughSteps) +
        (sampled ? n * (2 * kClimbed + 2 * kCorrections) : 0);
    seconds =
        1e-9 * static_cast<double>(pairs) * (4 + static_cast<double>(game_.operation_count()) / 2);
  }

  void read(Statistics& cloud, Readings& readings) const override {
    const Cloud whole = cloud.download();
    const Cloud sample = thinned(whole, kSearchSample);
    std::vector<double> starts = best_starts(sample);
    readings.best_reply = whole.size() <= kSearchSample
                              ? climb_from(game_, replier_, whole, std::move(starts))
                              : climb_by_sample(whole, sample, starts);
  }

 private:
  [[nodiscard]] std::vector<double> best_starts(const Cloud& sample) const {
    const std::size_t dim = game_.domain(replier_).dim;
    std::vector<double> costs = game_.potential(replier_, scanned_, sample);
    for (double& cost : costs) {
      cost = std::isnan(cost) ? INFINITY : meanfield::cost_sign(replier_) * cost;
    }
    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return costs[i]; });
    std::vector<double> starts;
    for (const std::size_t i : std::span(order).first(climbed_)) {
      const auto point = std::span(scanned_).subspan(i * dim, dim);
      starts.insert(starts.end(), point.begin(), point.end());
    }
    return starts;
  }

  /// Ascents follow the sample's gain, tilted to the whole cloud's slope where they start. Only
  /// the whole cloud's gains are reported, so the result stays a lower bound.
  [[nodiscard]] double climb_by_sample(const Cloud& whole, const Cloud& sample,
                                       const std::vector<double>& starts) const {
    const std::size_t dim = game_.domain(replier_).dim;
    const Gain exact(game_, replier_, whole);
    Gain rough(game_, replier_, sample);
    double best = -INFINITY;
    Point best_point(starts.begin(), starts.begin() + static_cast<std::ptrdiff_t>(dim));
    const auto improve = [&](Point point) {
      rough.match(exact, point);
      rough.climb(point, kRoughSteps);
      const double found = exact.value(point);
      if (!(found > best)) return false;
      best = found;
      best_point = std::move(point);
      return true;
    };
    for (std::size_t start = 0; start < starts.size(); start += dim) {
      improve({&starts[start], &starts[start] + dim});
    }
    int corrections = 0;
    while (corrections < kCorrections && improve(best_point)) ++corrections;
    // A sample that misleads leaves the whole cloud to finish the climb.
    return corrections == 0 ? exact.climb(best_point, kCorrections) : best;
  }

  formula::Game game_;
  Side replier_;
  std::size_t climbed_ = kClimbed;
  std::vector<double> scanned_;
};

}  // namespace

double climb_from(const formula::Game& game, Side side, const Cloud& opponents,
                  std::vector<double> starts) {
  const Gain gain(game, side, opponents);
  const std::size_t dim = game.domain(side).dim;
  double best = -INFINITY;
  for (std::size_t start = 0; start < starts.size(); start += dim) {
    Point point(&starts[start], &starts[start] + dim);
    best = std::max(best, gain.climb(point, kFineSteps));
  }
  return best;
}

std::unique_ptr<Estimator> search_reply_estimator(const formula::Game& game, Side side,
                                                  std::size_t n) {
  return std::make_unique<SearchReplyEstimator>(game, side, n);
}

}  // namespace saddlefield::diagnostics
