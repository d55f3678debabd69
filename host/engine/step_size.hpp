#pragma once

#include <array>

#include "engine/curvature.hpp"
#include "engine/timetable.hpp"

namespace saddlefield::engine {

/// The experiment's timetable. A missing dt is chosen from the payoff's curvature on `sample`, the
/// initial clouds. Throws InputError, naming a dt that works, for one past the stability limit.
Timetable settle_timetable(const Experiment& experiment, const formula::Game& game,
                           const std::array<Cloud, 2>& sample);

/// A message if, at `time`, a move overshoots for most of a player's particles: the clouds have
/// reached a stiffer place than they started in. Otherwise empty.
std::string find_overshoot(const Timetable& timetable, double time, int side,
                           const Curvature& curvature);

}  // namespace saddlefield::engine
