#pragma once

#include <span>
#include <vector>

#include "kernels/common/statistics_line.hpp"

namespace saddlefield::diagnostics {

/// Cells between increasing edges, with a guide that finds a value's cell in constant time.
class Partition {
 public:
  /// Requires two or more edges, of which the last exceeds the first.
  explicit Partition(std::vector<double> edges);

  [[nodiscard]] const std::vector<double>& edges() const { return edges_; }
  [[nodiscard]] const std::vector<int>& guide() const { return guide_; }
  [[nodiscard]] std::size_t size() const { return edges_.size() - 1; }
  [[nodiscard]] statistics::Cells view() const;

 private:
  std::vector<double> edges_;
  std::vector<int> guide_;
};

/// A density that is constant on equal cells of an interval.
class LineTable {
 public:
  /// `distribution` rises from 0 at `low` to 1 at `high`.
  LineTable(double low, double high, std::vector<double> distribution);

  [[nodiscard]] const Partition& masses() const { return masses_; }
  [[nodiscard]] const std::vector<double>& integrals() const { return integrals_; }
  [[nodiscard]] statistics::LineTable view() const;
  /// The integral of the squared quantiles, measured from `low`, over [shift, shift + 1].
  [[nodiscard]] double mean_square(double shift) const;

 private:
  double low_;
  double length_;
  Partition masses_;
  std::vector<double> integrals_;
  double mean_square_ = 0;
};

}  // namespace saddlefield::diagnostics
