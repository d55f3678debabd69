#include "analysis/diagnostics/cycle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "saddlefield/error.hpp"

namespace saddlefield::diagnostics {
namespace {

/// A cycle that the step alone sustains loses 29% of its amplitude or more at half the step.
constexpr double kSurvivingShare = 0.75;
/// A rerun's sampling error, as a share of the amplitude.
constexpr double kRerunError = 0.01;
constexpr double kFewestRerunParticles = 2048;
constexpr double kFewestRowsPerPeriod = 5;
/// With fewer rows in a period, the figures come from the rerun, whose rows are closer.
constexpr double kRowsForParticles = 8;
constexpr double kRowsForFlow = 20;
constexpr double kMostRerunRows = 20'000;

/// One signal's oscillation over the later part of its rows.
struct Swings {
  const Signal* signal = nullptr;
  double period = 0;
  double amplitude = 0;
  double error = 0;   ///< The amplitude's sampling error.
  double change = 0;  ///< Of the amplitude, from the first period to the last, as a share of it.
  bool steady = false;
  bool wandering = false;  ///< Whether the period is still changing.
  std::size_t periods = 0;
  double start = 0;     ///< When the part begins.
  double measured = 0;  ///< The mean time of the periods behind `amplitude`.
};

double clarity(const Swings& swings) { return swings.amplitude / swings.signal->noise; }

double mean_of_last(const std::vector<double>& values, std::size_t count) {
  return std::accumulate(values.end() - static_cast<std::ptrdiff_t>(count), values.end(), 0.0) /
         static_cast<double>(count);
}

/// Whether the steps shrink so fast that the values have under 2% still to go (Aitken).
bool has_levelled_off(const std::vector<double>& values) {
  const std::size_t stride = (values.size() - 1) / 2;
  if (stride == 0) return false;
  const double last = values.back();
  const double middle = values[values.size() - 1 - stride];
  const double ratio = (last - middle) / (middle - values[values.size() - 1 - 2 * stride]);
  return std::abs(ratio) < 0.6 && std::abs((last - middle) * ratio / (1 - ratio)) < 0.02 * last;
}

std::optional<Swings> swings_of(const Signal& signal, double from, std::size_t fewest = 2) {
  const Series part = signal.series.part(from);
  if (part.half_range() < kClearOfNoise * signal.noise) return std::nullopt;
  const std::optional<Oscillation> found = find_oscillation(part, fewest);
  if (!found) return std::nullopt;
  const Series& amplitudes = found->amplitudes;
  Swings swings{.signal = &signal, .periods = amplitudes.size(), .start = part.times.front()};

  // Without noise the last period is the best; with it, a mean over the later ones.
  const bool noisy = signal.noise > 1e-4 * amplitudes.values.back();
  const std::size_t used = noisy ? (swings.periods + 1) / 2 : 1;
  swings.period = mean_of_last(found->periods, noisy ? swings.periods : 1);
  swings.amplitude = mean_of_last(amplitudes.values, used);
  swings.measured = mean_of_last(amplitudes.times, used);
  if (swings.amplitude < kClearOfNoise * signal.noise) return std::nullopt;
  // Rows too far apart miss the extremes by about this much.
  const double angle = 2 * std::numbers::pi * part.duration() /
                       (static_cast<double>(part.size() - 1) * swings.period);
  swings.error = signal.noise + swings.amplitude * std::min(0.1, 0.01 * std::pow(angle, 4));
  swings.change = amplitudes.slope() * amplitudes.duration() / swings.amplitude;
  const double allowed = std::min(0.15, 4 * swings.error / swings.amplitude) + 5e-4;
  swings.steady = std::abs(swings.change) <= allowed || has_levelled_off(amplitudes.values);
  // A spiral that has run into a signal's bounds shows only in its period.
  swings.wandering = !noisy && std::abs(found->periods.front() / swings.period - 1) > 0.02 &&
                     !has_levelled_off(found->periods);
  return swings;
}

/// The first signal with the fundamental period, which is the longest, and a fair share of the
/// largest amplitude. Others may swing at a multiple of its frequency.
std::optional<Swings> leading_swings(const std::vector<Signal>& signals, double from) {
  std::vector<Swings> all;
  for (const Signal& signal : signals) {
    if (const std::optional<Swings> swings = swings_of(signal, from)) all.push_back(*swings);
  }
  if (all.empty()) return std::nullopt;
  const auto keep_near_best = [&](auto score, double share) {
    const double best = score(std::ranges::max(all, {}, score));
    std::erase_if(all, [&](const Swings& swings) { return score(swings) < share * best; });
  };
  keep_near_best(clarity, 0.02);
  keep_near_best([](const Swings& swings) { return swings.period; }, 0.75);
  keep_near_best(clarity, 0.3);
  return all.front();
}

std::optional<Swings> late_swings(const std::vector<Signal>& signals) {
  const std::optional<Swings> swings = leading_swings(signals, 0.5);
  return swings ? swings : leading_swings(signals, 0.25);
}

/// A signal whose mean over a period has moved while the others swung, if there is one.
const Signal* drifting_signal(const std::vector<Signal>& signals, const Swings& swings) {
  for (const Signal& signal : signals) {
    const double end = signal.series.times.back();
    const double drift = signal.series.between(end - swings.period, end).mean() -
                         signal.series.between(swings.start, swings.start + swings.period).mean();
    const double allowed = kClearOfNoise * signal.noise + 0.02 * signal.scale +
                           signal.series.between(swings.start, end).half_range();
    if (std::abs(drift) > allowed) return &signal;
  }
  return nullptr;
}

/// The signal that jumps about the most clearly between rows that are too far apart to follow it.
const Signal* undersampled_signal(const std::vector<Signal>& signals) {
  const Signal* found = nullptr;
  double clearest = kClearOfNoise;
  for (const Signal& signal : signals) {
    const Series late = signal.series.part(0.5);
    const double height = late.part(0.4).half_range() / signal.noise;
    if (late.size() >= 3 && height > 1.5 * clearest && late.roughness() > 0.4) {
      clearest = height;
      found = &signal;
    }
  }
  return found;
}

class CycleJudge {
 public:
  CycleJudge(const io::Table& rows, const std::vector<Signal>& signals, const Setting& setting,
             const HalfStep& half_step)
      : rows_(rows),
        signals_(signals),
        setting_(setting),
        half_step_(half_step),
        dt_(time_step_of(rows, setting)),
        duration_(signals.front().series.duration()),
        spacing_(duration_ / static_cast<double>(rows.rows() - 1)) {}

  Verdict judge() && {
    std::optional<Swings> seen = late_swings(signals_);
    // Rows that cannot follow one signal may show a false, slow period in a fainter one.
    const std::optional<Swings> jumps = unresolved_swings();
    resolved_ = seen && seen->period >= kFewestRowsPerPeriod * spacing_ &&
                !(jumps && clarity(*jumps) > 2 * clarity(*seen));
    if (!resolved_) seen = jumps;
    if (!seen || !is_sustained(*seen)) return std::move(verdict_);
    if (setting_.linear) {
      say("A strictly convex-concave quadratic game has no cycle: the swings die out too slowly "
          "to see, or the step sustains them.");
    } else if (setting_.escapes) {
      say("A player's mass spreads for ever meanwhile, so the state does not recur.");
    } else if (!half_step_) {
      say("The swings were not tested at half the step.");
    } else {
      try {
        test_at_half_step(*seen);
      } catch (const NumericalError& error) {
        say(fmt::format("The test at half the step failed: {}", error.what()));
      }
    }
    return std::move(verdict_);
  }

 private:
  void say(std::string sentence) { verdict_.evidence.push_back(std::move(sentence)); }

  /// The range stands in for the amplitude, and the rerun must supply the period.
  [[nodiscard]] std::optional<Swings> unresolved_swings() const {
    const Signal* signal = undersampled_signal(signals_);
    if (signal == nullptr) return std::nullopt;
    const Series late = signal->series.part(0.5);
    const double amplitude = late.half_range();
    return Swings{.signal = signal,
                  .period = std::min(2 * spacing_, duration_ / 10),
                  .amplitude = amplitude,
                  .error = signal->noise + 0.02 * amplitude};
  }

  bool is_sustained(const Swings& seen) {
    const std::string& name = seen.signal->name;
    if (!resolved_) {
      say(fmt::format("{} swings by {:.3g} either way, too fast for rows {:.3g} apart to follow.",
                      name, seen.amplitude, spacing_));
      return true;
    }
    say(fmt::format("{} swings with period {:.6g} and amplitude {:.6g} over the last {} periods{}.",
                    name, seen.period, seen.amplitude, seen.periods,
                    setting_.noisy && dt_ > 0
                        ? fmt::format(", {:.0f} times its sampling error", clarity(seen))
                        : ""));
    if (!seen.steady) {
      say(fmt::format("Over that time the amplitude {} by {:.2g}% of its last value{}",
                      seen.change > 0 ? "grew" : "shrank", 100 * std::abs(seen.change),
                      seen.change > 0 && dt_ > 0
                          ? ". Euler's method spirals outwards by itself: try a smaller dt, or a "
                            "longer run."
                          : "."));
      return false;
    }
    if (seen.wandering) {
      say("Their period is still changing, so the state does not recur.");
      return false;
    }
    const Signal* drifting = drifting_signal(signals_, seen);
    if (drifting != nullptr) {
      say(drifting->name + " drifts meanwhile, so the state does not recur.");
    }
    return drifting == nullptr;
  }

  /// Euler's method swells a swing of this period at twice this rate. A damped rerun shrinks it at
  /// this rate, so swings that nothing in the game sustains fade at least as fast.
  [[nodiscard]] double damping(double period) const {
    return std::pow(2 * std::numbers::pi / period, 2) * dt_ / 4;
  }

  std::optional<Swings> rerun(const Swings& seen, double time) {
    const Signal& signal = *seen.signal;
    const double wanted = resolved_ ? std::min(seen.period / 24, std::max(spacing_ / 4, 8 * dt_))
                                    : std::min(spacing_ / 12, 16 * std::max(dt_, spacing_ / 200));
    const double enough = std::pow(signal.scale / (kRerunError * seen.amplitude), 2);
    Rerun request{
        .time = time,
        .row_spacing = std::max(wanted, time / kMostRerunRows),
        .particles = static_cast<std::size_t>(std::clamp(enough, kFewestRerunParticles, 1e12))};
    // A trial step doubles the cost, so it is left out where its damping would be lost in noise.
    request.damped = !resolved_ || damping(seen.period) * time > seen.error / seen.amplitude;
    if (signal.is_probe) request.diagnostics = {"gap"};
    Setting thinner = setting_;
    thinner.x.n = std::min(thinner.x.n, request.particles);
    thinner.y.n = std::min(thinner.y.n, request.particles);
    rerun_rows_ = half_step_(request);
    rerun_signals_ = signals_of(rerun_rows_, thinner);
    rerun_time_ = time;
    const Signal* same = in_rerun(signal);
    if (same == nullptr) return std::nullopt;
    const std::optional<Swings> swings = swings_of(*same, 0.3);
    return swings ? swings : swings_of(*same, 0, resolved_ ? 1 : 2);
  }

  [[nodiscard]] const Signal* in_rerun(const Signal& signal) const {
    const auto same = std::ranges::find(rerun_signals_, signal.name, &Signal::name);
    return same == rerun_signals_.end() ? nullptr : &*same;
  }

  /// Whether the rerun lost under half of what swings that the game does not sustain would lose.
  [[nodiscard]] bool holds(const Swings& seen, const Swings& again) const {
    const double loss = 1 - again.amplitude / seen.amplitude;
    const double fading = -std::expm1(-damping(again.period) * again.measured);
    const double margin = 2 * std::hypot(seen.error, again.error) / seen.amplitude;
    // Once the damping is deep, that alone tells, and noise may move the amplitude as it likes.
    return (again.steady || fading > 0.4) && loss < 1 - kSurvivingShare &&
           (dt_ == 0 || loss <= std::max(fading / 2, margin));
  }

  /// A short rerun settles most cases. If not, a long one lets the swings find their new level.
  std::optional<Swings> swings_at_half_step(const Swings& seen) {
    std::optional<Swings> again =
        rerun(seen, resolved_ ? std::max(2.5 * seen.period, dt_ > 0 ? duration_ / 8 : 0)
                              : std::min(6 * kFewestRowsPerPeriod * spacing_, duration_ / 2));
    double longer = 0;
    if (!again) {
      // Without a period to go by, the rerun may have held too few swings to count.
      const Signal* same = in_rerun(*seen.signal);
      const bool wide = same != nullptr && same->series.part(0.5).half_range() > seen.amplitude / 2;
      if (!resolved_ && wide) longer = 4 * rerun_time_;
    } else if (dt_ > 0 && !holds(seen, *again) &&
               again->amplitude > kSurvivingShare * seen.amplitude) {
      longer = std::min(1 / damping(again->period), duration_);
    }
    return longer > 1.5 * rerun_time_ ? rerun(seen, longer) : again;
  }

  void test_at_half_step(const Swings& seen) {
    const std::optional<Swings> again = swings_at_half_step(seen);
    const char* how = dt_ > 0 ? "half the step" : "half the solver's step";
    if (!again) {
      say(fmt::format("At {}, a further time of {:.3g} shows no regular swings.", how,
                      rerun_time_));
      return;
    }
    say(
        fmt::format("At {}, after a further time of {:.3g}, the period is {:.6g} and the amplitude "
                    "{:.6g}.",
                    how, rerun_time_, again->period, again->amplitude));
    const bool same_period = resolved_ && std::abs(again->period / seen.period - 1) < 0.2;
    // Rows about a period apart show a false, slow one. The rerun's rows are closer.
    const bool was_hidden = !resolved_ || again->period < kFewestRowsPerPeriod * spacing_;
    if (!holds(seen, *again) || !(same_period || was_hidden)) {
      say(dt_ > 0 ? "The swings do not hold, so they are the step's own or a passing phase. Use "
                    "a smaller dt, or a longer run."
                  : "The swings do not hold, so they are a passing phase. Run for longer.");
    } else if (same_period &&
               seen.period >= (dt_ > 0 ? kRowsForParticles : kRowsForFlow) * spacing_) {
      conclude(seen, rows_);
    } else {
      conclude(same_period ? *again : late_swings(rerun_signals_).value_or(*again), rerun_rows_);
    }
  }

  /// Reports the cycle in the first `observe` column that shares its period, if any does.
  void conclude(Swings swings, const io::Table& rows) {
    verdict_.kind = Verdict::Kind::kCycling;
    verdict_.signal = swings.signal->name;
    verdict_.period = swings.period;
    verdict_.amplitude = swings.amplitude;
    const Series& series = swings.signal->series;
    for (const std::string& name : setting_.observables) {
      const std::optional<Series> observed = first_replica(rows, name);
      if (!observed) continue;
      const double size = observed->between(swings.start, series.times.back()).half_range();
      const Signal signal{name, *observed, size, size * swings.signal->noise / swings.amplitude};
      const std::optional<Swings> own =
          swings_of(signal, (swings.start - series.times.front()) / series.duration());
      if (own && std::abs(own->period / swings.period - 1) < 0.05) {
        verdict_.signal = name;
        verdict_.amplitude = own->amplitude;
        return;
      }
    }
  }

  const io::Table& rows_;
  const std::vector<Signal>& signals_;
  const Setting& setting_;
  const HalfStep& half_step_;
  double dt_, duration_, spacing_;
  bool resolved_ = false;  ///< Whether the run's own rows follow the swings.
  double rerun_time_ = 0;
  io::Table rerun_rows_;
  std::vector<Signal> rerun_signals_;
  Verdict verdict_;
};

}  // namespace

Verdict judge_cycle(const io::Table& rows, const std::vector<Signal>& signals,
                    const Setting& setting, const HalfStep& half_step) {
  if (signals.empty()) return {};
  return CycleJudge(rows, signals, setting, half_step).judge();
}

}  // namespace saddlefield::diagnostics
