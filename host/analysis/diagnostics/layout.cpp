#include "analysis/diagnostics/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "analysis/distance/line.hpp"
#include "base/words.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::diagnostics {
namespace {

using meanfield::kSides;
using meanfield::name_of;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr const char* kSamplingFloor =
    "the same estimator's mean for this many independent draws from the equilibrium";

/// The mean of `values` and its standard error; round a circle if `period` is positive.
std::pair<double, double> mean_and_error(const std::vector<double>& values, double period) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  std::array<double, 2> harmonic{};
  for (const double value : values) {
    mean += value / count;
    if (period == 0) continue;
    harmonic[0] += std::cos(kTurn * value / period);
    harmonic[1] += std::sin(kTurn * value / period);
  }
  if (period > 0) mean = circular_moments(harmonic, period)[0];
  if (std::isinf(mean)) return {mean, INFINITY};
  double squares = 0;
  for (const double value : values) {
    const double offset = period > 0 ? std::remainder(value - mean, period) : value - mean;
    squares += offset * offset;
  }
  return {mean, std::sqrt(squares / (count * (count - 1)))};
}

/// "w1, w2 and kl are absent", or nothing for no names.
std::string absence(const std::vector<std::string>& names) {
  if (names.size() < 2) return names.empty() ? "" : "The column " + names[0] + " is absent.";
  return fmt::format("The columns {} and {} are absent.",
                     fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

void require_distinct(const Experiment& experiment, const std::vector<std::string>& names) {
  const std::multiset<std::string> all(names.begin(), names.end());
  for (const Observable& observable : experiment.observe) {
    if (all.count(observable.name) > 1) {
      throw InputError(fmt::format("{} has the name of another column. Choose another name.",
                                   experiment.where("observe." + observable.name)));
    }
  }
}

}  // namespace

Wanted wanted_by(const Experiment& experiment) {
  if (!experiment.output.diagnostics) return {};
  const std::vector<std::string> known{"w1", "w2", "kl", "ni", "gap"};
  const std::vector<std::string>& asked = *experiment.output.diagnostics;
  for (const std::string& name : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    const std::optional<std::string> near = nearest_word(name, known);
    throw InputError(fmt::format("{} names \"{}\", which is not a diagnostic. {}Choose from {}.",
                                 experiment.where("output.diagnostics"), name,
                                 near ? "Did you mean \"" + *near + "\"? " : "",
                                 fmt::join(known, ", ")));
  }
  const auto has = [&](const char* name) { return std::ranges::count(asked, name) > 0; };
  return {has("w1"), has("w2"), has("kl"), has("ni"), has("gap")};
}

std::array<double, 2> circular_moments(std::array<double, 2> harmonic, double period) {
  return {transport::wrapped(std::atan2(harmonic[1], harmonic[0]) * period / kTurn, period),
          std::max(0.0, 1 - std::hypot(harmonic[0], harmonic[1]))};
}

io::GridLaw to_grid_law(const meanfield::Law& law) {
  const std::vector<std::size_t> shape = law.grid.shape();
  std::vector<std::size_t> with_dim = shape;
  with_dim.push_back(law.grid.domain().dim);
  return {{with_dim, law.grid.points()}, {shape, law.density()}, {shape, law.grid.volumes()}};
}

std::string moment_name(const Setting& setting, const std::string& moment, Side side,
                        std::size_t coordinate) {
  const std::string name = setting.moment_prefix + moment + "_" + name_of(side);
  const Domain& domain = (side == Side::kX ? setting.x : setting.y).domain;
  return domain.dim == 1 ? name : fmt::format("{}_{}", name, coordinate);
}

Layout::Layout(const Experiment& experiment, std::size_t replicas, Wanted wanted,
               const Offered& offered) {
  setting_.x.domain = experiment.x.domain;
  setting_.y.domain = experiment.y.domain;
  setting_.replicas = replicas;
  setting_.noisy = std::isfinite(experiment.dynamics.beta.value);
  setting_.escapes = setting_.noisy && offered.escapes;
  if (experiment.dynamics.beta.formula.empty()) {
    const auto freedom = [](const Domain& domain) {
      return static_cast<double>(domain.dim - (domain.kind == Domain::Kind::kSphere ? 1 : 0));
    };
    setting_.thermal_gap = (freedom(experiment.x.domain) + freedom(experiment.y.domain)) /
                           (2 * experiment.dynamics.beta.value);
  }
  for (const Observable& observable : experiment.observe) {
    setting_.observables.push_back(observable.name);
    for (const Side side : kSides) {
      for (std::size_t k = 0; k < experiment.player(side).domain.dim; ++k) {
        if (observable.name == moment_name(setting_, "mean", side, k) ||
            observable.name == moment_name(setting_, "var", side, k)) {
          setting_.moment_prefix = "cloud_";
        }
      }
    }
  }
  columns_.names = {"step", "time"};
  columns_.estimators = {"the steps taken", "the time reached"};
  for (const Side side : kSides) add_moments(side, experiment.player(side).domain);
  for (const Side side : kSides) {
    if (!offered.weighted) break;
    add_quantity(
        fmt::format("effective_n_{}", name_of(side)),
        "the count of equal weights that would sample as well, (sum w)^2 / sum w^2",
        [side](const ReplicaValues& v) { return v.players[side].effective_size; }, false);
  }
  for (std::size_t k = 0; k < experiment.observe.size(); ++k) {
    add_quantity(
        experiment.observe[k].name, "the mean of " + experiment.observe[k].formula,
        [k](const ReplicaValues& values) { return values.observables[k]; }, true);
  }
  add_distances(wanted, offered);
  add_errors(wanted, offered, experiment.dynamics.beta.value);
  require_distinct(experiment, columns_.names);
}

void Layout::add_column(const std::string& name, const std::string& estimator, Source source) {
  columns_.names.push_back(name);
  columns_.estimators.push_back(estimator);
  sources_.push_back(std::move(source));
}

void Layout::add_quantity(const std::string& name, const std::string& estimator, const Getter& get,
                          bool signal, double period) {
  if (setting_.replicas == 1) return add_column(name, estimator, {get, Source::Over::kFirst});
  add_column(name, estimator + "; averaged over the replicas", {get, Source::Over::kMean, period});
  add_column(name + "_se", fmt::format("the standard error of {} over the replicas", name),
             {get, Source::Over::kError, period});
  if (!signal) return;
  add_column(name + "_first",
             name + " of the first replica alone, since a mean over replicas blurs a cycle",
             {get, Source::Over::kFirst});
}

void Layout::add_measure(const std::string& name, const std::string& estimator,
                         const ReadingGetter& get, const std::string& floor_estimator) {
  add_quantity(
      name, estimator,
      [get](const ReplicaValues& v) { return get(v.players.x.readings, v.players.y.readings); },
      false);
  if (floor_estimator.empty()) return;
  add_column(name + "_floor", floor_estimator,
             {[get](const ReplicaValues& v) { return get(v.players.x.floors, v.players.y.floors); },
              setting_.replicas == 1 ? Source::Over::kFirst : Source::Over::kMean});
}

void Layout::add_moments(Side side, const Domain& domain) {
  const bool torus = domain.kind == Domain::Kind::kTorus;
  for (std::size_t k = 0; k < domain.dim; ++k) {
    add_quantity(
        moment_name(setting_, "mean", side, k),
        torus ? "the circular mean, in [0, period)" : "the mean",
        [=](const ReplicaValues& v) { return v.players[side].moments[k][0]; }, true,
        torus ? domain.high[k] : 0);
    add_quantity(
        moment_name(setting_, "var", side, k),
        torus ? "the circular variance, 1 - |mean of exp(2 pi i x / period)|"
              : "the mean squared deviation from the mean",
        [=](const ReplicaValues& v) { return v.players[side].moments[k][1]; }, true);
  }
}

void Layout::add_distances(Wanted wanted, const Offered& offered) {
  struct Distance {
    std::string name;
    bool wanted;
    std::string PerMeasure<std::string>::*method;
    double Readings::*reading;
  };
  using Methods = PerMeasure<std::string>;
  std::vector<std::string> absent;
  for (const Distance& distance : {Distance{"w1", wanted.w1, &Methods::w1, &Readings::w1},
                                   Distance{"w2", wanted.w2, &Methods::w2, &Readings::w2},
                                   Distance{"kl", wanted.kl, &Methods::kl, &Readings::kl}}) {
    if (!distance.wanted) continue;
    if (!offered.why_no_distances.empty()) {
      absent.push_back(distance.name);
      continue;
    }
    for (const Side side : kSides) {
      add_measure(
          distance.name + "_" + name_of(side), offered.methods[side].*distance.method,
          [side, reading = distance.reading](const Readings& x, const Readings& y) {
            return (side == Side::kX ? x : y).*reading;
          },
          offered.sampling_floors ? kSamplingFloor : "");
    }
  }
  if (wanted.ni && offered.methods.x.response_kl.empty()) absent.emplace_back("ni");
  if (!absent.empty()) columns_.notes.push_back(absence(absent) + " " + offered.why_no_distances);
}

void Layout::add_errors(Wanted wanted, const Offered& offered, double beta) {
  const PerMeasure<std::string>& method = offered.methods.x;
  if (wanted.ni && !method.response_kl.empty()) {
    add_measure(
        "ni",
        "the Nikaido-Isoda error, as (kl_x + kl_y + the KL from each equilibrium to the Gibbs "
        "response to the other player) / beta, the last two " +
            method.response_kl,
        [beta](const Readings& x, const Readings& y) {
          return (x.kl + y.kl + x.response_kl + y.response_kl) / beta;
        },
        offered.sampling_floors ? kSamplingFloor : "");
  }
  if (wanted.gap && method.best_reply.empty()) {
    columns_.notes.push_back(absence({"gap"}) +
                             " Where a player's mass can escape, the gap has no bound.");
  } else if (wanted.gap) {
    // The true gap is never negative, so 0 is a better bound than anything below it.
    add_measure(
        "gap", "the unregularised gap, max U - min V: " + method.best_reply,
        [](const Readings& x, const Readings& y) {
          return std::max(x.best_reply + y.best_reply, 0.0);
        },
        !offered.gap_floor ? ""
                           : fmt::format("the gap at the equilibrium, which is positive{}",
                                         offered.sampling_floors ? ", with sampling's share" : ""));
  }
  for (const Side side : kSides) {
    if (offered.methods[side].probe.empty()) continue;
    add_quantity(
        fmt::format("probe_{}", name_of(side)), offered.methods[side].probe,
        [side](const ReplicaValues& v) { return v.players[side].readings.probe; }, true);
  }
}

std::vector<double> Layout::row(std::uint64_t step, double time,
                                std::span<const ReplicaValues> replicas) const {
  std::vector<double> row{static_cast<double>(step), time};
  std::vector<double> values(replicas.size());
  for (const Source& source : sources_) {
    if (source.over == Source::Over::kFirst) {
      row.push_back(source.get(replicas[0]));
      continue;
    }
    std::ranges::transform(replicas, values.begin(), std::cref(source.get));
    const auto [mean, error] = mean_and_error(values, source.period);
    row.push_back(source.over == Source::Over::kMean ? mean : error);
  }
  return row;
}

}  // namespace saddlefield::diagnostics
