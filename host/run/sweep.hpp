#pragma once

#include "io/output_folder.hpp"
#include "run/sweep_grid.hpp"
#include "saddlefield/commands.hpp"

namespace saddlefield::run {

/// Runs a sweep's points over the threads and ranks. `folder` is null for a sweep in memory, and on
/// every rank but the first. If `resumed`, the points that the folder records are kept; otherwise
/// its results are replaced.
commands::Result run_sweep(const SweepGrid& grid, const io::OutputFolder* folder, bool resumed,
                           const commands::Options& options);

}  // namespace saddlefield::run
