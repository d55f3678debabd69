#pragma once

#include <array>
#include <cstddef>

#include "plan/plan.hpp"

namespace saddlefield::plan {

/// The size of a spectral expansion.
struct SpectralSize {
  std::array<std::size_t, 2> terms{};
  std::size_t entries = 0;  ///< The numbers that hold its coefficients.
  double mixing = 0;        ///< The work of applying them, in entries of a sparse matrix.
};

/// Modelled seconds on one core, fitted to AMD Zen 3 with AVX2. Choices follow this model and
/// never a clock, so that runs repeat.
struct Cost {
  std::array<double, 2> particle;
  double pair;
  double fixed;

  Cost(const Plan& plan, const SpectralSize& spectral);

  [[nodiscard]] double step(std::size_t n, std::size_t m) const;
};

/// Modelled seconds for the double evaluator to run a program of this cost once.
double evaluator_seconds(double program_cost);

}  // namespace saddlefield::plan
