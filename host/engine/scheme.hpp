#pragma once

#include <optional>
#include <vector>

#include "kernels/common/layout.hpp"
#include "plan/emit.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::engine {

struct CouplingRule {
  kernels::Coupling kind;
  double delta;
};

/// Tasks before they are cut among teams. A kGather stands for the mixing after it too, and a
/// kSweep for all its launches.
using Stages = std::vector<kernels::Task>;

/// An algorithm, as a short list of the kernels' tasks.
class Scheme {
 public:
  Scheme(const Dynamics& dynamics, std::optional<CouplingRule> coupling)
      : dynamics_(dynamics), coupling_(coupling) {}

  /// One step. It needs the features of the present particles, and leaves those of the next.
  [[nodiscard]] Stages step(const plan::Plan& plan) const;
  /// Computes those features.
  [[nodiscard]] static Stages describe();
  /// Writes both players' drifts to bank 1, between steps.
  [[nodiscard]] Stages drift() const;

  [[nodiscard]] plan::Needs needs() const;
  /// Whether bank 1 carries a sample of the past from step to step.
  [[nodiscard]] bool remembers() const { return dynamics_.algorithm == Algorithm::kAveraged; }
  /// The banks that the kernels use, and then a spare one for each that outlasts a step.
  [[nodiscard]] int banks() const { return working_banks() + kept_banks(); }

  /// Calls `visit(bank, spare)` for each bank that outlasts a step.
  template <class Visit>
  void for_each_kept_bank(Visit visit) const {
    for (int bank = 0; bank < kept_banks(); ++bank) visit(bank, working_banks() + bank);
  }

  /// The work of a step, in steps of the plain algorithm.
  [[nodiscard]] double passes() const;

 private:
  [[nodiscard]] int working_banks() const;
  [[nodiscard]] int kept_banks() const { return remembers() ? 2 : 1; }

  Dynamics dynamics_;
  std::optional<CouplingRule> coupling_;
};

}  // namespace saddlefield::engine
