#pragma once

#include <memory>
#include <vector>

#include "analysis/meanfield/law.hpp"
#include "numerics/linear_algebra.hpp"

namespace saddlefield::meanfield {

/// Minus the Langevin generator of a Gibbs law, as a reversible walk among equal cells of each
/// panel. It acts on functions times the root of the cells' masses, where it is symmetric.
///
/// Unlike a polynomial scheme it has no false slow modes where the density spans hundreds of
/// decades, and its error is a series in the square of the cell size, which extrapolation removes.
class Generator {
 public:
  /// `axes` refine those of the law's grid.
  Generator(const GibbsLaw& law, double beta, const std::vector<Axis>& axes,
            std::size_t cells_per_panel);
  Generator(Generator&&) noexcept;
  ~Generator();

  /// The null vector: the roots of the masses.
  [[nodiscard]] const Vector& roots() const;
  [[nodiscard]] Matrix apply(const Matrix& vectors) const;
  /// Solves with the generator plus a shift within a factor of 4 of `shift`, or of the slowest rate
  /// of free diffusion if that is more.
  [[nodiscard]] Matrix smooth(const Matrix& vectors, double shift);

  /// Removes what varies far faster than `rate`, if the cells are small enough to hold any: its
  /// energy would drown slow rates in rounding. Scales the rest.
  [[nodiscard]] Matrix filter(const Matrix& vectors, double rate);

  /// The sum of `values` over the cells in the outer twentieths of a window.
  [[nodiscard]] double sum_at_edges(const Vector& values) const;

  /// A vector as signed masses on the law's grid.
  [[nodiscard]] Values to_masses(const Vector& vector) const;
  /// A function on the law's grid as a vector.
  [[nodiscard]] Vector from_function(std::span<const double> values) const;
  /// Interpolates a vector of `other`, which has other cells on the same grid.
  [[nodiscard]] Vector from_other(const Generator& other, const Vector& vector) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The law's axes, refined around the wells and passes of its potential. These set the slow rates
/// whether or not they hold mass.
std::vector<Axis> generator_axes(const GibbsLaw& law);

}  // namespace saddlefield::meanfield
