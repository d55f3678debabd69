#include "analysis/meanfield/flow_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/meanfield/first_grids.hpp"

namespace saddlefield::meanfield {
namespace {

constexpr std::size_t kClockSize = 8;

Array flat_array(std::vector<double> values) { return {{values.size()}, std::move(values)}; }

std::string axis_key(Side side, std::string_view what, std::size_t axis) {
  return fmt::format("{}_{}_{}", name_of(side), what, axis);
}

[[noreturn]] void refuse_state(const std::string& key) {
  throw InputError(
      fmt::format("The flow's saved state is damaged, or belongs to other domains: `{}` does not "
                  "fit. Start the flow again.",
                  key));
}

/// `size` 0 accepts any.
const std::vector<double>& saved_values(const FlowState& state, const std::string& key,
                                        std::size_t size = 0) {
  const auto found = state.find(key);
  if (found == state.end()) refuse_state(key);
  const std::vector<double>& values = found->second.values;
  if ((size != 0 && values.size() != size) ||
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    refuse_state(key);
  }
  return values;
}

bool are_breaks_of(const Axis& axis, const std::vector<double>& breaks) {
  if (breaks.size() < 2 || breaks.size() > kMaxGridNodes / kPanelNodes + 1) return false;
  for (std::size_t k = 0; k + 1 < breaks.size(); ++k) {
    const double width = breaks[k + 1] - breaks[k];
    int exponent = 0;
    if (std::frexp(width, &exponent) != 0.5 || std::fmod(breaks[k], width) != 0) return false;
  }
  return axis.ends() == Axis::Ends::kOpen || (breaks.front() == 0 && breaks.back() == 1);
}

Grid saved_grid(const FlowState& state, const Domain& domain, Side side) {
  std::vector<Axis> axes = first_grid(domain).axes();
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const std::string key = axis_key(side, "breaks", a);
    const std::vector<double>& breaks = saved_values(state, key);
    if (!are_breaks_of(axes[a], breaks)) refuse_state(key);
    axes[a] = axes[a].with_breaks(breaks);
  }
  saved_values(state, fmt::format("{}_masses", name_of(side)), node_count(axes));
  return {domain, std::move(axes)};
}

}  // namespace

FlowState pack_flow(const FlowPoint& point, double shown) {
  FlowState state;
  state["clock"] = flat_array({point.time, shown, point.step, static_cast<double>(point.steps),
                               point.coarsened_time, static_cast<double>(point.coarsened_step),
                               point.blurs.x, point.blurs.y});
  for (const Side side : kSides) {
    state[fmt::format("{}_masses", name_of(side))] = {point.grids[side].shape(),
                                                      point.masses[side]};
    for (std::size_t a = 0; a < point.peaks[side].size(); ++a) {
      state[axis_key(side, "breaks", a)] = flat_array(point.grids[side].axes()[a].breaks());
      state[axis_key(side, "peaks", a)] = flat_array(point.peaks[side][a]);
    }
  }
  return state;
}

FlowPoint unpack_flow(const FlowState& state, const Pair<Domain>& domains, double& shown) {
  const std::vector<double>& clock = saved_values(state, "clock", kClockSize);
  if (std::ranges::min(clock) < 0 || clock[1] < clock[0] || clock[2] == 0 ||
      std::max(clock[3], clock[5]) > 0x1p53) {
    refuse_state("clock");
  }
  shown = clock[1];
  FlowPoint point{
      .grids = {saved_grid(state, domains.x, Side::kX), saved_grid(state, domains.y, Side::kY)},
      .blurs = {clock[6], clock[7]},
      .time = clock[0],
      .step = clock[2],
      .steps = static_cast<std::uint64_t>(clock[3]),
      .coarsened_time = clock[4],
      .coarsened_step = static_cast<std::uint64_t>(clock[5])};
  for (const Side side : kSides) {
    const std::string key = fmt::format("{}_masses", name_of(side));
    const Values& masses = point.masses[side] = saved_values(state, key);
    if (std::abs(std::accumulate(masses.begin(), masses.end(), 0.0) - 1) > 1e-6) refuse_state(key);
    for (std::size_t a = 0; a < point.grids[side].axes().size(); ++a) {
      point.peaks[side].push_back(
          saved_values(state, axis_key(side, "peaks", a), point.grids[side].axes()[a].panels()));
    }
  }
  return point;
}

}  // namespace saddlefield::meanfield
