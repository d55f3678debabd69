#pragma once

#include "formula/program.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::formula {

/// Throws InputError if, at seeded test points, `payoff` changes when a coordinate on a torus
/// moves by its period.
void require_periodic(const Experiment& experiment, const Evaluator& payoff);

}  // namespace saddlefield::formula
