#pragma once

#include <vector>

#include "analysis/diagnostics/signals.hpp"

namespace saddlefield::diagnostics {

/// Judges a run that does not cycle by its distance to the equilibrium: converged, metastable or
/// undecided, always with evidence.
Verdict judge_settling(const io::Table& rows, const std::vector<Signal>& signals,
                       const Setting& setting);

}  // namespace saddlefield::diagnostics
