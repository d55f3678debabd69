#include "analysis/diagnostics/tables.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace saddlefield::diagnostics {

Partition::Partition(std::vector<double> edges)
    : edges_(std::move(edges)), guide_(std::max<std::size_t>(256, 2 * size()) + 1) {
  const statistics::Cells cells = view();
  for (std::size_t edge = 1; edge < size(); ++edge) ++guide_[cells.slot_of(edges_[edge]) + 1];
  std::partial_sum(guide_.begin(), guide_.end(), guide_.begin());
}

statistics::Cells Partition::view() const {
  const int slots = static_cast<int>(guide_.size()) - 1;
  return {.edges = edges_.data(),
          .guide = guide_.data(),
          .count = static_cast<int>(size()),
          .slots = slots,
          .low = edges_.front(),
          .slots_per_length = slots / (edges_.back() - edges_.front())};
}

LineTable::LineTable(double low, double high, std::vector<double> distribution)
    : low_(low), length_(high - low), masses_(std::move(distribution)), integrals_{0} {
  const std::vector<double>& below = masses_.edges();
  const double width = length_ / static_cast<double>(masses_.size());
  long double integral = 0;
  long double square = 0;
  for (std::size_t cell = 0; cell < masses_.size(); ++cell) {
    const double middle = (static_cast<double>(cell) + 0.5) * width;
    integral += width * (below[cell] + below[cell + 1]) / 2;
    square += (below[cell + 1] - below[cell]) * (middle * middle + width * width / 12);
    integrals_.push_back(static_cast<double>(integral));
  }
  mean_square_ = static_cast<double>(square);
}

statistics::LineTable LineTable::view() const {
  const auto cells = static_cast<double>(masses_.size());
  return {masses_.view(), integrals_.data(), low_, length_, length_ / cells, cells / length_};
}

double LineTable::mean_square(double shift) const {
  return mean_square_ + length_ * (2 * view().unrolled_quantile(shift).integral + length_ * shift);
}

}  // namespace saddlefield::diagnostics
