#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "io/stored_run.hpp"
#include "report/draw/figure.hpp"

/// Brings clouds and grid densities down to the one or two coordinates that a panel shows.
namespace saddlefield::report {

using Point = std::array<double, 2>;

/// The coordinates of a domain that are drawn: an angle on the circle, longitude and height (which
/// keep areas) on the ordinary sphere, and else the first two.
class Chart {
 public:
  explicit Chart(const Domain& domain);

  /// 1 or 2.
  [[nodiscard]] std::size_t dim() const { return dim_; }
  /// Of a point of the domain.
  [[nodiscard]] std::size_t coordinates() const { return domain_.dim; }
  Point operator()(const double* point) const;
  /// Labelled, and with a range where the domain has one.
  [[nodiscard]] draw::Axis axis(std::size_t k, const std::string& player) const;

 private:
  Domain domain_;
  bool angular_;
  std::size_t dim_;
};

/// Points with weights that sum to 1.
struct Dots {
  std::array<std::vector<double>, 2> along;
  std::vector<double> weights;
};

/// The cloud itself, or an evenly spread choice of `most` of its particles, by weight.
Dots chart_cloud(const Cloud& cloud, const Chart& chart, std::size_t most);

/// A density on ascending nodes, stored by row. In one dimension the second axis has one node.
struct Density {
  std::array<std::vector<double>, 2> nodes;
  std::vector<double> values;

  [[nodiscard]] double at(std::size_t i, std::size_t j) const {
    return values[i * nodes[1].size() + j];
  }
  [[nodiscard]] double peak() const;
};

/// Throws InputError if the points and the density do not fit each other.
Density chart_law(const io::GridLaw& law, const Chart& chart);

/// Widens `range` to where the dots lie, less rare outliers, or to where the density shows.
void cover(draw::Interval& range, const Dots& dots, std::size_t axis);
void cover(draw::Interval& range, const Density& density, std::size_t axis);

/// A stepped outline of the density along the first axis.
draw::Series histogram(const Dots& dots, draw::Interval range, std::size_t bins);

/// The means of a density over `cells` x `cells` equal rectangles.
Density average_onto(const Density& density, std::array<draw::Interval, 2> ranges,
                     std::size_t cells);
/// Shades an averaged density, with `colour` at `peak`.
std::vector<draw::Tile> shade(const Density& even, double peak, draw::Colour colour, int frame);
/// The curves where a density crosses `level`, as separate segments.
draw::Series contour(const Density& density, double level);

}  // namespace saddlefield::report
