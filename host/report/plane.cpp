#include "report/plane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "saddlefield/error.hpp"

namespace saddlefield::report {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kShades = 12;

struct Overlap {
  std::size_t node = 0;
  std::size_t cell = 0;
  double share = 0;  ///< Of the cell.
};

/// How the stretches between the nodes' midpoints lie over equal cells.
std::vector<Overlap> overlaps(const std::vector<double>& nodes, draw::Interval range,
                              std::size_t cells) {
  const auto count = static_cast<double>(cells);
  const auto place = [&](double value) {
    return std::clamp((value - range.low) / (range.high - range.low) * count, 0.0, count);
  };
  std::vector<Overlap> found;
  for (std::size_t i = 0; i < nodes.size() && nodes.size() > 1; ++i) {
    const double before = i > 0 ? nodes[i - 1] : 2 * nodes[0] - nodes[1];
    const double after = i + 1 < nodes.size() ? nodes[i + 1] : 2 * nodes[i] - nodes[i - 1];
    const double low = place((before + nodes[i]) / 2);
    const double high = place((nodes[i] + after) / 2);
    for (double cell = std::floor(low); cell < high; ++cell) {
      found.push_back(
          {i, static_cast<std::size_t>(cell), std::min(high, cell + 1) - std::max(low, cell)});
    }
  }
  return found;
}

std::vector<std::size_t> ascending_order(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return values[i]; });
  return order;
}

void widen(draw::Interval& range, double value) {
  if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
}

draw::Axis turn_axis(std::string label) {
  return {
      .label = std::move(label),
      .range = {{0, kTurn}},
      .ticks = {
          {0, "0"}, {kTurn / 4, "π/2"}, {kTurn / 2, "π"}, {kTurn * 0.75, "3π/2"}, {kTurn, "2π"}}};
}

}  // namespace

Chart::Chart(const Domain& domain)
    : domain_(domain),
      angular_(domain.kind == Domain::Kind::kSphere && (domain.dim == 2 || domain.dim == 3)),
      dim_(angular_ ? domain.dim - 1 : std::min<std::size_t>(domain.dim, 2)) {}

Point Chart::operator()(const double* point) const {
  if (!angular_) return {point[0], dim_ > 1 ? point[1] : 0};
  const double angle = std::atan2(point[1], point[0]);
  return {angle < 0 ? angle + kTurn : angle, dim_ > 1 ? point[2] : 0};
}

draw::Axis Chart::axis(std::size_t k, const std::string& player) const {
  if (angular_ && k == 0) return turn_axis((dim_ > 1 ? "longitude of " : "angle of ") + player);
  if (angular_) return {.label = player + "[2]", .range = {{-1, 1}}};
  draw::Axis axis{domain_.dim > 1 ? fmt::format("{}[{}]", player, k) : player};
  if (k >= domain_.high.size()) return axis;
  if (domain_.low[k] == 0 && domain_.high[k] == kTurn) return turn_axis(axis.label);
  axis.range = {domain_.low[k], domain_.high[k]};
  return axis;
}

Dots chart_cloud(const Cloud& cloud, const Chart& chart, std::size_t most) {
  const std::size_t n = cloud.size();
  const std::size_t count = std::min(n, most);
  const auto weight = [&](std::size_t i) {
    return cloud.weights.empty() ? 1 / static_cast<double>(n) : cloud.weights[i];
  };
  Dots dots;
  std::size_t i = 0;
  double passed = 0;
  for (std::size_t k = 0; k < count; ++k) {
    if (count == n) {
      i = k;
    } else {
      // An irrational offset in each stratum keeps a cloud laid out on a lattice from aliasing.
      const double offset = std::fmod(static_cast<double>(k + 1) * std::numbers::phi, 1);
      const double target = (static_cast<double>(k) + offset) / static_cast<double>(count);
      while (i + 1 < n && passed + weight(i) < target) passed += weight(i++);
    }
    const Point point = chart(&cloud.coordinates[i * cloud.dim]);
    for (std::size_t axis = 0; axis < chart.dim(); ++axis) dots.along[axis].push_back(point[axis]);
    dots.weights.push_back(count == n ? weight(i) : 1 / static_cast<double>(count));
  }
  return dots;
}

double Density::peak() const { return values.empty() ? 0 : std::ranges::max(values); }

Density chart_law(const io::GridLaw& law, const Chart& chart) {
  const std::vector<std::size_t>& shape = law.density.shape;
  const std::size_t count = law.density.values.size();
  if (shape.size() != chart.dim() || count == 0 ||
      law.points.values.size() != count * chart.coordinates()) {
    throw InputError("A stored density does not fit its grid or its domain. Run the game again.");
  }
  // The sphere's grid has its height first, and the chart has it second.
  std::array<std::size_t, 2> sizes{shape[0], count / shape[0]};
  std::array<std::size_t, 2> strides{sizes[1], 1};
  if (chart.dim() == 2 && chart.coordinates() == 3) {
    std::ranges::reverse(sizes);
    std::ranges::reverse(strides);
  }
  Density density;
  std::array<std::vector<std::size_t>, 2> order;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::vector<double>& nodes = density.nodes[axis];
    const std::size_t middle = sizes[1 - axis] / 2 * strides[1 - axis];
    for (std::size_t i = 0; i < sizes[axis]; ++i) {
      const std::size_t node = middle + i * strides[axis];
      nodes.push_back(chart(&law.points.values[node * chart.coordinates()])[axis]);
    }
    order[axis] = ascending_order(nodes);
    std::ranges::sort(nodes);
  }
  for (const std::size_t i : order[0]) {
    for (const std::size_t j : order[1]) {
      density.values.push_back(law.density.values[i * strides[0] + j * strides[1]]);
    }
  }
  return density;
}

void cover(draw::Interval& range, const Dots& dots, std::size_t axis) {
  std::vector<double> values = dots.along[axis];
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return;
  const auto outliers = static_cast<std::ptrdiff_t>(values.size() / 2000);
  for (const auto rank : {values.begin() + outliers, values.end() - 1 - outliers}) {
    std::nth_element(values.begin(), rank, values.end());
    widen(range, *rank);
  }
}

void cover(draw::Interval& range, const Density& density, std::size_t axis) {
  const double faint = 2e-3 * density.peak();
  for (std::size_t i = 0; i < density.nodes[0].size(); ++i) {
    for (std::size_t j = 0; j < density.nodes[1].size(); ++j) {
      if (density.at(i, j) > faint) widen(range, density.nodes[axis][axis == 0 ? i : j]);
    }
  }
}

draw::Series histogram(const Dots& dots, draw::Interval range, std::size_t bins) {
  const double width = (range.high - range.low) / static_cast<double>(bins);
  std::vector<double> heights(bins);
  for (std::size_t i = 0; i < dots.weights.size(); ++i) {
    const double place = (dots.along[0][i] - range.low) / width;
    if (!(place >= 0 && place <= static_cast<double>(bins))) continue;
    heights[std::min(static_cast<std::size_t>(place), bins - 1)] += dots.weights[i] / width;
  }
  draw::Series steps{.style = draw::Style::kArea};
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double left = range.low + width * static_cast<double>(bin);
    steps.x.insert(steps.x.end(), {left, left + width});
    steps.y.insert(steps.y.end(), 2, heights[bin]);
  }
  return steps;
}

Density average_onto(const Density& density, std::array<draw::Interval, 2> ranges,
                     std::size_t cells) {
  Density even{.values = std::vector<double>(cells * cells)};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (std::size_t i = 0; i < cells; ++i) {
      const double share = (static_cast<double>(i) + 0.5) / static_cast<double>(cells);
      even.nodes[axis].push_back(std::lerp(ranges[axis].low, ranges[axis].high, share));
    }
  }
  const std::vector<Overlap> columns = overlaps(density.nodes[1], ranges[1], cells);
  for (const Overlap& row : overlaps(density.nodes[0], ranges[0], cells)) {
    for (const Overlap& column : columns) {
      even.values[row.cell * cells + column.cell] +=
          row.share * column.share * density.at(row.node, column.node);
    }
  }
  return even;
}

std::vector<draw::Tile> shade(const Density& even, double peak, draw::Colour colour, int frame) {
  const auto& [xs, ys] = even.nodes;
  const double half_x = (xs[1] - xs[0]) / 2;
  const double half_y = (ys[1] - ys[0]) / 2;
  const auto level = [&](std::size_t i, std::size_t j) {
    const double share = even.at(i, j) / peak;
    return share > 0 ? std::round(kShades * std::sqrt(std::min(share, 1.0))) : 0;
  };
  std::vector<draw::Tile> tiles;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    for (std::size_t first = 0, end = 0; first < ys.size(); first = end) {
      while (end < ys.size() && level(i, end) == level(i, first)) ++end;
      if (level(i, first) == 0) continue;
      tiles.push_back({{xs[i] - half_x, xs[i] + half_x},
                       {ys[first] - half_y, ys[end - 1] + half_y},
                       draw::blend(draw::kWhite, colour, level(i, first) / kShades),
                       frame});
    }
  }
  return tiles;
}

draw::Series contour(const Density& density, double level) {
  const auto& [xs, ys] = density.nodes;
  draw::Series segments{.style = draw::Style::kPath};
  for (std::size_t i = 0; i + 1 < xs.size(); ++i) {
    for (std::size_t j = 0; j + 1 < ys.size(); ++j) {
      const std::array<std::size_t, 5> is{i, i + 1, i + 1, i, i};
      const std::array<std::size_t, 5> js{j, j, j + 1, j + 1, j};
      // The cell's sides are crossed an even number of times; join the crossings in pairs.
      for (std::size_t side = 0; side < 4; ++side) {
        const double from = density.at(is[side], js[side]) - level;
        const double to = density.at(is[side + 1], js[side + 1]) - level;
        if ((from > 0) == (to > 0)) continue;
        segments.x.push_back(std::lerp(xs[is[side]], xs[is[side + 1]], from / (from - to)));
        segments.y.push_back(std::lerp(ys[js[side]], ys[js[side + 1]], from / (from - to)));
        if (segments.x.size() % 3 != 2) continue;
        segments.x.push_back(NAN);
        segments.y.push_back(NAN);
      }
    }
  }
  return segments;
}

}  // namespace saddlefield::report
