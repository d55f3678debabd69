#pragma once

#include <random>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield {

/// Test points, a row each: uniform on a bounded domain, and standard normal in the whole space.
std::vector<double> scatter(const Domain& domain, std::size_t count, std::mt19937_64& random);

}  // namespace saddlefield
