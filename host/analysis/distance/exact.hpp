#pragma once

#include "saddlefield/data.hpp"

namespace saddlefield::transport {

/// The Wasserstein distance of order `power`, 1 or 2, in any dimension.
///
/// The plan is proved optimal over all pairs, to 1e-13 of the costs in play. Memory is linear in
/// the clouds' sizes, and time a little over quadratic. Torus coordinates must lie in [0, period],
/// and weights may have any positive sum.
double exact_distance(const Cloud& a, const Cloud& b, const Domain& domain, int power,
                      int threads = 1);

}  // namespace saddlefield::transport
