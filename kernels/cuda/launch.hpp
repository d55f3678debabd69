#pragma once

#include "kernels/common/layout.hpp"

namespace saddlefield::kernels {

/// Warps in a block of an ordinary launch, whose grid is (blocks of teams, replicas).
constexpr int kBlockWarps = 4;
/// Warps in a block of the resident kernel, whose grid is (replicas).
constexpr int kResidentWarps = 8;

}  // namespace saddlefield::kernels
