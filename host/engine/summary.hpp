#pragma once

#include <string>

#include "engine/expansions.hpp"
#include "engine/initial.hpp"
#include "engine/scheme.hpp"
#include "engine/timetable.hpp"
#include "saddlefield/plan.hpp"

namespace saddlefield::engine {

/// The rung that a replica runs on, and why it is not a cheaper one.
struct Choice {
  std::size_t rung = 0;
  std::shared_ptr<const plan::Expansion> expansion;
  std::string spectral_refusal;
};

/// The device memory of one replica on one rank of `ranks`.
std::uint64_t bytes_per_replica(const Experiment& experiment, const plan::Plan& plan,
                                const Scheme& scheme, const plan::SpectralSize& spectral,
                                int ranks);

/// Describes a choice, for `replicas` replicas. The error is the expansion's, or 0.
PlanSummary summarise(const Experiment& experiment, const plan::Ladder& ladder,
                      const Scheme& scheme, const Choice& choice, std::size_t replicas);

/// The summary of the choice that a run would start from, judged on a sample of the initial clouds.
PlanSummary foresee(const Experiment& experiment, bool on_gpu,
                    const DrawEquilibrium& draw_equilibrium);

/// The message for a forced method that cannot meet its tolerance.
std::string unmet_method(const Experiment& experiment, const std::string& reason);

}  // namespace saddlefield::engine
