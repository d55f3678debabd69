#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace saddlefield::meanfield {

/// A function on a panel is the polynomial through this many Gauss-Legendre nodes.
inline constexpr std::size_t kPanelNodes = 8;
using PanelValues = std::array<double, kPanelNodes>;

/// A Gauss-Legendre rule on [-1, 1], with ascending nodes.
struct GaussRule {
  std::vector<double> nodes, weights;
};
GaussRule gauss_legendre(std::size_t count);

/// The polynomial calculus of the panel [-1, 1].
struct Panel {
  PanelValues nodes, weights;
  /// `legendre[k]` dotted with nodal values is the coefficient of the kth Legendre polynomial.
  std::array<PanelValues, kPanelNodes> legendre;
  /// `derivative[i]` dotted with nodal values is the slope at node i.
  std::array<PanelValues, kPanelNodes> derivative;
  PanelValues barycentric;
  PanelValues start, end;  ///< `lagrange` at -1 and 1.

  /// Dotted with nodal values, this is the polynomial's value at `u`.
  [[nodiscard]] PanelValues lagrange(double u) const;
};
const Panel& unit_panel();

inline double dot(const PanelValues& a, const PanelValues& b) {
  static_assert(kPanelNodes == 8);
  return ((a[0] * b[0] + a[2] * b[2]) + (a[4] * b[4] + a[6] * b[6])) +
         ((a[1] * b[1] + a[3] * b[3]) + (a[5] * b[5] + a[7] * b[7]));
}

/// One coordinate, cut into panels. A panel only ever splits in half, so two axes of the same
/// coordinate always have a common refinement.
class Axis {
 public:
  enum class Ends : std::uint8_t {
    kPeriodic,
    kWalls,
    kOpen,  ///< A window on the whole line, outside which the mass is negligible.
  };

  /// Panel k is origin + scale * [breaks[k], breaks[k + 1]]. Its width in `breaks` must be a power
  /// of two, and its ends multiples of that width.
  Axis(Ends ends, double origin, double scale, std::vector<double> breaks);

  [[nodiscard]] Ends ends() const { return ends_; }
  [[nodiscard]] const std::vector<double>& breaks() const { return breaks_; }
  [[nodiscard]] std::size_t panels() const { return breaks_.size() - 1; }
  /// The start of a panel; `edge(panels())` is the end of the last.
  [[nodiscard]] double edge(std::size_t panel) const { return origin_ + scale_ * breaks_[panel]; }
  [[nodiscard]] double width(std::size_t panel) const {
    return scale_ * (breaks_[panel + 1] - breaks_[panel]);
  }
  [[nodiscard]] double low() const { return edge(0); }
  [[nodiscard]] double high() const { return edge(panels()); }

  /// Ascending, kPanelNodes a panel.
  [[nodiscard]] const std::vector<double>& nodes() const { return nodes_; }
  /// Quadrature weights. Laid end to end from `low` they make cells, each around its own node.
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  /// The panel that holds `position`, or the nearest.
  [[nodiscard]] std::size_t panel_of(double position) const;
  /// `position` in the panel's own coordinate, clamped to [-1, 1].
  [[nodiscard]] double local(std::size_t panel, double position) const;

  [[nodiscard]] Axis with_breaks(std::vector<double> breaks) const;
  /// Halves the panels whose mark is set, unless rounding would blur their nodes.
  [[nodiscard]] Axis split(const std::vector<bool>& marks) const;
  [[nodiscard]] Axis halved() const;
  /// Undoes one split wherever both halves are marked.
  [[nodiscard]] Axis merged(const std::vector<bool>& marks) const;
  /// Splits until no panel that meets [from, to] is wider than `widest`.
  [[nodiscard]] Axis refined(double from, double to, double widest) const;
  /// An open axis that reaches `position`, by new panels that grow outwards.
  [[nodiscard]] Axis extended(double position) const;
  /// The coarsest axis that refines both.
  [[nodiscard]] Axis joined(const Axis& other) const;

  bool operator==(const Axis& other) const { return breaks_ == other.breaks_; }

 private:
  Ends ends_;
  double origin_;
  double scale_;
  std::vector<double> breaks_, nodes_, weights_;
};

/// An open axis over [from, to] of about `panels` equal panels.
Axis open_axis(double from, double to, std::size_t panels);

}  // namespace saddlefield::meanfield
