#pragma once

#include "io/value.hpp"
#include "report/draw/page.hpp"

namespace saddlefield::report {

/// Adds a sweep's finding, its phase diagram, its curves and its rows, from its run.json.
void add_sweep(const io::Value& record, draw::Page& page);

}  // namespace saddlefield::report
