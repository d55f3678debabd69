#pragma once

#include <optional>
#include <vector>

#include "analysis/diagnostics/signals.hpp"

namespace saddlefield::diagnostics {

/// A signal's swings count only above this many sampling errors. Noise that rings in a lightly
/// damped mode has a period too, but stays within about four.
inline constexpr double kClearOfNoise = 6;

/// Looks for a cycle in the later rows, and tests it at half the step. The verdict is cycling, or
/// undecided with what was seen; with no swings above the noise, it has no evidence.
Verdict judge_cycle(const io::Table& rows, const std::vector<Signal>& signals,
                    const Setting& setting, const HalfStep& half_step);

}  // namespace saddlefield::diagnostics
