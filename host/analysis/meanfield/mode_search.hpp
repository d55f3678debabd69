#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "analysis/meanfield/generator.hpp"
#include "analysis/meanfield/solver.hpp"

namespace saddlefield::meanfield {

using Eigenvalues = std::vector<std::complex<double>>;

/// A distance that stays small where two real eigenvalues meet and turn complex: there the square
/// of the imaginary part is the smooth quantity.
double smooth_distance(std::complex<double> a, std::complex<double> b);

/// Slow modes of the linearised flow at one cell size, by Davidson's method.
///
/// With H the players' generators and C = beta times K between their weighted cells, the flow is
///
///     d/dt psi_x = -H_x (psi_x + C psi_y),     d/dt psi_y = -eta H_y (psi_y - C'psi_x).
///
/// Each player has a basis of its own, so the projection is again a quadratic game: its eigenvalues
/// are stable, and their error is the square of the basis's. A shifted inverse alone would miss a
/// slowly damped mode that turns fast, behind thousands of others nearer to 0.
class ModeSearch {
 public:
  ModeSearch(const GridEquilibrium& equilibrium, double eta, Pair<Generator> generators,
             std::function<bool()> cancelled);

  /// Finds the `count` modes of greatest real part. A conjugate pair is listed twice.
  Eigenvalues slowest(std::size_t count, double tolerance);
  /// Finds the modes nearest to `targets`, starting from those of a search with other cells.
  Eigenvalues follow(const ModeSearch& other, const Eigenvalues& targets, double tolerance);
  /// The share of a mode that lies at a window's edge, where it feels a wall that is not there.
  [[nodiscard]] double edge_share(std::size_t index) const;
  /// How far the first mode moved in the last iteration.
  [[nodiscard]] double last_change() const { return last_change_; }

 private:
  struct Space {
    Generator generator;
    Matrix basis;
    Matrix energy;  ///< The generator in the basis.
  };
  /// Real and imaginary parts are the columns of a player's coefficients.
  struct Mode {
    std::complex<double> value;
    Pair<Matrix> shape;
  };
  using Chooser = std::function<std::vector<std::size_t>(const std::vector<Mode>&)>;

  /// C or -C' times the opponent's vectors.
  [[nodiscard]] Matrix couple(Side side, const Matrix& vectors) const;
  /// Adds what is new in `candidates` to the basis, and returns it.
  Matrix extend(Side side, Matrix candidates);
  void extend_with_coupling(Side side, const Matrix& candidates);
  void seed(Side side, Eigen::Index modes);
  std::vector<Mode> project();
  /// The mode plus its coupled part: what the generator acts on.
  [[nodiscard]] Matrix drive(Side side, const Mode& mode) const;
  void enrich(const std::vector<Mode>& modes);
  Eigenvalues converge(const Chooser& choose, double tolerance, int max_rounds);

  const GridEquilibrium& equilibrium_;
  Pair<double> rates_;
  std::function<bool()> cancelled_;
  Pair<Space> spaces_;
  Matrix coupling_;  ///< C between the bases.
  std::vector<Mode> modes_;
  double last_change_ = 0;
  double rounding_ = 0;  ///< Of the projection's eigenvalues.
};

}  // namespace saddlefield::meanfield
