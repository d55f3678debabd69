#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace saddlefield {

/// The player x minimises the payoff and y maximises it.
enum class Side : std::uint8_t { kX, kY };

/// A row-major array. A scalar has an empty shape and one value.
struct Array {
  std::vector<std::size_t> shape;
  std::vector<double> values;

  bool operator==(const Array&) const = default;
};

/// Particles as the rows of an (n, dim) array.
struct Cloud {
  std::size_t dim = 1;
  std::vector<double> coordinates;
  /// One a particle, summing to 1. Empty means equal weights.
  std::vector<double> weights;

  [[nodiscard]] std::size_t size() const { return coordinates.size() / dim; }
  bool operator==(const Cloud&) const = default;
};

/// Where a player lives. The unit sphere of `dim` 3 lies in R^3; a box reflects at its walls.
struct Domain {
  enum class Kind : std::uint8_t { kEuclidean, kTorus, kSphere, kBox };

  Kind kind = Kind::kEuclidean;
  std::size_t dim = 1;
  /// One value a coordinate: a box's walls, or 0 and the period on a torus. Otherwise empty.
  std::vector<double> low;
  std::vector<double> high;

  bool operator==(const Domain&) const = default;
};

}  // namespace saddlefield
