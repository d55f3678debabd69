#pragma once

#include "report/run_view.hpp"

/// The figures that come from diagnostics.csv. One without data has no panels.
namespace saddlefield::report {

/// prefactor exp(-rate t) times the first measured value, until it is far below them all.
draw::Series decay_over(const draw::Series& measured, std::string label, double prefactor,
                        double rate);

draw::Figure distances_figure(const RunView& run);
draw::Figure phase_figure(const RunView& run);
draw::Figure observables_figure(const RunView& run);
draw::Figure coupling_figure(const RunView& run);

}  // namespace saddlefield::report
