#include "run/separation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/diagnostics/series.hpp"
#include "analysis/distance/pricing.hpp"
#include "analysis/theory/constants.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

using diagnostics::Series;

constexpr std::array<const char*, 3> kSeparationNames{"distance_x", "distance_y", "metric"};

std::optional<ContractionConstants> sampled_constants(const Experiment& experiment,
                                                      const io::Field& extent) {
  constexpr double kUsualExtent = 5;
  const double reach = extent.present() ? extent.positive() : kUsualExtent;
  try {
    return estimate_constants(experiment, reach);
  } catch (const Error&) {
    return std::nullopt;  // A box, a sphere, or a payoff that is not defined so far out.
  }
}

/// The rows from the first until the series nears its floor: the level at which it has come to
/// rest, if it has, or else `resolution` times its largest value.
Series falling_part(Series series, double resolution) {
  constexpr double kClearance = 4;
  if (series.size() < 2) return {};
  const double top = std::ranges::max(series.values);
  double floor = top * resolution;
  // At rest, the last quarter falls far more slowly than the whole has.
  const double late = series.part(0.875).mean();
  const double before = series.part(0.75, 0.875).mean();
  if (late > 0 && 16 * std::log(before / late) < std::log(top / late) &&
      kClearance * kClearance * late < top) {
    floor = std::max(floor, kClearance * late);
  }
  const auto end =
      std::ranges::find_if(series.values, [&](double value) { return value <= floor; });
  series.values.erase(end, series.values.end());
  series.times.resize(series.values.size());
  return series;
}

io::Value rate_of(const Series& series) {
  return series.size() < 2 ? io::Value() : series.decay_rate();
}

}  // namespace

Separation::Separation(const Experiment& experiment, const io::Field& document)
    : domains_{experiment.x.domain, experiment.y.domain},
      counts_{experiment.x.n, experiment.y.n},
      replicas_(experiment.dynamics.replicas) {
  const Schedule& beta = experiment.dynamics.beta;
  const Schedule& eta = experiment.dynamics.eta;
  if (std::isinf(beta.value) || !beta.formula.empty() || !eta.formula.empty()) return;
  const io::Field table = document["certificate"].present() ? document["certificate"] : document;
  const bool given = std::ranges::any_of(theory::constant_keys(), [&](const std::string& key) {
    return key != "R" && table[key].present();
  });
  const std::optional<ContractionConstants> constants =
      given ? theory::read_constants(table, domains_[0], domains_[1])
            : sampled_constants(experiment, table["extent"]);
  if (!constants) return;
  const Contraction best = certify(*constants, beta.value, eta.value).best();
  metrics_ = {ConcaveMetric(constants->x, best.construction, beta.value),
              ConcaveMetric(constants->y, best.construction, beta.value)};
  basis_ = given ? "given" : "estimate";
  if (best.bound) gamma_ = best.bound->gamma;
  if (best.bound && given) certified_rate_ = best.bound->rate;
}

diagnostics::Columns Separation::columns() const {
  const std::string distance =
      "the mean distance between paired particles, which bounds W1 between the copies from above";
  const std::string metric = fmt::format(
      "mean f_x(distance) + {:.6g} mean f_y(distance), where {}", gamma_,
      basis_ == "given"      ? "f is the concave metric of the certificate"
      : basis_ == "estimate" ? "f is the concave metric of constants estimated from the payoff"
                             : "f(r) = r, since no contraction constants apply");
  diagnostics::Columns columns;
  for (const std::string name : kSeparationNames) {
    columns.names.push_back(name);
    columns.estimators.push_back(name == "metric" ? metric : distance);
    if (replicas_ == 1) continue;
    columns.names.push_back(name + "_se");
    columns.estimators.push_back(fmt::format("the standard error of {} over the replicas", name));
  }
  return columns;
}

std::vector<double> Separation::row(const Simulation& simulation) const {
  std::array<std::vector<double>, 3> values;
  for (std::size_t pair = 0; pair < replicas_; ++pair) {
    values[2].push_back(0);
    for (const std::size_t side : {0, 1}) {
      const Cloud first = simulation.cloud(static_cast<Side>(side), 2 * pair);
      const Cloud second = simulation.cloud(static_cast<Side>(side), 2 * pair + 1);
      const transport::GroundCost distance_between{domains_[side]};
      double distances = 0;
      double metrics = 0;
      for (std::size_t at = 0; at < first.coordinates.size(); at += first.dim) {
        const double r = distance_between(&first.coordinates[at], &second.coordinates[at]);
        distances += r;
        metrics += metrics_[side](r);
      }
      const auto count = static_cast<double>(counts_[side]);
      values[side].push_back(distances / count);
      values[2].back() += (side == 0 ? 1 : gamma_) * metrics / count;
    }
  }
  std::vector<double> row;
  const auto count = static_cast<double>(replicas_);
  for (const std::vector<double>& each : values) {
    const double mean = std::accumulate(each.begin(), each.end(), 0.0) / count;
    row.push_back(mean);
    if (replicas_ == 1) continue;
    double squares = 0;
    for (const double value : each) squares += (value - mean) * (value - mean);
    row.push_back(std::sqrt(squares / count / (count - 1)));
  }
  return row;
}

double Separation::seconds_per_row() const {
  double seconds = 0;
  for (const std::size_t side : {0, 1}) {
    seconds += 2e-6 + static_cast<double>(counts_[side]) *
                          (8e-9 + 6e-9 * static_cast<double>(domains_[side].dim));
  }
  return seconds * static_cast<double>(replicas_);
}

io::Value Separation::contraction(const io::Table& rows, bool merges) const {
  constexpr double kFewestPairs = 20;
  constexpr double kRounding = 1e-12;
  const auto pairs = static_cast<double>(replicas_ * std::min(counts_[0], counts_[1]));
  const double resolution = merges ? std::min(0.1, kFewestPairs / pairs) : kRounding;
  Series sum{rows.column("time"), rows.column("distance_x")};
  std::ranges::transform(sum.values, rows.column("distance_y"), sum.values.begin(), std::plus<>());
  const Series fitted = falling_part(sum, resolution);
  io::Value found = io::Value::table(
      {{"rate", rate_of(fitted)},
       {"metric_rate", rate_of(falling_part({sum.times, rows.column("metric")}, resolution))},
       {"fitted_until", fitted.size() < 2 ? io::Value() : fitted.times.back()},
       {"gamma", gamma_},
       {"constants", basis_},
       {"certified_rate", certified_rate_ ? *certified_rate_ : io::Value()}});
  std::string summary = fmt::format("distance_x + distance_y went from {:.4g} to {:.4g}",
                                    sum.values.front(), sum.values.back());
  if (sum.values.front() == 0) {
    summary = "The copies start as one. Give the second its own laws, couple.x and couple.y";
  } else if (fitted.size() < 2) {
    summary += ", in too few rows to fit a rate. Lower output.every";
  } else if (const double rate = fitted.decay_rate(); rate > 0) {
    summary +=
        fmt::format(", at a fitted rate of {:.4g} up to time {:.4g}", rate, fitted.times.back());
  } else {
    summary += ", with no steady fall";
  }
  if (certified_rate_) summary += fmt::format(". The certified rate is {:.4g}", *certified_rate_);
  found.add("summary", summary + ".");
  return found;
}

}  // namespace saddlefield::run
