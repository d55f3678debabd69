#include "analysis/distance/convex.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "saddlefield/error.hpp"

namespace saddlefield::transport {
namespace {

constexpr int kMaxEvaluations = 400;

/// Where the slope would vanish if it were linear.
double secant_root(const Tangent& a, const Tangent& b) {
  return a.at - a.slope * (b.at - a.at) / (b.slope - a.slope);
}

[[noreturn]] void fail_to_minimise() {
  throw NumericalError("the search for the best cut of the circle did not converge");
}

/// Walks downhill from `from` until the slope turns, and gives the last two tangents.
std::pair<Tangent, Tangent> bracket(const ConvexFunction& function, Tangent from, double step) {
  const double direction = from.slope < 0 ? 1 : -1;
  for (int count = 0; count < kMaxEvaluations; ++count) {
    const Tangent to = function(from.at + direction * step);
    if (to.slope * direction >= 0) return {from, to};
    const double remaining = (secant_root(from, to) - to.at) * direction;
    step = remaining > 0 ? std::clamp(1.5 * remaining, 0.5 * step, 8 * step) : 8 * step;
    from = to;
  }
  fail_to_minimise();
}

}  // namespace

Tangent minimise_convex(const ConvexFunction& function, double start, double step,
                        double tolerance) {
  const Tangent first = function(start);
  if (first.slope == 0 || first.value == 0) return first;
  auto [earlier, latest] = bracket(function, first, step);
  Tangent low = first.slope < 0 ? earlier : latest;
  Tangent high = first.slope < 0 ? latest : earlier;

  for (int count = 0; count < kMaxEvaluations; ++count) {
    const Tangent best = low.value < high.value ? low : high;
    const double width = high.at - low.at;
    const double to_crossing =
        (low.value - high.value + high.slope * width) / (high.slope - low.slope);
    const double bound = low.value + low.slope * to_crossing;
    if (best.value - bound <= tolerance * best.value) return best;

    // The tangents of a parabola cross midway, and its slope has a secant's root. Elsewhere a
    // kink is likely, and lies at the crossing. Every fourth step bisects, for safety.
    double next = low.at + to_crossing;
    const double root = secant_root(earlier, latest);
    if (std::abs(to_crossing / width - 0.5) < 0.15 && root > low.at && root < high.at) next = root;
    if (count % 4 == 3 && count > 4) next = low.at + width / 2;
    if (!(next > low.at && next < high.at) || width < 1e-17) return best;

    earlier = std::exchange(latest, function(next));
    (latest.slope < 0 ? low : high) = latest;
  }
  fail_to_minimise();
}

}  // namespace saddlefield::transport
