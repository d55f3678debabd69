#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/meanfield/law.hpp"
#include "analysis/meanfield/refinement.hpp"

namespace saddlefield::meanfield {
namespace {

/// Coefficients in rising powers of a panel's own coordinate.
using PanelPolynomial = std::array<double, kPanelNodes + 1>;

/// For each node, the mass from -1 of the density that has unit mass there and none at the others.
std::array<PanelPolynomial, kPanelNodes> make_node_integrals() {
  const Panel& unit = unit_panel();
  std::array<PanelPolynomial, kPanelNodes> integrals{};
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    PanelPolynomial product{unit.barycentric[i] / unit.weights[i]};
    for (std::size_t j = 0; j < kPanelNodes; ++j) {
      if (j == i) continue;
      for (std::size_t k = kPanelNodes; k > 0; --k) {
        product[k] = product[k - 1] - unit.nodes[j] * product[k];
      }
      product[0] *= -unit.nodes[j];
    }
    for (std::size_t k = 1; k <= kPanelNodes; ++k) {
      integrals[i][k] = product[k - 1] / static_cast<double>(k);
      integrals[i][0] += k % 2 == 1 ? integrals[i][k] : -integrals[i][k];
    }
  }
  return integrals;
}

PanelPolynomial mass_polynomial(const PanelValues& masses) {
  static const auto integrals = make_node_integrals();
  PanelPolynomial sum{};
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    for (std::size_t k = 0; k <= kPanelNodes; ++k) sum[k] += masses[i] * integrals[i][k];
  }
  return sum;
}

struct ValueAndSlope {
  double value = 0, slope = 0;
};

ValueAndSlope horner(const PanelPolynomial& polynomial, double u) {
  ValueAndSlope result;
  for (std::size_t k = kPanelNodes + 1; k-- > 0;) {
    result.slope = result.slope * u + result.value;
    result.value = result.value * u + polynomial[k];
  }
  return result;
}

/// The position in a panel below which lies `mass` of its `total`: Newton, kept in a bracket.
double position_of_mass(const Axis& axis, std::size_t panel, const PanelPolynomial& polynomial,
                        double mass, double total) {
  double low = -1;
  double high = 1;
  double u = total > 0 ? std::clamp(2 * mass / total - 1, low, high) : 0;
  for (int iteration = 0; iteration < 60; ++iteration) {
    const auto [value, slope] = horner(polynomial, u);
    (value > mass ? high : low) = u;
    const double next = u - (value - mass) / slope;
    const bool inside = next >= low && next <= high;
    const bool done = inside && std::abs(next - u) < 1e-7;
    u = inside ? next : (low + high) / 2;
    if (done) break;
  }
  return axis.edge(panel) + axis.width(panel) * (u + 1) / 2;
}

/// The law of the second axis given the first, whose masses are polynomials in the first.
class ConditionalLaw {
 public:
  explicit ConditionalLaw(const Law& law)
      : axes_(law.grid.axes()), masses_(law.masses), below_(axes_[0].size() * (panels() + 1)) {
    const std::size_t width = axes_[1].size();
    for (std::size_t row = 0; row < axes_[0].size(); ++row) {
      for (std::size_t j = 0; j < width; ++j) masses_[row * width + j] /= axes_[0].weights()[row];
      for (std::size_t panel = 0; panel < panels(); ++panel) {
        const double* first = &masses_[row * width + panel * kPanelNodes];
        double* before = &below_[row * (panels() + 1) + panel];
        before[1] = std::accumulate(first, first + kPanelNodes, before[0]);
      }
    }
  }

  [[nodiscard]] double quantile(double given, double probability) const {
    const std::size_t band = axes_[0].panel_of(given);
    const PanelValues weights = unit_panel().lagrange(axes_[0].local(band, given));
    const Lines sums = lines_of({axes_[0].size(), panels() + 1}, 0);
    const auto below = [&](std::size_t k) { return dot(weights, sums.gather(below_, k, band)); };
    const double mass = probability * below(panels());
    std::size_t panel = 0;
    for (std::size_t end = panels(); end - panel > 1;) {
      const std::size_t middle = (panel + end) / 2;
      (below(middle) <= mass ? panel : end) = middle;
    }
    const Lines columns = lines_of({axes_[0].size(), axes_[1].size()}, 0);
    PanelValues nodal;
    for (std::size_t j = 0; j < kPanelNodes; ++j) {
      nodal[j] = dot(weights, columns.gather(masses_, panel * kPanelNodes + j, band));
    }
    return position_of_mass(axes_[1], panel, mass_polynomial(nodal), mass - below(panel),
                            below(panel + 1) - below(panel));
  }

 private:
  [[nodiscard]] std::size_t panels() const { return axes_[1].panels(); }

  std::vector<Axis> axes_;
  Values masses_;
  std::vector<double> below_;
};

}  // namespace

LineLaw::LineLaw(Axis axis, std::span<const double> masses) : axis_(std::move(axis)), below_{0} {
  const Lines line = lines_of({axis_.size()}, 0);
  for (std::size_t panel = 0; panel < axis_.panels(); ++panel) {
    const PanelValues nodal = line.gather(masses, 0, panel);
    polynomials_.push_back(mass_polynomial(nodal));
    below_.push_back(std::min(1.0, std::accumulate(nodal.begin(), nodal.end(), below_.back())));
  }
  below_.back() = 1;
}

LineLaw::LineLaw(const Law& law) : LineLaw(law.grid.axes()[0], law.masses) {}

LineLaw::LineLaw(const GibbsLaw& law)
    : LineLaw(static_cast<const Law&>(refined_gibbs(law, Use::kInterpolation, 1e-11))) {}

double LineLaw::density(double position) const {
  if (!(position >= low() && position <= high())) return 0;
  const std::size_t panel = axis_.panel_of(position);
  const double slope = horner(polynomials_[panel], axis_.local(panel, position)).slope;
  return std::max(0.0, 2 * slope / axis_.width(panel));
}

double LineLaw::cdf(double position) const {
  if (position <= low()) return 0;
  if (position >= high()) return 1;
  const std::size_t panel = axis_.panel_of(position);
  const double inside = horner(polynomials_[panel], axis_.local(panel, position)).value;
  return std::clamp(below_[panel] + inside, below_[panel], below_[panel + 1]);
}

double LineLaw::quantile(double probability) const {
  const auto first = below_.begin() + 1;
  const std::size_t panel = std::lower_bound(first, below_.end() - 1, probability) - first;
  return position_of_mass(axis_, panel, polynomials_[panel], probability - below_[panel],
                          below_[panel + 1] - below_[panel]);
}

Cloud sample(const GibbsLaw& law, std::size_t n, const Uniforms& uniforms) {
  const bool plane = law.grid.axes().size() == 2;
  const GibbsLaw fine = refined_gibbs(law, Use::kInterpolation, plane ? 1e-7 : 1e-11);
  const std::vector<Axis>& axes = fine.grid.axes();
  Values marginal(axes[0].size());
  const std::size_t row = fine.masses.size() / marginal.size();
  for (std::size_t i = 0; i < fine.masses.size(); ++i) marginal[i / row] += fine.masses[i];
  const LineLaw first(axes[0], marginal);
  const auto second = plane ? std::optional<ConditionalLaw>(fine) : std::nullopt;

  const Domain& domain = law.grid.domain();
  Cloud cloud{.dim = domain.dim};
  cloud.coordinates.reserve(n * domain.dim);
  for (std::size_t i = 0; i < n; ++i) {
    std::array<double, 2> positions{first.quantile(uniforms(i, 0)), 0};
    if (second) positions[1] = second->quantile(positions[0], uniforms(i, 1));
    if (domain.kind == Domain::Kind::kTorus) positions = positions_of(domain, positions);
    append_point(domain, positions, cloud.coordinates);
  }
  return cloud;
}

}  // namespace saddlefield::meanfield
