// Choosing a replica's plan for the place that its clouds have reached.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/engine.hpp"
#include "engine/step_size.hpp"

namespace saddlefield::engine {

void Engine::review(Members unit) {
  std::vector<Probe> probes;
  std::string fault;
  for (std::size_t r = unit.first; r < unit.first + unit.count; ++r) {
    Runner& runner = runners_[r];
    const auto most = static_cast<Index>(probe_size_.particles);
    const Probe& probe = probes.emplace_back(
        runner.member->game, std::array{clouds_.cloud(r, 0, most), clouds_.cloud(r, 1, most)},
        probe_size_.rows);
    const kernels::Pace pace = runner.member->timetable.pace(runner.time);
    Frame frame = frame_around(
        present_bounds(r, probe), probe.sample()[0], {pace.noise[0], pace.noise[1]}, runner.frame,
        1 + 3 * static_cast<double>(std::min<std::size_t>(runner.first_rung, 2)));
    if (scheme_.remembers() && runner.is_placed()) {
      // Averaged moments are those of features centred on the first reference.
      if (ladder_.plan(runner.choice.rung).rank() > 0) frame.reference = runner.frame.reference;
      for (const int side : {0, 1}) runner.kept_averages[side] = stepper_of(r).averages(r, side);
    }
    runner.frame = std::move(frame);
    if (const int side = probe.faulty_side(); side >= 0) {
      const std::size_t spacing = clouds_.shapes()[side].population / probe.sample()[side].size();
      fault = fmt::format(
          "the drift of {} particle {} is not finite. Check the payoff's logs, roots and divisions "
          "on the players' domains, or lower dynamics.dt",
          side == 0 ? "x" : "y", probe.faulty_particle() * spacing);
    }
    for (int side = 0; fault.empty() && runner.step > 0 && side < 2; ++side) {
      fault = find_overshoot(runner.member->timetable, runner.time, side, probe.curvature(side));
    }
  }
  if (fault.empty()) {
    choose(unit, probes);
  } else {
    fail(unit, fault);
  }
}

Boxes Engine::present_bounds(std::size_t replica, const Probe& probe) {
  if (experiment_.x.domain.kind != Domain::Kind::kEuclidean &&
      experiment_.y.domain.kind != Domain::Kind::kEuclidean) {
    return bounds_of(probe.sample());
  }
  // Before the first plan there is no kernel to ask.
  Boxes bounds = runners_[replica].is_placed() ? stepper_of(replica).bounds(replica)
                                               : bounds_of({cloud(0, replica), cloud(1, replica)});
  for (const int side : {0, 1})
    bounds[side].resize(2 * static_cast<std::size_t>(clouds_.shapes()[side].dim));
  return bounds;
}

bool Engine::is_allowed(const Runner& runner, std::size_t rung) const {
  if (rung < runner.first_rung) return false;
  if (!scheme_.remembers() || runner.step == 0) return true;
  // An average over time can go on only in the moments, or the sample, that hold it.
  const plan::Plan& held = ladder_.plan(runner.choice.rung);
  const plan::Plan& offered = ladder_.plan(rung);
  return held.rank() == offered.rank() && held.sweeps() == offered.sweeps() &&
         held.expands() == offered.expands();
}

double Engine::allowed_error(std::size_t rung) const {
  // These leave a factor of 2 or 3 for the particles that the sample does not hold.
  const plan::Recipe& recipe = ladder_.recipe(rung);
  if (recipe.is_spectral()) return experiment_.compute.tolerance / 2;
  if (recipe.arithmetic != plan::Arithmetic::kDouble) return 4e-6;
  // The formula as written has nothing to give way to. Its check only finds a faulty compilation.
  if (recipe.literal) return 1e-3;
  return experiment_.compute.precision == Precision::kMixed ? 1e-7 : 2e-12;
}

Constants Engine::constants_of(std::size_t replica, const Choice& choice) const {
  const Runner& runner = runners_[replica];
  return {runner.member->game.model().parameters,   &runner.frame, choice.expansion.get(),
          runner.member->timetable.dynamics().seed, runner.number, runner.partner};
}

double Engine::measure(std::size_t replica, const Choice& choice, const Probe& probe) {
  Stepper& checker = *rung(choice.rung).checker;
  for (const int side : {0, 1}) samples_.write(0, side, probe.sample()[side]);
  Constants constants = constants_of(replica, choice);
  constants.partner = 0;
  checker.install(0, constants);
  std::array error{probe.error(checker.drifts(0))};
  // Ranks on unlike processors must still come to one decision.
  clouds_.world().all_reduce_max(error);
  return error[0];
}

void Engine::choose(Members unit, const std::vector<Probe>& probes) {
  const Runner& lead = runners_[unit.first];
  const bool is_swept = lead.is_placed() && !lead.choice.expansion;
  // Trying again for an expansion may add a quarter to the steps since the last try.
  const double patience =
      is_swept ? std::min(kFullPatience, static_cast<double>(lead.step - lead.last_review) / 4)
               : kFullPatience;
  std::string refusal;
  bool can_expand = true;
  double error = 0;
  for (std::size_t index = 0; index < ladder_.size(); ++index) {
    const bool is_spectral = ladder_.recipe(index).is_spectral();
    if (!is_allowed(lead, index) || (is_spectral && !can_expand)) continue;
    std::vector<Choice> choices(unit.count, Choice{index, nullptr, refusal});
    error = 0;
    for (std::size_t k = 0; k < unit.count && error <= allowed_error(index); ++k) {
      const Runner& runner = runners_[unit.first + k];
      if (is_spectral) {
        const Stopwatch stopwatch(compile_seconds_);
        Fit fit =
            expansions_.fit(index, runner.member->game.model().parameters, runner.frame, patience);
        can_expand = fit.expansion != nullptr;
        refusal = can_expand ? "its error on the clouds stays above the tolerance" : fit.refusal;
        choices[k].expansion = std::move(fit.expansion);
      }
      error = is_spectral && !can_expand
                  ? HUGE_VAL
                  : std::max(error, measure(unit.first + k, choices[k], probes[k]));
    }
    if (error > allowed_error(index)) continue;
    for (std::size_t k = 0; k < unit.count; ++k) {
      Runner& runner = runners_[unit.first + k];
      runner.error = std::max(runner.error, error);
      place(unit.first + k, std::move(choices[k]));
      schedule_review(runner);
    }
    return;
  }

  const Method method = experiment_.compute.method;
  if (method == Method::kSpectral || method == Method::kSeparable) {
    const std::string message = unmet_method(
        experiment_,
        refusal.empty() ? "separating the payoff loses too many digits for these clouds" : refusal);
    if (!lead.is_placed()) throw InputError(message + ".");
    fail(unit, message);
  } else if (scheme_.remembers() && lead.step > 0) {
    fail(unit,
         "the moments that hold the average over time are no longer accurate. Set compute.method = "
         "\"pairwise\"");
  } else {
    fail(unit,
         fmt::format(
             "the compiled drift differs from the double evaluator's by {:.1e}. Rescale the payoff "
             "if it cancels or overflows; otherwise the compiler or driver is at fault",
             error));
  }
}

void Engine::place(std::size_t replica, Choice choice) {
  Runner& runner = runners_[replica];
  const Choice before = std::exchange(runner.choice, std::move(choice));
  Rung& taken = rung(runner.choice.rung);
  if (before.rung != Runner::kUnplaced && &rung(before.rung) != &taken) {
    const plan::Plan* left = &ladder_.plan(before.rung);
    const bool is_used = std::ranges::any_of(runners_, [&](const Runner& other) {
      return other.is_placed() && &ladder_.plan(other.choice.rung) == left;
    });
    if (!is_used) rung(before.rung).stepper.reset();
  }
  if (!taken.stepper)
    taken.stepper =
        std::make_unique<Stepper>(*device_, taken.compiled, scheme_, clouds_, paces_vary_);
  taken.stepper->install(replica, constants_of(replica, runner.choice));
  taken.stepper->ensemble().set_paces(replica, {runner.member->timetable.pace(runner.time)});
  for (int side = 0; scheme_.remembers() && side < 2; ++side)
    taken.stepper->set_averages(replica, side, runner.kept_averages[side]);
  scheme_.for_each_kept_bank([&](int bank, int spare) { clouds_.copy_bank(replica, bank, spare); });
  runner.kept_step = runner.step;
  runner.kept_time = runner.time;
}

void Engine::schedule_review(Runner& runner) const {
  // Reviews come early while the clouds settle, and then take about 2% of the time.
  const plan::Cost cost(ladder_.plan(runner.choice.rung), runner.choice.expansion
                                                              ? runner.choice.expansion->size()
                                                              : plan::SpectralSize{});
  const double copying = cost.particle[0] * static_cast<double>(experiment_.x.n) +
                         cost.particle[1] * static_cast<double>(experiment_.y.n);
  const double step = scheme_.passes() * cost.step(experiment_.x.n, experiment_.y.n);
  // A GPU's steps are far shorter than modelled, and its reviews are not.
  const double longest =
      std::clamp(50 * (probe_size_.seconds + 2 * copying) / step, 16.0, 65536.0) *
      (device_->is_gpu() ? 16 : 1);
  const double interval =
      runner.step == 0 ? longest / 8 : 4 * static_cast<double>(runner.step - runner.last_review);
  runner.last_review = runner.step;
  runner.next_review = runner.step + static_cast<std::uint64_t>(std::clamp(interval, 4.0, longest));
}

}  // namespace saddlefield::engine
