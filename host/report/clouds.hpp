#pragma once

#include "report/run_view.hpp"

/// The figures of the players' laws. One without data has no panels.
namespace saddlefield::report {

/// The final clouds or densities against the equilibrium.
draw::Figure clouds_figure(const RunView& run);
/// The same through the snapshots.
draw::Figure animation_figure(const RunView& run);

}  // namespace saddlefield::report
