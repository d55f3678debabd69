#pragma once

#include <cstdint>

#include "analysis/meanfield/flow.hpp"
#include "analysis/meanfield/refinement.hpp"

namespace saddlefield::meanfield {

/// A flow at the end of a step. All else is derived from this and the experiment.
struct FlowPoint {
  Pair<Grid> grids;
  Pair<Values> masses;
  /// Each panel's largest error since the grids were last coarsened.
  Pair<PanelErrors> peaks;
  Pair<double> blurs{};  ///< Of the initial laws.
  double time = 0;
  double step = 0;  ///< The next one to try.
  std::uint64_t steps = 0;
  double coarsened_time = 0;
  std::uint64_t coarsened_step = 0;
};

/// `shown` is the time that the flow was asked for, within the step after `point`.
FlowState pack_flow(const FlowPoint& point, double shown);
/// Throws InputError if `state` is damaged, or of other domains.
FlowPoint unpack_flow(const FlowState& state, const Pair<Domain>& domains, double& shown);

}  // namespace saddlefield::meanfield
