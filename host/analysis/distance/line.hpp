#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace saddlefield::transport {

/// Point masses on a line in increasing order, of total mass 1.
class SortedAtoms {
 public:
  /// `weights` is empty for equal ones; otherwise none is negative and their sum is positive.
  SortedAtoms(std::span<const double> positions, std::span<const double> weights, int threads = 1);

  [[nodiscard]] std::size_t size() const { return positions_.size(); }
  [[nodiscard]] bool equally_weighted() const { return cumulative_.empty(); }
  [[nodiscard]] double position(std::size_t i) const { return positions_[i]; }
  /// The mass of the atoms before the `i`th; `i` may be size().
  [[nodiscard]] double mass_before(std::size_t i) const {
    return equally_weighted() ? static_cast<double>(i) / static_cast<double>(size())
                              : cumulative_[i];
  }
  /// The atom that holds the quantile `u` of [0, 1].
  [[nodiscard]] std::size_t atom_at(double u) const;

 private:
  std::vector<double> positions_;
  std::vector<double> cumulative_;
};

struct Wasserstein {
  double w1 = 0;
  double w2 = 0;
};

/// Exact, in linear time.
Wasserstein line_distances(const SortedAtoms& a, const SortedAtoms& b);

/// Exact, for positions in [0, period], in linear time.
double circle_w1(const SortedAtoms& a, const SortedAtoms& b, double period);
/// Exact to 1e-12 of itself, in a dozen or so linear passes.
double circle_w2(const SortedAtoms& a, const SortedAtoms& b, double period);

/// `position` less a whole number of periods, in [0, period).
double wrapped(double position, double period);

}  // namespace saddlefield::transport
