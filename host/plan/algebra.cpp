#include "plan/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "formula/transform.hpp"

namespace saddlefield::plan {
namespace {

struct Circle {
  Id cosine;
  Id sine;
};

/// Takes a minus sign out of the angle, so that u and -u share their nodes.
Circle circle(Graph& graph, Id angle) {
  const double sign = graph.constant_value(graph.split_scale(angle).scale).value_or(1) < 0 ? -1 : 1;
  const Id positive = graph.times(sign, angle);
  return {graph.apply(Op::kCos, positive), graph.times(sign, graph.apply(Op::kSin, positive))};
}

Circle rotated(Graph& graph, const Circle& a, const Circle& b) {
  return {graph.subtract(graph.multiply(a.cosine, b.cosine), graph.multiply(a.sine, b.sine)),
          graph.add(graph.multiply(a.sine, b.cosine), graph.multiply(a.cosine, b.sine))};
}

Circle multiple_of(Graph& graph, const Circle& unit, int count) {
  if (count == 1) return unit;
  return rotated(graph, multiple_of(graph, unit, count / 2),
                 multiple_of(graph, unit, count - count / 2));
}

/// The angle of a sine or cosine as a literal factor times an atom.
std::optional<std::pair<double, Id>> literal_angle(const Graph& graph, Id id) {
  if (graph.op(id) != Op::kSin && graph.op(id) != Op::kCos) return std::nullopt;
  const Term angle = graph.split_scale(graph.operands(id)[0]);
  const auto factor = graph.constant_value(angle.scale);
  if (!factor) return std::nullopt;
  return std::pair{*factor, angle.atom};
}

/// Opens the long sums inside a sum where their terms merge with its own, as the two halves of a
/// quadratic form's gradient do.
Id with_sums_merged(Graph& graph, Id id) {
  constexpr std::size_t kLongSum = 4;
  const std::vector<Term> outer = graph.terms(id);
  for (std::size_t k = 0; k < outer.size() && outer.size() > kLongSum; ++k) {
    if (graph.op(outer[k].atom) != Op::kSum) continue;
    const std::vector<Term> inner = graph.terms(outer[k].atom);
    const auto is_new = [&](const Term& term) {
      return !std::ranges::binary_search(outer, term.atom, {}, &Term::atom);
    };
    if (inner.size() < kLongSum || std::ranges::count_if(inner, is_new) > 1) continue;
    std::vector<Term> merged = outer;
    merged.erase(merged.begin() + static_cast<std::ptrdiff_t>(k));
    for (const Term& term : inner)
      merged.push_back({graph.multiply(outer[k].scale, term.scale), term.atom});
    return graph.sum(merged);
  }
  return id;
}

}  // namespace

Parts Algebra::parts(Id id) const {
  std::array<std::vector<Term>, 3> by_uses;
  Parts result{};
  for (const Term& term : formula::flatten_couplings(graph_, id)) {
    const formula::Uses uses = graph_.uses(term.atom);
    (uses == formula::kUsesBoth ? result.mixed : by_uses[uses]).push_back(term);
  }
  result.uniform = graph_.sum(by_uses[0]);
  result.own = {graph_.sum(by_uses[formula::kUsesX]), graph_.sum(by_uses[formula::kUsesY])};
  return result;
}

std::array<Id, 2> Algebra::centred(const Parts& parts) const {
  const auto [u, v] = parts.own;
  if (u == Graph::kZero) return {u, graph_.add(v, parts.uniform)};
  if (v == Graph::kZero) return {graph_.add(u, parts.uniform), v};
  const Id typical = formula::rewrite(graph_, std::array{u}, [&](Id id) {
    if (graph_.op(id) != Op::kX) return id;
    return graph_.input(Op::kParameter, first_reference_ + graph_.input_index(id));
  })[0];
  return {graph_.subtract(u, typical), graph_.add(v, graph_.add(typical, parts.uniform))};
}

std::optional<Id> Algebra::angle_sum(Id id) const {
  if (graph_.op(id) != Op::kSin && graph_.op(id) != Op::kCos) return std::nullopt;
  const Parts angle = parts(graph_.operands(id)[0]);
  if (!angle.is_difference()) return std::nullopt;
  const Circle shifted =
      rotated(graph_, circle(graph_, angle.own[0]), circle(graph_, angle.uniform));
  const Circle whole = rotated(graph_, shifted, circle(graph_, angle.own[1]));
  return graph_.op(id) == Op::kSin ? whole.sine : whole.cosine;
}

Id as_power_of_two(Graph& graph, Id exponential) {
  return graph.apply(Op::kExp2, graph.times(std::numbers::log2e, graph.operands(exponential)[0]));
}

std::vector<Id> cheapen(Graph& graph, std::span<const Id> roots) {
  // Each rotation costs about one more rounding error, which bounds the useful multiple.
  constexpr double kLargestMultiple = 64;
  std::unordered_map<Id, double> smallest;
  const std::vector<Id> plain = formula::rewrite(graph, roots, [&](Id id) {
    if (const auto angle = literal_angle(graph, id)) {
      double& factor = smallest.try_emplace(angle->second, HUGE_VAL).first->second;
      factor = std::min(factor, std::abs(angle->first));
    }
    if (graph.op(id) == Op::kSum) return with_sums_merged(graph, id);
    return graph.op(id) == Op::kExp ? as_power_of_two(graph, id) : id;
  });
  return formula::rewrite(graph, plain, [&](Id id) {
    const auto angle = literal_angle(graph, id);
    if (!angle || !smallest.contains(angle->second)) return id;
    const double unit = smallest[angle->second];
    const double count = std::round(std::abs(angle->first) / unit);
    if (count > kLargestMultiple ||
        std::abs(std::abs(angle->first) / unit - count) > 4e-16 * count) {
      return id;
    }
    const Circle whole = multiple_of(graph, circle(graph, graph.times(unit, angle->second)),
                                     static_cast<int>(count));
    return graph.op(id) == Op::kCos ? whole.cosine
                                    : graph.times(angle->first < 0 ? -1 : 1, whole.sine);
  });
}

}  // namespace saddlefield::plan
