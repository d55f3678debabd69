#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "saddlefield/data.hpp"

namespace saddlefield {

/// Above one dimension, distances are exact while the product of the two clouds' sizes is at most
/// this: 10,000 points each, or 1,000 against 100,000.
inline constexpr std::size_t kMaxExactPairs = 100'000'000;

struct DistanceOptions {
  bool w1 = true;
  bool w2 = true;
  int threads = 0;  ///< 0: all that the process may use. The result does not depend on it.
};

/// Wasserstein distances. One that was not asked for is empty.
struct Distances {
  std::optional<double> w1;
  std::optional<double> w2;
  /// False past kMaxExactPairs, where the values are sliced lower bounds.
  bool exact = true;
  std::string method;  ///< In words.
};

/// Compares two clouds in the domain's metric: Euclidean in the whole space and in a box, the
/// shortest way round on a torus, and along great circles on a sphere.
///
/// Weights may have any positive sum. Throws InputError for an empty cloud, a dimension other than
/// the domain's, a value that is not finite, a negative weight, or a point off the sphere.
Distances distance(const Cloud& a, const Cloud& b, const Domain& domain,
                   const DistanceOptions& options = {});

}  // namespace saddlefield
