#pragma once

#include "report/draw/page.hpp"
#include "report/run_view.hpp"

namespace saddlefield::report {

/// Draws the certified bound over the measured W1, or remarks why it does not apply. The constants
/// come from the folder's certify.json, or else from the experiment's `certificate` table; beta
/// and eta are always the run's own. Without constants it adds nothing.
void add_certified_bound(const RunView& run, draw::Page& page);

}  // namespace saddlefield::report
