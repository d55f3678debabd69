#include "analysis/meanfield/axis.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

namespace saddlefield::meanfield {
namespace {

/// The Legendre polynomials of degree 0 to `degree` at `u`.
std::vector<double> legendre_values(std::size_t degree, double u) {
  std::vector<double> values{1, u};
  for (std::size_t k = 2; k <= degree; ++k) {
    const auto n = static_cast<double>(k);
    values.push_back(((2 * n - 1) * u * values[k - 1] - (n - 1) * values[k - 2]) / n);
  }
  return values;
}

Panel make_unit_panel() {
  const GaussRule rule = gauss_legendre(kPanelNodes);
  Panel panel{};
  std::ranges::copy(rule.nodes, panel.nodes.begin());
  std::ranges::copy(rule.weights, panel.weights.begin());
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    const std::vector<double> values = legendre_values(kPanelNodes, panel.nodes[i]);
    panel.barycentric[i] = 1;
    for (std::size_t k = 0; k < kPanelNodes; ++k) {
      panel.legendre[k][i] = (static_cast<double>(k) + 0.5) * panel.weights[i] * values[k];
      if (k != i) panel.barycentric[i] /= panel.nodes[i] - panel.nodes[k];
    }
  }
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    for (std::size_t j = 0; j < kPanelNodes; ++j) {
      if (j == i) continue;
      panel.derivative[i][j] =
          panel.barycentric[j] / panel.barycentric[i] / (panel.nodes[i] - panel.nodes[j]);
      panel.derivative[i][i] -= panel.derivative[i][j];
    }
  }
  panel.start = panel.lagrange(-1);
  panel.end = panel.lagrange(1);
  return panel;
}

bool is_multiple(double position, double width) { return std::fmod(position, width) == 0; }

double power_of_two_below(double value) { return std::ldexp(1.0, std::ilogb(value)); }

}  // namespace

GaussRule gauss_legendre(std::size_t count) {
  GaussRule rule{std::vector<double>(count), std::vector<double>(count)};
  const auto n = static_cast<double>(count);
  for (std::size_t i = 0; 2 * i < count; ++i) {
    double u = std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (n + 0.5));
    double slope = 0;
    for (int iteration = 0; iteration < 8; ++iteration) {
      const std::vector<double> values = legendre_values(count, u);
      slope = n * (u * values[count] - values[count - 1]) / (u * u - 1);
      u -= values[count] / slope;
    }
    rule.nodes[i] = -u;
    rule.nodes[count - 1 - i] = u;
    rule.weights[i] = rule.weights[count - 1 - i] = 2 / ((1 - u * u) * slope * slope);
  }
  return rule;
}

PanelValues Panel::lagrange(double u) const {
  PanelValues result;
  double product = 1;
  for (std::size_t i = 0; i < kPanelNodes; ++i) {
    result[i] = barycentric[i] * product;
    product *= u - nodes[i];
  }
  product = 1;
  for (std::size_t i = kPanelNodes; i-- > 0;) {
    result[i] *= product;
    product *= u - nodes[i];
  }
  return result;
}

const Panel& unit_panel() {
  static const Panel panel = make_unit_panel();
  return panel;
}

Axis::Axis(Ends ends, double origin, double scale, std::vector<double> breaks)
    : ends_(ends), origin_(origin), scale_(scale), breaks_(std::move(breaks)) {
  const Panel& unit = unit_panel();
  for (std::size_t panel = 0; panel < panels(); ++panel) {
    const double half = width(panel) / 2;
    for (std::size_t i = 0; i < kPanelNodes; ++i) {
      nodes_.push_back(edge(panel) + half * (1 + unit.nodes[i]));
      weights_.push_back(half * unit.weights[i]);
    }
  }
}

std::size_t Axis::panel_of(double position) const {
  const auto first = breaks_.begin() + 1;
  return std::upper_bound(first, breaks_.end() - 1, (position - origin_) / scale_) - first;
}

double Axis::local(std::size_t panel, double position) const {
  return std::clamp(2 * (position - edge(panel)) / width(panel) - 1, -1.0, 1.0);
}

Axis Axis::with_breaks(std::vector<double> breaks) const {
  return {ends_, origin_, scale_, std::move(breaks)};
}

Axis Axis::split(const std::vector<bool>& marks) const {
  std::vector<double> breaks{breaks_.front()};
  for (std::size_t panel = 0; panel < panels(); ++panel) {
    const double narrowest =
        std::max(0x1p-38 * std::max(std::abs(edge(panel)), std::abs(origin_)), 0x1p-70 * scale_);
    if (marks[panel] && width(panel) > narrowest) {
      breaks.push_back((breaks_[panel] + breaks_[panel + 1]) / 2);
    }
    breaks.push_back(breaks_[panel + 1]);
  }
  return with_breaks(std::move(breaks));
}

Axis Axis::halved() const { return split(std::vector<bool>(panels(), true)); }

Axis Axis::merged(const std::vector<bool>& marks) const {
  std::vector<double> breaks{breaks_.front()};
  for (std::size_t panel = 0; panel < panels(); ++panel) {
    const double size = breaks_[panel + 1] - breaks_[panel];
    if (panel + 1 < panels() && marks[panel] && marks[panel + 1] &&
        breaks_[panel + 2] - breaks_[panel + 1] == size && is_multiple(breaks_[panel], 2 * size)) {
      ++panel;
    }
    breaks.push_back(breaks_[panel + 1]);
  }
  return with_breaks(std::move(breaks));
}

Axis Axis::refined(double from, double to, double widest) const {
  for (Axis axis = *this;;) {
    std::vector<bool> marks(axis.panels());
    for (std::size_t panel = 0; panel < axis.panels(); ++panel) {
      marks[panel] =
          axis.edge(panel) <= to && axis.edge(panel + 1) >= from && axis.width(panel) > widest;
    }
    Axis finer = axis.split(marks);
    if (finer == axis) return axis;
    axis = std::move(finer);
  }
}

Axis Axis::extended(double position) const {
  std::vector<double> breaks = breaks_;
  const double target = (position - origin_) / scale_;
  while (breaks.back() < target) {
    const double last = breaks.back() - breaks[breaks.size() - 2];
    breaks.push_back(breaks.back() + (is_multiple(breaks.back(), 2 * last) ? 2 * last : last));
  }
  while (breaks.front() > target) {
    const double last = breaks[1] - breaks.front();
    breaks.insert(breaks.begin(),
                  breaks.front() - (is_multiple(breaks.front(), 2 * last) ? 2 * last : last));
  }
  return with_breaks(std::move(breaks));
}

Axis Axis::joined(const Axis& other) const {
  std::vector<double> both;
  std::ranges::set_union(breaks_, other.breaks_, std::back_inserter(both));
  // Where one window ends inside a panel of the other, the rest of that panel is cut up too.
  std::vector<double> breaks{both.front()};
  for (const double next : both) {
    while (breaks.back() < next) {
      double size = power_of_two_below(next - breaks.back());
      while (!is_multiple(breaks.back(), size)) size /= 2;
      breaks.push_back(breaks.back() + size);
    }
  }
  return with_breaks(std::move(breaks));
}

Axis open_axis(double from, double to, std::size_t panels) {
  const double resolvable = 0x1p-36 * std::max({std::abs(from), std::abs(to), 0x1p-30});
  const double size =
      power_of_two_below(std::max((to - from) / static_cast<double>(panels), resolvable));
  std::vector<double> breaks{std::floor(from / size) * size};
  do {
    breaks.push_back(breaks.back() + size);
  } while (breaks.back() < to);
  return {Axis::Ends::kOpen, 0, 1, std::move(breaks)};
}

}  // namespace saddlefield::meanfield
