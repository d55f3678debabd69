#include "engine/scheme.hpp"

#include "engine/timetable.hpp"

namespace saddlefield::engine {
namespace {

using kernels::kBothSides;
using kernels::Kernel;
using kernels::kSideX;
using kernels::kSideY;
using kernels::kTicks;
using kernels::Task;

Task gather_task(int sides, int flags = 0) {
  return {.kernel = Kernel::kGather, .sides = sides, .flags = flags};
}
Task sweep_task(int sides, int flags = 0) {
  return {.kernel = Kernel::kSweep, .sides = sides, .flags = flags};
}

Task move_task(int sides, int probe = 0, int target = 0) {
  return {.kernel = Kernel::kMove,
          .sides = sides,
          .flags = kernels::kSteps,
          .probe = probe,
          .target = target,
          .parts = 1};
}

Task drift_task(int flags) {
  return {
      .kernel = Kernel::kMove, .sides = kBothSides, .flags = kernels::kDrifts | flags, .target = 1};
}

Stages alternating(const Dynamics& dynamics) {
  const int inner = 1 << inner_side(dynamics);
  const int outer = kBothSides - inner;
  Stages stages{gather_task(outer, kTicks), sweep_task(outer), move_task(outer)};
  Task part = move_task(inner);
  part.parts = static_cast<int>(dynamics.inner_steps);
  for (; part.part < part.parts; ++part.part) {
    // The opponent stands still, so its moments are gathered once.
    if (part.part == 0) stages.push_back(gather_task(inner));
    stages.insert(stages.end(), {sweep_task(inner), part});
  }
  return stages;
}

/// Moments are averaged exactly. A sweep runs against a sample of the opponent's past, in bank 1.
Stages averaged(const plan::Plan& plan) {
  Stages stages{gather_task(0, kTicks), gather_task(kBothSides, kernels::kAverages)};
  if (plan.sweeps()) {
    stages.push_back({.kernel = Kernel::kRemember, .sides = kBothSides});
    stages.push_back(
        {.kernel = Kernel::kMove, .sides = kBothSides, .flags = kernels::kRemembers, .probe = 1});
    stages.push_back({.kernel = Kernel::kSweep, .sides = kSideX, .bank = {0, 1}});
    stages.push_back({.kernel = Kernel::kSweep, .sides = kSideY, .bank = {1, 0}});
  }
  stages.push_back(move_task(kBothSides));
  return stages;
}

}  // namespace

Stages Scheme::step(const plan::Plan& plan) const {
  if (dynamics_.algorithm == Algorithm::kAlternating) return alternating(dynamics_);
  if (dynamics_.algorithm == Algorithm::kAveraged) return averaged(plan);
  Stages stages{gather_task(kBothSides, kTicks), sweep_task(kBothSides)};
  if (coupling_) {
    stages.insert(stages.end(), {drift_task(0),
                                 {.kernel = Kernel::kCouple,
                                  .sides = kBothSides,
                                  .coupling = coupling_->kind,
                                  .delta = coupling_->delta},
                                 {.kernel = Kernel::kMove, .sides = kBothSides}});
  } else if (takes_trial_steps(dynamics_.algorithm)) {
    // Both moves start from the present particles, and draw the same noise.
    stages.insert(stages.end(), {move_task(kBothSides, 0, 1), gather_task(kBothSides),
                                 sweep_task(kBothSides), move_task(kBothSides, 1, 0)});
  } else {
    stages.push_back(move_task(kBothSides));
  }
  return stages;
}

Stages Scheme::describe() {
  return {{.kernel = Kernel::kMove, .sides = kBothSides, .flags = kernels::kAlways}};
}

Stages Scheme::drift() const {
  Stages stages{gather_task(kBothSides, kernels::kAlways)};
  for (const int sides :
       needs().both_sides ? std::vector{kBothSides} : std::vector{kSideX, kSideY}) {
    stages.push_back(sweep_task(sides, kernels::kAlways));
  }
  stages.push_back(drift_task(kernels::kAlways));
  return stages;
}

plan::Needs Scheme::needs() const {
  const bool one_side = dynamics_.algorithm == Algorithm::kAlternating || remembers();
  return {.both_sides = !one_side,
          .one_side = one_side,
          .remembers = remembers(),
          .couples = coupling_.has_value()};
}

int Scheme::working_banks() const {
  return coupling_ || remembers() || takes_trial_steps(dynamics_.algorithm) ? 2 : 1;
}

double Scheme::passes() const {
  if (dynamics_.algorithm == Algorithm::kAlternating)
    return 0.6 * static_cast<double>(1 + dynamics_.inner_steps);
  return working_banks();
}

}  // namespace saddlefield::engine
