#pragma once

#include <array>
#include <span>
#include <vector>

#include "cluster/world.hpp"
#include "device/device.hpp"
#include "kernels/common/number.hpp"

namespace saddlefield::engine {

using kernels::divide_up;
using kernels::Index;
using kernels::round_up;

/// How one player's particles are laid out, and which of them a rank holds.
struct CloudShape {
  Index population;
  int dim;
  int rows;  ///< The coordinates and, if there are any, the weights.
  /// The most particles on a rank, a multiple of kGroup. Rank r holds those from r * stride.
  Index stride;

  CloudShape(Index particles, std::size_t dimension, bool weighted, int ranks = 1);

  [[nodiscard]] Index count_on(int rank) const;
  [[nodiscard]] std::size_t bytes() const { return sizeof(double) * rows * stride; }
};

using Shapes = std::array<CloudShape, 2>;

Shapes shapes_of(const Experiment& experiment, bool weighted, int ranks);

/// The particles of every replica, on the device. What is read back is whole on every rank, so all
/// ranks must ask together.
class Clouds {
 public:
  Clouds(device::Device& device, const cluster::World& world, const Shapes& shapes,
         std::size_t replicas, int banks);

  [[nodiscard]] const Shapes& shapes() const { return shapes_; }
  [[nodiscard]] const cluster::World& world() const { return world_; }
  [[nodiscard]] std::size_t replicas() const { return replicas_; }
  /// Null for a bank that there is not.
  [[nodiscard]] double* bank(std::size_t replica, int side, int bank = 0) const;

  /// `whole` holds each row of the population in turn.
  void write(double* bank, int side, const double* whole) const;
  void read(const double* bank, int side, double* whole) const;
  /// Stores weights with a mean of 1, where the shape has any. An empty cloud sets only those.
  void write(std::size_t replica, int side, const Cloud& cloud) const;
  /// Up to `most` evenly spaced particles of `bank`. Weights are given as they are stored.
  [[nodiscard]] Cloud sample(const double* bank, int side, Index most) const;
  /// The same of the replica's particles, with weights that sum to 1.
  [[nodiscard]] Cloud cloud(std::size_t replica, int side, Index most) const;

  void copy_bank(std::size_t replica, int from, int to) const;

 private:
  device::Device& device_;
  cluster::World world_;
  Shapes shapes_;
  std::size_t replicas_;
  int banks_;
  device::Buffer memory_;
};

}  // namespace saddlefield::engine
