#pragma once

#include <cstddef>

#include "analysis/distance/line.hpp"
#include "saddlefield/data.hpp"

namespace saddlefield::transport {

inline constexpr std::size_t kSlices = 32;

/// Lower bounds on W1 and W2: the largest distances between the clouds' images under kSlices maps
/// to a line or a circle, none of which stretches a distance.
Wasserstein sliced_distances(const Cloud& a, const Cloud& b, const Domain& domain, int threads);

}  // namespace saddlefield::transport
