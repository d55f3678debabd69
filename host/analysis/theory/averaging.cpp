#include "analysis/theory/averaging.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace saddlefield::theory {

Averaging::Averaging(const Blocks& blocks)
    : gap_(std::numeric_limits<double>::infinity()),
      q_norm_(blocks.q_eigen.norm()),
      r_norm_(blocks.r_eigen.norm()) {
  // The eigenvectors of [[0, P], [P', 0]] are (u, +-w) / sqrt(2) for a positive singular value, and
  // span ker P' x ker P for 0. So one formula gives the half in the first case and not the second.
  Matrix dilation = blocks.combine(0, 1, 0);
  dilation.bottomRows(blocks.m()) *= -1;
  const SymmetricEigen modes = symmetric_eigen(dilation);
  const double tolerance = modes.tolerance();
  const Index rank = (modes.values.array() > tolerance).count();
  singular_values_ = modes.values.tail(rank);

  const auto add_group = [&](Index first, Index count) {
    const Matrix u = modes.vectors.block(0, first, blocks.n(), count);
    const Matrix w = modes.vectors.block(blocks.n(), first, blocks.m(), count);
    groups_.push_back({product(u.transpose(), product(blocks.q, u)),
                       product(w.transpose(), product(blocks.r, w))});
  };
  const Index size = blocks.size();
  if (size > 2 * rank) add_group(rank, size - 2 * rank);
  for (Index first = size - rank; first < size;) {
    Index end = first + 1;
    while (end < size && modes.values[end] - modes.values[end - 1] <= tolerance) ++end;
    add_group(first, end - first);
    gap_ = std::min(gap_, modes.values[first] - modes.values[first - 1]);
    first = end;
  }
}

double Averaging::rate(double eta) const {
  double least = std::numeric_limits<double>::infinity();
  for (const Group& group : groups_) {
    least =
        std::min(least, group.q.size() == 1 ? group.q(0, 0) + eta * group.r(0, 0)
                                            : symmetric_eigenvalues(group.q + eta * group.r)[0]);
  }
  return least;
}

double Averaging::ratio(double eta) const {
  return std::max(q_norm_, eta * r_norm_) / (std::sqrt(eta) * gap_);
}

}  // namespace saddlefield::theory
