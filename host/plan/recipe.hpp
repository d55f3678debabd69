#pragma once

#include <cstdint>

namespace saddlefield::plan {

enum class Arithmetic : std::uint8_t {
  kFloat,  ///< One-player formulas in float. Only without a sweep or an expansion.
  kMixed,  ///< Pairs in float, one-player formulas in double.
  kDouble,
};

/// One way to compute the drifts.
struct Recipe {
  static constexpr int kSpectralLevels = 3;

  /// Whether finite-rank terms go through moments.
  bool separates = false;
  /// Below 0, what stays coupled is swept. Otherwise it is expanded, more tightly at each level.
  int spectral_level = -1;
  Arithmetic arithmetic = Arithmetic::kDouble;
  bool literal = false;

  [[nodiscard]] bool is_spectral() const { return spectral_level >= 0; }
  /// A number that names the recipe in checkpoints.
  [[nodiscard]] int code() const {
    return 1000 * (spectral_level + 1) + 100 * static_cast<int>(arithmetic) + (separates ? 10 : 0) +
           (literal ? 1 : 0);
  }
};

}  // namespace saddlefield::plan
