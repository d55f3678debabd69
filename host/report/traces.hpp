#pragma once

#include "report/run_view.hpp"

/// The figures that come from diagnostics.csv. One without data has no panels.
namespace saddlefield::report {

draw::Figure distances_figure(const RunView& run);
draw::Figure phase_figure(const RunView& run);
draw::Figure observables_figure(const RunView& run);
draw::Figure coupling_figure(const RunView& run);

}  // namespace saddlefield::report
