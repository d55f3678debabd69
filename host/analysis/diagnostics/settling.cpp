#include "analysis/diagnostics/settling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnostics/cycle.hpp"

namespace saddlefield::diagnostics {
namespace {

/// One cloud's distance scatters about its floor by a third, and interaction adds to that.
constexpr double kNearFloor = 2.5;
/// With fewer particles the floor is about as large as any distance.
constexpr double kFewestParticles = 16;
constexpr double kCoarsestStep = 0.4;

/// A distance to the equilibrium, summed over the players.
struct Remoteness {
  std::string name;
  Series series;
  double floor = 0;  ///< Its sampling floor.
  double bias = 0;   ///< The most that the time step should add to that.
  /// Below this it is lost in a solver's error.
  double negligible = 0;
  int power = 1;  ///< 2 if it goes as the square of a distance.

  [[nodiscard]] double late() const { return series.part(0.75).mean(); }
  [[nodiscard]] double rest_level() const { return kNearFloor * floor + bias + negligible; }
};

/// Rows before the last that is not finite are left out: a far start may read as infinite.
std::optional<Remoteness> summed(const io::Table& rows, const std::vector<std::string>& names) {
  Remoteness sum{.series = {rows.column("time"), std::vector<double>(rows.rows())}};
  for (const std::string& name : names) {
    const std::vector<double> values = rows.column(name);
    if (values.empty()) return std::nullopt;
    std::ranges::transform(sum.series.values, values, sum.series.values.begin(), std::plus<>());
    sum.name += (sum.name.empty() ? "" : " + ") + name;
    const std::optional<Series> floor = series_of(rows, name + "_floor");
    if (floor) sum.floor += floor->part(0.75).mean();
  }
  std::size_t first = rows.rows();
  while (first > 0 && std::isfinite(sum.series.values[first - 1])) --first;
  if (2 * first >= rows.rows()) return std::nullopt;
  sum.series = sum.series.between(sum.series.times[first], sum.series.times.back());
  return sum;
}

class SettlingJudge {
 public:
  SettlingJudge(const io::Table& rows, const std::vector<Signal>& signals, const Setting& setting)
      : signals_(signals),
        setting_(setting),
        dt_(time_step_of(rows, setting)),
        relaxation_time_(std::max(setting.x.relaxation_time, setting.y.relaxation_time)),
        sample_size_(
            std::min(sample_size(rows, setting, Side::kX), sample_size(rows, setting, Side::kY))) {
    // For a Gaussian, Euler's step h widens the law by h stiffness / 4 and adds the square of that
    // to KL. The allowances are a few times as large, and stop at a step too coarse to trust.
    const double duration = rows.column("time").back();
    double widening = 0;
    double divergence = 0;
    for (const Setting::Player* player : {&setting.x, &setting.y}) {
      // Against a wall, which reflects a whole step, the bias is twice as large.
      const double bias = std::min(coarseness(*player), kCoarsestStep) *
                          (player->domain.kind == Domain::Kind::kBox ? 2 : 1);
      // It can shift mass between wells only if mass crosses between them at all.
      widening += bias * (player->relaxation_time < duration ? player->spread : player->width) / 2;
      divergence += bias * bias / 2;
    }
    const double spread = setting.x.spread + setting.y.spread;
    add(summed(rows, {"w1_x", "w1_y"}), widening, 1e-5 * spread, 1);
    if (measures_.empty()) add(summed(rows, {"w2_x", "w2_y"}), 2 * widening, 1e-4 * spread, 1);
    add(summed(rows, {"kl_x", "kl_y"}), divergence, 1e-7, 2);
    if (measures_.empty()) add(summed(rows, {"ni"}), 0, 1e-9, 2);
    if (measures_.empty() && !rows.find("gap_floor")) add(summed(rows, {"gap"}), 0, 1e-10, 2);
  }

  Verdict judge() && {
    if (measures_.empty()) {
      say("There is no distance to an equilibrium among the columns.");
      describe_moments();
    } else if (setting_.noisy && setting_.x.n > 0 && measures_[0].name != "gap" &&
               sample_size_ < kFewestParticles) {
      say(
          fmt::format("A player's mass is on about {:.0f} particles, and with fewer than {} the "
                      "sampling floors hide any distance.",
                      sample_size_, kFewestParticles));
    } else {
      verdict_.signal = measures_[0].name;
      const auto at_rest = [](const Remoteness& m) { return m.late() <= m.rest_level(); };
      if (std::ranges::all_of(measures_, at_rest)) {
        judge_at_floor(measures_[0]);
      } else {
        judge_above_floor(*std::ranges::find_if_not(measures_, at_rest));
      }
    }
    return std::move(verdict_);
  }

 private:
  void say(std::string sentence) { verdict_.evidence.push_back(std::move(sentence)); }

  /// A player's step, in units of the time in which it settles within a well.
  [[nodiscard]] double coarseness(const Setting::Player& player) const {
    return dt_ * player.stiffness / static_cast<double>(player.substeps);
  }

  void add(std::optional<Remoteness> measure, double bias, double negligible, int power) {
    if (!measure) return;
    measure->bias = bias;
    measure->negligible = negligible;
    measure->power = power;
    measures_.push_back(std::move(*measure));
  }

  /// A signal that still moves in the last quarter of the run by more than noise explains.
  [[nodiscard]] const Signal* moving_signal() const {
    const auto moves = [](const Signal& signal) {
      return signal.series.part(0.75).half_range() >
             kClearOfNoise * signal.noise + 0.02 * signal.scale;
    };
    const auto found = std::ranges::find_if(signals_, moves);
    return found == signals_.end() ? nullptr : &*found;
  }

  void describe_moments() {
    const Signal* moving = moving_signal();
    say(moving != nullptr ? moving->name + " is still moving at the end."
                          : "The moments are steady at the end, but they would be so in a "
                            "metastable state too.");
  }

  /// Fits the later part of the fall, down to three times the level at which it ends.
  void fit_rate(const Remoteness& measure, double level) {
    const Series& series = measure.series;
    std::size_t end = series.size();
    while (end > 0 && series.values[end - 1] <= 3 * level) --end;
    if (end == 0) return;
    const double last = series.times[end - 1];
    Series fall = series.between(std::lerp(series.times[0], last, dt_ > 0 ? 0.3 : 0.5), last);
    if (fall.size() < 3) fall = series.between(0, series.times[std::min(end, series.size() - 1)]);
    if (std::ranges::min(fall.values) <= 0 || !(fall.decay_rate() > 0)) return;
    verdict_.signal = measure.name;
    verdict_.rate = fall.decay_rate();
    say(fmt::format("From t = {:.4g} to {:.4g}, over {} rows, {} fell at the rate {:.4g}.",
                    fall.times.front(), fall.times.back(), fall.size(), measure.name,
                    *verdict_.rate));
  }

  void describe_level(const Remoteness& measure) {
    std::string sentence =
        fmt::format("Over the last quarter of the run {} is {:.3g}", measure.name, measure.late());
    if (measure.floor > 0) {
      sentence += fmt::format(", {:.2g} times its sampling floor", measure.late() / measure.floor);
    }
    const bool biased = measure.late() > kNearFloor * measure.floor + measure.negligible &&
                        measure.late() <= measure.rest_level();
    say(sentence +
        (biased ? fmt::format("; a step of {:.3g} biases the cloud by that much.", dt_) : "."));
  }

  void judge_at_floor(const Remoteness& measure) {
    std::ranges::for_each(measures_, [&](const Remoteness& each) { describe_level(each); });
    // Particles that fall into wells may share them out about rightly by chance.
    const bool came_from_afar = std::ranges::any_of(measures_, [](const Remoteness& each) {
      return each.series.values.front() > 2 * each.rest_level();
    });
    if (dt_ > 0 && came_from_afar && relaxation_time_ > 1e4 * measure.series.duration()) {
      verdict_.kind = Verdict::Kind::kMetastable;
      say(
          fmt::format("But mass crosses between the wells only in a time of about {:.0e}, so their "
                      "shares are frozen, and these particles are too few to show whether they are "
                      "the equilibrium's. The flow can tell.",
                      relaxation_time_));
      return;
    }
    verdict_.kind = Verdict::Kind::kConverged;
    fit_rate(measure, std::max(measure.floor + measure.negligible / 30,
                               measure.series.part(0.9).mean() * (dt_ > 0 ? 1 : 0)));
  }

  void judge_above_floor(const Remoteness& measure) {
    describe_level(measure);
    const Series& series = measure.series;
    if (series.size() < 5) {
      say("There are too few rows to show a trend. Run for longer, or lower output.every.");
      return;
    }
    const double earlier = series.part(0.5, 0.75).mean();
    const double change = measure.late() - earlier;
    const double noise =
        measure.power == 1 ? measure.floor : 2 * std::sqrt(measure.floor * earlier);
    if (std::abs(change) <= 0.015 * measure.power * earlier + noise) {
      judge_plateau(measure);
    } else if (change < 0 && std::ranges::min(series.values) > 0) {
      judge_fall(measure);
    } else {
      say(change > 0 ? "It is rising." : "It has not settled.");
    }
  }

  /// A fall counts as convergence once it is deep, goes on at a steady rate, and no barrier is
  /// slow enough to stop it lower down.
  void judge_fall(const Remoteness& measure) {
    const Series& series = measure.series;
    const double rate = series.part(0.5).decay_rate();
    const double early = std::log(series.part(0.4, 0.6).mean() / series.part(0.6, 0.8).mean());
    const double late = std::log(series.part(0.6, 0.8).mean() / series.part(0.8).mean());
    const double depth = std::ranges::max(series.values) / series.part(0.9).mean();
    const bool deep = depth >= (measure.power == 1 ? 100 : 1e4);
    const bool steady = late > 0.1 && late > 0.6 * early;
    const bool barred = relaxation_time_ * rate / measure.power > 100;
    if (deep && steady && !barred) {
      verdict_.kind = Verdict::Kind::kConverged;
      say(fmt::format("That is {:.2g} times below its highest, and it is still falling.", depth));
      fit_rate(measure, 0);
      return;
    }
    say(fmt::format("It is still falling, lately at the rate {:.3g}. Run for longer.", rate));
    if (barred) {
      say(fmt::format(
          "It may stall: mass crosses between the wells only in a time of about {:.0e}.",
          relaxation_time_));
    }
  }

  void judge_plateau(const Remoteness& measure) {
    const double duration = measure.series.duration();
    if (const Signal* moving = moving_signal()) {
      say(moving->name + " is still moving at the end.");
      return;
    }
    if (measure.name == "gap" && setting_.noisy) {
      say("It has stopped falling, but at a finite beta the equilibrium's gap is positive too" +
          (setting_.thermal_gap > 0
               ? fmt::format(": {:.3g}, if its wells are quadratic.", setting_.thermal_gap)
               : "."));
      describe_moments();
      return;
    }
    if (duration < 5 * settling_time()) {
      say(
          fmt::format("The run is too short to tell: a player needs a time of about {:.3g} just to "
                      "settle where it is.",
                      settling_time()));
      return;
    }
    if (std::max(coarseness(setting_.x), coarseness(setting_.y)) > kCoarsestStep &&
        relaxation_time_ < duration) {
      say("It has stopped falling, but so coarse a step may itself hold it there. Use a smaller "
          "dt.");
      return;
    }
    const bool relaxed = relaxation_time_ > 0 && relaxation_time_ < duration / 5;
    const bool near_rest = measure.late() <= std::pow(2, measure.power) * measure.rest_level();
    if (relaxed && near_rest) {
      say("It has stopped falling, no barrier holds it, and the step and the interaction can "
          "scatter a cloud by that much.");
      verdict_.kind = Verdict::Kind::kConverged;
      fit_rate(measures_[0], measures_[0].late());
      return;
    }
    if (setting_.linear) {
      say("It has stopped falling. A quadratic game has no metastable state, so the step or a very "
          "slow mode holds it: try a smaller dt, or a longer run.");
      return;
    }
    const double spread = setting_.x.spread + setting_.y.spread;
    if (relaxed && dt_ > 0 && measures_[0].power == 1 && measures_[0].late() < spread / 4) {
      say("It has stopped falling near an equilibrium that has no barrier, so the step or a slow "
          "mode holds it: try a smaller dt, or a longer run.");
      return;
    }
    // Near the floor, the noise that a plateau allows can be most of a fall or a slow spiral.
    const bool level =
        measure.series.part(0.25).half_range() < 0.2 * measure.power * measure.late();
    if (near_rest && measure.floor > 0 && !level) {
      say("It is not level, and may still be falling slowly. Use more particles, or a longer run.");
      return;
    }
    verdict_.kind = Verdict::Kind::kMetastable;
    say("It has stopped falling and the moments are at rest, though the state is not the "
        "equilibrium.");
    if (relaxation_time_ > duration) {
      say(fmt::format("Mass crosses between the equilibrium's wells in a time of about {:.0e}.",
                      relaxation_time_));
    }
  }

  /// The time in which the slower player finds the bottom of the well that it is in. With no
  /// equilibrium to say, the run counts as long enough if its distance has at least halved.
  [[nodiscard]] double settling_time() const {
    const Series& series = measures_[0].series;
    if (setting_.x.spread == 0) {
      return measures_[0].late() < series.values.front() / 2 ? 0 : series.duration();
    }
    double longest = 0;
    for (const Setting::Player* player : {&setting_.x, &setting_.y}) {
      longest = std::max(longest, std::min(1 / player->stiffness, player->relaxation_time));
    }
    return longest;
  }

  const std::vector<Signal>& signals_;
  const Setting& setting_;
  double dt_;
  double relaxation_time_;
  double sample_size_;                ///< The smaller player's.
  std::vector<Remoteness> measures_;  ///< The best first.
  Verdict verdict_;
};

}  // namespace

Verdict judge_settling(const io::Table& rows, const std::vector<Signal>& signals,
                       const Setting& setting) {
  return SettlingJudge(rows, signals, setting).judge();
}

}  // namespace saddlefield::diagnostics
