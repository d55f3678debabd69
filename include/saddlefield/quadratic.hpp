#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield {

/// Where a Lyapunov function comes from: the hypocoercive form on one of three projectors, the
/// plain norm, or a Lyapunov equation.
enum class LyapunovKind : std::uint8_t { kPiQ, kPiR, kPi0, kNorm, kEquation };

/// |phi(t)| <= prefactor exp(-rate t) |phi(0)| for phi = (sqrt(eta) x, y). The rate is lowered by
/// a rounding margin and confirmed by Cholesky. A negative rate bounds the growth.
struct LyapunovBound {
  LyapunovKind kind = LyapunovKind::kNorm;
  double rate = 0;
  double prefactor = 1;
  double eps = 0;  ///< The weight of the hypocoercive term.
};

/// Rates are of the norm, in the original time t. Divide by sqrt(eta) for the time s = sqrt(eta) t.
struct QuadraticRates {
  double eta = 1;
  /// The least real part of the spectrum.
  double mu = 0;
  /// Of [[Q, P], [-eta P', eta R]], by real and then imaginary part.
  std::vector<std::complex<double>> eigenvalues;
  /// What mu tends to as P dominates. Asymptotic, never a bound.
  double averaged_rate = 0;
  /// The damping over the least gap between frequencies. `averaged_rate` needs it well below 1.
  double averaging_ratio = 0;
  /// Simultaneous Euler steps below this keep the means bounded; 0 if none does.
  double max_step_means = 0;
  /// The same for the particles, whose spread must be stable too.
  double max_step = 0;
  std::optional<LyapunovBound> lyapunov;
};

struct BestEta {
  double eta = 1;
  double rate = 0;
  bool at_edge = false;  ///< At an end of the etas given, so a better one may lie beyond.
};

/// An & Lu's assumptions for one regime, with the projector and the constant that it needs.
struct RegimeAssumptions {
  bool projection = false;   ///< Pi L Pi = 0, which also gives their upper bounds.
  bool microscopic = false;  ///< The fast player's matrix is definite, the other semidefinite.
  bool macroscopic = false;  ///< P reaches every direction of the slow player.
  double lambda = 0;         ///< The least eigenvalue of the fast player's matrix.
  double lambda_l = 0;       ///< That of P'P for small eta, and of PP' for large eta.
  /// The limit of mu / eta as eta -> 0, or of mu as eta -> infinity, where `microscopic` holds.
  std::optional<double> limit;

  [[nodiscard]] bool hold() const { return projection && microscopic && macroscopic; }
};

struct QuadraticStructure {
  std::size_t n = 0, m = 0;
  std::size_t rank_q = 0, rank_p = 0, rank_r = 0;
  bool symmetric = true;     ///< Q and R were symmetric as given.
  bool semidefinite = true;  ///< The game is convex-concave.
  bool undamped = false;     ///< Convex-concave, with a mode that no eta damps.
  RegimeAssumptions small_eta, large_eta;
  /// What a reader should know of these matrices, a sentence each.
  std::vector<std::string> remarks;
};

/// Independent Gaussian laws of the two players.
struct GaussianLaws {
  std::vector<double> mean_x, mean_y;
  /// Square. Leave both empty to follow the means alone.
  Array cov_x, cov_y;
};

/// Each is absent where it grows without bound.
struct StationaryCovariances {
  std::optional<Array> x, y;
  /// Of the empirical means (x, then y) of the particles.
  std::optional<Array> means;
};

/// A quadratic game's clock and noise.
struct QuadraticDynamics {
  double eta = 1;
  double beta = 1;  ///< May be infinite.
  double dt = 0;    ///< The simultaneous Euler-Maruyama step; 0 for continuous time.
};

namespace theory {
struct QuadraticParts;
}

/// The game K = x'Qx/2 + x'Py - y'Ry/2. Cheap to copy, and safe to share among threads.
/// Results are the same bytes on any thread count.
class QuadraticGame {
 public:
  /// The most coordinates of both players together, and the range of eta.
  static constexpr std::size_t kMaxSize = 4000;
  static constexpr double kMinEta = 1e-12;
  static constexpr double kMaxEta = 1e12;

  /// Q is n x n, P is n x m and R is m x m. A number stands for that multiple of the identity, and
  /// a list for a P of one row or column. Only the symmetric parts of Q and R enter K.
  /// Throws InputError for shapes that do not fit.
  QuadraticGame(const Array& q, const Array& p, const Array& r);

  [[nodiscard]] const QuadraticStructure& structure() const;

  /// The rates at each eta. `after_batch` gets the count done, on this thread, and may throw.
  [[nodiscard]] std::vector<QuadraticRates> rates(
      std::span<const double> etas, bool with_lyapunov = true,
      const std::function<void(std::size_t)>& after_batch = {}) const;
  [[nodiscard]] QuadraticRates rates(double eta) const;

  /// The best bound of one kind. The Lyapunov equation has none unless mu is positive.
  [[nodiscard]] std::optional<LyapunovBound> lyapunov(double eta, LyapunovKind kind) const;
  /// The matrix G of the Lyapunov function phi'G phi / 2 behind `bound`.
  [[nodiscard]] Array lyapunov_matrix(double eta, const LyapunovBound& bound) const;

  /// Maximises mu, or mu / sqrt(eta) if `rescaled`, over the span of `curve`. Games of up to 200
  /// coordinates are also searched between its points.
  [[nodiscard]] BestEta best_eta(std::span<const QuadraticRates> curve, bool rescaled) const;

  /// The mean-field laws at the times k `interval`, for k = 0 to `count`. With a step, `interval`
  /// is rounded to whole steps. Throws NumericalError if they overflow.
  [[nodiscard]] std::vector<GaussianLaws> evolve(const GaussianLaws& start,
                                                 const QuadraticDynamics& dynamics, double interval,
                                                 std::size_t count) const;
  /// With `particles` a player.
  [[nodiscard]] StationaryCovariances stationary(const QuadraticDynamics& dynamics,
                                                 std::size_t particles) const;

 private:
  std::shared_ptr<const theory::QuadraticParts> parts_;
};

}  // namespace saddlefield
