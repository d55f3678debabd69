#pragma once

#include <mutex>
#include <vector>

#include "analysis/theory/averaging.hpp"
#include "analysis/theory/blocks.hpp"
#include "analysis/theory/lyapunov.hpp"

namespace saddlefield::theory {

/// All that a quadratic game's analysis shares among values of eta.
struct QuadraticParts {
  Blocks blocks;
  Averaging averaging;
  QuadraticStructure structure;

  QuadraticParts(const Array& q, const Array& p, const Array& r);

  /// For kPiQ, kPiR and kPi0, in that order. Built on first use.
  [[nodiscard]] const std::vector<Hypocoercive>& families() const;

 private:
  mutable std::once_flag families_built_;
  mutable std::vector<Hypocoercive> families_;
};

}  // namespace saddlefield::theory
