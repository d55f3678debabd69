#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/diagnostics/estimator.hpp"

namespace saddlefield::diagnostics {

/// A product of bins over the two axes of a grid, narrow where a given law is dense. A law is
/// reduced to its "bin sums": each bin's mass and weighted coordinates, as statistics::BinTerms.
class PlaneBins {
 public:
  PlaneBins(const meanfield::Law& law, std::size_t per_axis);

  [[nodiscard]] std::span<const Partition> axes() const { return axes_; }
  [[nodiscard]] std::size_t size() const { return axes_[0].size() * axes_[1].size(); }
  [[nodiscard]] double volume(std::size_t bin) const { return volumes_[bin]; }

  /// A function of the grid at the bins' own quadrature points.
  [[nodiscard]] std::vector<double> at_points(std::span<const double> values) const {
    return transfer_.apply(values);
  }
  /// The masses at those points, summing to 1, of a law with this density at them.
  [[nodiscard]] std::vector<double> masses_of(std::vector<double> density) const;
  [[nodiscard]] std::vector<double> sums_of(std::span<const double> masses) const;

  /// The centre of each bin that has mass, with that mass.
  [[nodiscard]] Cloud centres(std::span<const double> sums) const;
  /// Sets w1 and w2 to the exact distances between two sets of centres.
  void compare(const Cloud& a, const Cloud& b, Wanted wanted, Readings& readings) const;

 private:
  struct Quadrature {
    meanfield::Lattice nodes, weights;
  };
  static Quadrature quadrature_of(std::span<const Partition> axes);

  Domain domain_;
  std::vector<Partition> axes_;
  Quadrature quadrature_;
  meanfield::Transfer transfer_;
  std::vector<double> points_, weights_, volumes_;
  std::vector<std::size_t> bins_;  ///< The bin of each point.
};

}  // namespace saddlefield::diagnostics
