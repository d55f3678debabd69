#pragma once

#include <array>

#include "engine/curvature.hpp"

namespace saddlefield::engine {

/// How many particles a check uses.
struct ProbeSize {
  std::size_t particles;  ///< Of each player, as opponents.
  std::size_t rows;       ///< Of each player, whose drifts are compared.

  /// Smaller for a long formula, and for a small cloud whose steps are short.
  ProbeSize(const formula::Game& game, std::size_t largest_cloud);

  /// Modelled seconds for a check.
  double seconds;
};

/// The plain double evaluator's drifts on a sample of both clouds, to hold compiled plans against.
class Probe {
 public:
  Probe(const formula::Game& game, std::array<Cloud, 2> sample, std::size_t rows);

  [[nodiscard]] const std::array<Cloud, 2>& sample() const { return sample_; }
  [[nodiscard]] const Curvature& curvature(int side) const { return curvature_[side]; }
  /// The first side whose drift is not finite, or -1.
  [[nodiscard]] int faulty_side() const;
  /// The first of that side's sampled particles whose drift is not.
  [[nodiscard]] std::size_t faulty_particle() const;

  /// The largest error of `drifts`, which are those of the whole sample, relative to that player's
  /// largest drift. Errors that rounding the positions to double would cause do not count.
  [[nodiscard]] double error(const std::array<Cloud, 2>& drifts) const;

 private:
  [[nodiscard]] std::size_t particle_of_row(int side, std::size_t row) const;

  std::array<Cloud, 2> sample_;
  std::array<Cloud, 2> expected_;
  std::array<Curvature, 2> curvature_;
  std::array<double, 2> rounding_{};
};

}  // namespace saddlefield::engine
