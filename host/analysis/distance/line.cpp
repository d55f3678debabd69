#include "analysis/distance/line.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/distance/convex.hpp"
#include "analysis/distance/sorting.hpp"

namespace saddlefield::transport {
namespace {

/// The monotone plan that sends the quantile u of `a` to the quantile u + shift of `b`.
struct PlanCost {
  double absolute = 0;
  double square = 0;
  double slope = 0;  ///< Of `square`, with respect to the shift.
};

/// For equally weighted clouds of one size. It leaves the slope out.
PlanCost paired_cost(const SortedAtoms& a, const SortedAtoms& b) {
  PlanCost cost;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double gap = a.position(i) - b.position(i);
    cost.absolute += std::abs(gap);
    cost.square += gap * gap;
  }
  cost.absolute /= static_cast<double>(a.size());
  cost.square /= static_cast<double>(a.size());
  return cost;
}

/// `b` repeats every `period`. Without a shift the period plays no part.
PlanCost shifted_cost(const SortedAtoms& a, const SortedAtoms& b, double shift, double period) {
  double turns = std::floor(shift);
  std::size_t j = b.atom_at(shift - turns);
  double target = b.position(j) + turns * period;
  double end_b = std::max(0.0, b.mass_before(j + 1) + (turns - shift));
  std::size_t jumps_left = b.size();
  double done = 0;
  PlanCost cost;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double source = a.position(i);
    const double end_a = a.mass_before(i + 1);
    const auto move_until = [&](double end) {
      const double gap = target - source;
      const double mass = end - std::exchange(done, end);
      cost.absolute += mass * std::abs(gap);
      cost.square += mass * gap * gap;
    };
    // The slope counts each of b's jumps once, even one that rounding puts past the end.
    while (jumps_left > 0 && (end_b <= end_a || i + 1 == a.size())) {
      move_until(std::min(end_b, end_a));
      --jumps_left;
      if (++j == b.size()) {
        j = 0;
        turns += 1;
      }
      const double next = b.position(j) + turns * period;
      cost.slope += (next - target) * (next + target - 2 * source);
      target = next;
      end_b = b.mass_before(j + 1) + (turns - shift);
    }
    move_until(end_a);
  }
  return cost;
}

/// Calls `visit(level, length)` for each arc on which the distribution functions' difference is
/// constant.
template <class Visit>
void for_each_arc(const SortedAtoms& a, const SortedAtoms& b, double period, Visit visit) {
  std::size_t i = 0;
  std::size_t j = 0;
  double from = 0;
  while (i < a.size() || j < b.size()) {
    const double next_a = i < a.size() ? a.position(i) : INFINITY;
    const double next_b = j < b.size() ? b.position(j) : INFINITY;
    const double to = std::min(next_a, next_b);
    visit(a.mass_before(i) - b.mass_before(j), to - from);
    from = to;
    const auto from_a = static_cast<std::size_t>(next_a <= next_b);
    i += from_a;
    j += 1 - from_a;
  }
  visit(0.0, period - from);
}

/// `count` evenly spaced quantiles.
SortedAtoms thinned(const SortedAtoms& atoms, std::size_t count) {
  std::vector<double> positions(count);
  for (std::size_t k = 0; k < count; ++k) {
    const double u = (static_cast<double>(k) + 0.5) / static_cast<double>(count);
    positions[k] = atoms.position(atoms.atom_at(u));
  }
  return {positions, {}};
}

/// The squared W2 is convex in the shift. Thinned clouds give the search its start.
Tangent best_shift(const SortedAtoms& a, const SortedAtoms& b, double period) {
  constexpr std::size_t kThinning = 16;
  const std::size_t count = std::max(a.size(), b.size()) / kThinning;
  const bool thin = count > 64;
  const double start = thin ? best_shift(thinned(a, count), thinned(b, count), period).at : 0;
  const auto tangent = [&](double shift) {
    const PlanCost cost = shifted_cost(a, b, shift, period);
    return Tangent{shift, cost.square, cost.slope};
  };
  return minimise_convex(tangent, start, thin ? 0.5 / static_cast<double>(count) : 0.125, 1e-12);
}

}  // namespace

SortedAtoms::SortedAtoms(std::span<const double> positions, std::span<const double> weights,
                         int threads)
    : positions_(positions.size()), cumulative_(weights.empty() ? 0 : weights.size() + 1) {
  if (weights.empty()) {
    sort_into(positions, positions_, threads);
  } else {
    sort_and_accumulate(positions, weights, positions_, cumulative_, threads);
  }
}

std::size_t SortedAtoms::atom_at(double u) const {
  const auto index = equally_weighted()
                         ? static_cast<std::size_t>(u * static_cast<double>(size()))
                         : static_cast<std::size_t>(std::ranges::upper_bound(cumulative_, u) -
                                                    cumulative_.begin() - 1);
  return std::min(index, size() - 1);
}

Wasserstein line_distances(const SortedAtoms& a, const SortedAtoms& b) {
  const bool paired = a.size() == b.size() && a.equally_weighted() && b.equally_weighted();
  const PlanCost cost = paired ? paired_cost(a, b) : shifted_cost(a, b, 0, 0);
  return {cost.absolute, std::sqrt(cost.square)};
}

double circle_w1(const SortedAtoms& a, const SortedAtoms& b, double period) {
  // W1 is the integral of |level - median level|. Levels lie in [-1, 1]: a histogram finds the
  // median's bucket, and only the arcs in that bucket need sorting.
  const std::size_t buckets = std::min<std::size_t>(a.size() + b.size(), 1U << 17U);
  const double scale = static_cast<double>(buckets - 1) / 2;
  const auto bucket_of = [&](double level) {
    return static_cast<std::size_t>(static_cast<std::ptrdiff_t>((level + 1) * scale));
  };
  std::vector<double> lengths(buckets);
  for_each_arc(a, b, period,
               [&](double level, double length) { lengths[bucket_of(level)] += length; });
  std::size_t middle = 0;
  double below = 0;
  while (middle + 1 < buckets && below + lengths[middle] < period / 2) below += lengths[middle++];

  // Outside the bucket, integrate about one of its levels and correct for the median afterwards.
  const double centre = static_cast<double>(middle) / scale - 1;
  double outside = 0;
  double imbalance = 0;
  std::vector<double> levels;
  lengths.clear();
  for_each_arc(a, b, period, [&](double level, double length) {
    const std::size_t bucket = bucket_of(level);
    if (bucket == middle) {
      levels.push_back(level);
      lengths.push_back(length);
      return;
    }
    const double signed_length = bucket < middle ? length : -length;
    outside += signed_length * (centre - level);
    imbalance += signed_length;
  });
  const SortedAtoms candidates(levels, lengths);
  const double inside = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const double median = candidates.position(candidates.atom_at((period / 2 - below) / inside));
  double total = outside + imbalance * (median - centre);
  for (std::size_t k = 0; k < levels.size(); ++k) {
    total += lengths[k] * std::abs(levels[k] - median);
  }
  return std::max(total, 0.0);
}

double circle_w2(const SortedAtoms& a, const SortedAtoms& b, double period) {
  return std::sqrt(best_shift(a, b, period).value);
}

double wrapped(double position, double period) {
  if (position >= 0 && position < period) return position;
  const double remainder = std::fmod(position, period);
  const double inside = remainder < 0 ? remainder + period : remainder;
  return inside < period ? inside : 0;
}

}  // namespace saddlefield::transport
