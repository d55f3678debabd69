#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "saddlefield/error.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield {

/// The game has no equilibrium: a player's mass escapes to infinity.
class NoEquilibrium : public NumericalError {
 public:
  using NumericalError::NumericalError;
};

struct Gaussian {
  std::vector<double> mean;
  std::vector<double> covariance;  ///< Row-major, dim x dim.
};

/// A law on a grid of shape (g) or (g0, g1). The nodes are not evenly spaced.
struct GridDensity {
  Array points;   ///< The grid's shape, then the player's dim.
  Array density;  ///< Mass per unit of volume.
  Array volumes;  ///< Quadrature weights: density times volume sums to 1.
};

struct PlayerEquilibrium {
  std::optional<GridDensity> grid;   ///< For a player with up to two dimensions.
  std::optional<Gaussian> gaussian;  ///< For a quadratic game in the whole space.
};

/// The slowest modes of the flow, linearised at the equilibrium.
struct Spectrum {
  /// By falling real part, with imaginary part >= 0; conjugates are left out.
  std::vector<std::complex<double>> eigenvalues;
  double error = 0;  ///< An estimate for the first.
};

struct ObservableMean {
  std::string name;
  double value = 0;
  double error = 0;  ///< An estimate of the quadrature's own error.
};

/// The pair of laws that are each other's Gibbs response at the temperature 1/beta.
struct Equilibrium {
  std::string method;  ///< "grid" or "gaussian".
  double beta = 1;
  double eta = 1;
  /// E[K] + (H(p) - H(q)) / beta, with H(p) the integral of p log p.
  double value = 0;
  double expected_payoff = 0;
  /// beta times the largest misfit of a potential in the equations that were solved.
  double residual = 0;
  /// The estimated error of the densities, in total variation.
  double error = 0;
  PlayerEquilibrium x, y;
  std::vector<ObservableMean> observables;
  Spectrum spectrum;
  std::vector<std::string> notes;
};

inline constexpr std::size_t kMaxEigenvalues = 32;

struct EquilibriumOptions {
  /// The error to aim for. 0: 1e-10, or 1e-8 if a player has two dimensions.
  double tolerance = 0;
  /// How many to find; 0 skips the linear stability.
  std::size_t eigenvalues = 4;
  /// Once it returns true, the solver throws Interrupted. May be empty.
  std::function<bool()> cancelled;
};

/// Solves the equilibrium for the experiment's beta, and its linear stability for its eta. Where
/// these are formulas of time, their values at `dynamics.time` count.
///
/// Throws InputError if beta is infinite, or if a player has more than two dimensions and the game
/// is not quadratic in the whole space; NoEquilibrium; or NumericalError if the grids' limits do
/// not allow an error below 1e-3.
Equilibrium solve_equilibrium(const Experiment& experiment, const EquilibriumOptions& options = {});

}  // namespace saddlefield
