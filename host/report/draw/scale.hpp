#pragma once

#include <vector>

#include "report/draw/figure.hpp"

namespace saddlefield::draw {

/// Takes one axis of a panel to pixels.
class Scale {
 public:
  /// `pixels` are those of the least and the greatest value.
  Scale(const Panel& panel, bool vertical, Interval pixels);

  /// NaN for a value that the axis cannot show. Far outliers are brought near.
  double operator()(double value) const;
  /// The axis's own ticks, or round numbers that do not crowd.
  [[nodiscard]] std::vector<Tick> ticks() const;
  /// The unlabelled multiples of each power of ten, on a logarithmic axis with room for them.
  [[nodiscard]] std::vector<double> minor_ticks() const;

 private:
  [[nodiscard]] double level(double value) const;
  [[nodiscard]] Interval fit(const Panel& panel, bool vertical) const;
  [[nodiscard]] std::vector<Tick> decade_ticks() const;

  const Axis* axis_;
  Interval levels_;  ///< The range, as logarithms on a logarithmic axis.
  Interval pixels_;
};

}  // namespace saddlefield::draw
