#include "analysis/diagnostics/signals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "analysis/diagnostics/layout.hpp"

namespace saddlefield::diagnostics {
namespace {

/// Motion below this share of a signal's scale may be a solver's own error.
constexpr double kSolverNoise = 2e-5;

/// "sin(x)", "cos(2*pi*y[1]/5)" and the like.
std::string harmonic_name(const char* function, const Domain& domain, Side side, std::size_t k) {
  const std::string coordinate =
      meanfield::name_of(side) + (domain.dim == 1 ? "" : fmt::format("[{}]", k));
  const double period = domain.high[k];
  if (std::abs(period - 2 * std::numbers::pi) < 1e-9) {
    return fmt::format("{}({})", function, coordinate);
  }
  return fmt::format("{}(2*pi*{}{})", function, coordinate,
                     period == 1 ? "" : fmt::format("/{:g}", period));
}

class SignalReader {
 public:
  SignalReader(const io::Table& rows, const Setting& setting) : rows_(rows), setting_(setting) {}

  std::vector<Signal> read() && {
    for (const Side side : meanfield::kSides) {
      for (std::size_t k = 0; k < player(side).domain.dim; ++k) add_coordinate(side, k);
    }
    signals_.insert(signals_.end(), variances_.begin(), variances_.end());
    for (const Side side : meanfield::kSides) {
      const std::string name = fmt::format("probe_{}", meanfield::name_of(side));
      std::optional<Series> probe = first_replica(rows_, name);
      if (!probe || !(player(side).probe_spread > 0)) continue;
      signals_.push_back(signal(side, name, std::move(*probe), player(side).probe_spread));
      signals_.back().is_probe = true;
    }
    return std::move(signals_);
  }

 private:
  [[nodiscard]] const Setting::Player& player(Side side) const {
    return side == Side::kX ? setting_.x : setting_.y;
  }

  [[nodiscard]] Signal signal(Side side, std::string name, Series series, double scale) const {
    const double n = sample_size(rows_, setting_, side);
    const double share = setting_.noisy && n > 0 ? 1 / std::sqrt(n) : 0;
    const double size = std::abs(series.values.back());
    const double noise =
        scale * std::max(share, kSolverNoise) + 1e-7 * (size + series.half_range());
    return {std::move(name), std::move(series), scale, noise};
  }

  void add_coordinate(Side side, std::size_t k) {
    const std::string mean_name = moment_name(setting_, "mean", side, k);
    const std::string variance_name = moment_name(setting_, "var", side, k);
    std::optional<Series> mean = first_replica(rows_, mean_name);
    std::optional<Series> variance = first_replica(rows_, variance_name);
    if (!mean || !variance) return;
    const double usual = variance->part(0.5).mean();
    const Domain& domain = player(side).domain;
    if (domain.kind != Domain::Kind::kTorus) {
      signals_.push_back(signal(side, mean_name, std::move(*mean), std::sqrt(usual)));
      variances_.push_back(signal(side, variance_name, std::move(*variance), 2 * usual));
      return;
    }
    Series sine = *mean;
    Series cosine = *mean;
    for (std::size_t i = 0; i < sine.size(); ++i) {
      const double angle = 2 * std::numbers::pi * mean->values[i] / domain.high[k];
      sine.values[i] = (1 - variance->values[i]) * std::sin(angle);
      cosine.values[i] = (1 - variance->values[i]) * std::cos(angle);
    }
    // The two variances sum to 1 - (1 - circular variance)^2, and either may hold it all.
    const double scale = std::sqrt(usual * (2 - usual));
    signals_.push_back(signal(side, harmonic_name("sin", domain, side, k), std::move(sine), scale));
    signals_.push_back(
        signal(side, harmonic_name("cos", domain, side, k), std::move(cosine), scale));
  }

  const io::Table& rows_;
  const Setting& setting_;
  std::vector<Signal> signals_, variances_;
};

}  // namespace

std::optional<Series> series_of(const io::Table& rows, const std::string& name) {
  Series series{rows.column("time"), rows.column(name)};
  const bool finite = std::ranges::all_of(series.values, [](double v) { return std::isfinite(v); });
  if (series.values.empty() || series.times.empty() || !finite) return std::nullopt;
  return series;
}

std::optional<Series> first_replica(const io::Table& rows, const std::string& name) {
  const bool replicated = rows.find(name + "_first") && rows.find(name + "_se");
  return series_of(rows, replicated ? name + "_first" : name);
}

std::vector<Signal> signals_of(const io::Table& rows, const Setting& setting) {
  return SignalReader(rows, setting).read();
}

double sample_size(const io::Table& rows, const Setting& setting, Side side) {
  const std::optional<Series> effective =
      series_of(rows, fmt::format("effective_n_{}", meanfield::name_of(side)));
  return effective ? effective->part(0.75).mean()
                   : static_cast<double>((side == Side::kX ? setting.x : setting.y).n);
}

double time_step_of(const io::Table& rows, const Setting& setting) {
  const std::vector<double> steps = rows.column("step");
  const std::vector<double> times = rows.column("time");
  const std::size_t count = steps.size();
  if (setting.x.n == 0 || count < 2) return 0;
  return (times[count - 1] - times[count - 2]) / (steps[count - 1] - steps[count - 2]);
}

}  // namespace saddlefield::diagnostics
