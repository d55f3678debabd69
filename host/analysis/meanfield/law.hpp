#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/meanfield/grid.hpp"

namespace saddlefield::meanfield {

/// A probability law on a grid that resolves it.
struct Law {
  Grid grid;
  /// Density times volume at each node. They sum to 1, and none is negative.
  Values masses;

  /// Mass per unit of volume at each node.
  [[nodiscard]] Values density() const;
  /// The mean of a function given at the nodes.
  [[nodiscard]] double mean(std::span<const double> values) const;
  /// The integral of p log p.
  [[nodiscard]] double negative_entropy() const;
  /// The nodes as weighted particles, less the lightest, which together weigh under `dropped`.
  [[nodiscard]] Cloud atoms(double dropped = 1e-16) const;
};

/// A law proportional to exp(exponent). Its logarithm is exact however far into the tails.
struct GibbsLaw : Law {
  Values log_density;  ///< At each node; `grid.interpolate` gives it elsewhere.
  /// The logarithm of the integral of exp(exponent).
  double log_normaliser = 0;

  /// On the grid as it is.
  GibbsLaw(Grid on, std::span<const double> exponent);
};

/// Gives an exponent at each row of its argument.
using Exponent = std::function<std::vector<double>(std::span<const double> points)>;

/// The law proportional to exp(exponent), on a refinement of `grid` whose quadrature is right
/// to about `tolerance`. `exponent` holds the values at the nodes. `anywhere` is
/// called only if mass lies past the edge of a window, which then grows; if the law cannot be
/// normalised, the result is empty. Without `anywhere`, the law is cut off at the edge.
std::optional<GibbsLaw> resolve_gibbs(const Grid& grid, std::span<const double> exponent,
                                      double tolerance, const Exponent& anywhere = {});

struct Integral {
  double value = 0;
  double error = 0;  ///< An estimate.
};

/// The mean of `function`, which gives a value for each row of its argument, on a refinement of
/// `grid`, itself the law's or finer: the function may have kinks or peaks of its own.
Integral refined_mean(const GibbsLaw& law, Grid grid, const Exponent& function, double tolerance);

/// The same for any law, whose density is interpolated. A smooth function costs one pass.
Integral refined_mean(const Law& law, const Exponent& function, double tolerance);

/// The distribution function of a law with one axis, in that axis's coordinate. On a circle it
/// starts at 0. Each call takes O(log panels).
class LineLaw {
 public:
  LineLaw(Axis axis, std::span<const double> masses);
  explicit LineLaw(const Law& law);
  /// Refines first, so that the distribution function is right to about 1e-11.
  explicit LineLaw(const GibbsLaw& law);

  [[nodiscard]] double low() const { return axis_.low(); }
  [[nodiscard]] double high() const { return axis_.high(); }
  /// 0 outside [low, high].
  [[nodiscard]] double density(double position) const;
  [[nodiscard]] double cdf(double position) const;
  [[nodiscard]] double quantile(double probability) const;

 private:
  Axis axis_;
  std::vector<double> below_;  ///< The mass before each panel, and then 1.
  /// For each panel, the mass from its start as a polynomial in its own coordinate.
  std::vector<std::array<double, kPanelNodes + 1>> polynomials_;
};

/// Gives the uniform number in (0, 1) at an address: a particle, and one of its draws.
using Uniforms = std::function<double(std::uint64_t particle, std::uint32_t draw)>;

/// `n` independent draws from `law`. Each particle takes one uniform number an axis.
Cloud sample(const GibbsLaw& law, std::size_t n, const Uniforms& uniforms);

}  // namespace saddlefield::meanfield
