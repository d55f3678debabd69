#include "formula/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "formula/operations.hpp"

namespace saddlefield::formula {
namespace {

constexpr Id kVacant = std::numeric_limits<Id>::max();
constexpr std::uint64_t kNeverNegative = std::uint64_t{1} << 63;

std::uint32_t hash_node(Op op, std::span<const Id> operands, std::uint64_t payload) {
  constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
  std::uint64_t hash = (payload ^ (payload >> 32)) * kGolden + static_cast<std::uint64_t>(op);
  for (const Id operand : operands) hash = (std::rotl(hash, 23) ^ operand) * kGolden;
  return static_cast<std::uint32_t>((hash * kGolden) >> 32);
}

Uses input_uses(Op op) {
  if (op == Op::kX) return kUsesX;
  if (op == Op::kY) return kUsesY;
  return op == Op::kLocal ? kUsesLocal : 0;
}

}  // namespace

Graph::Graph() : table_(64, kVacant) {
  constant(0);
  constant(1);
}

Id Graph::intern(Op op, std::span<const Id> operands, std::uint64_t payload) {
  const std::uint32_t hash = hash_node(op, operands, payload);
  std::size_t slot = hash & (table_.size() - 1);
  for (; table_[slot] != kVacant; slot = (slot + 1) & (table_.size() - 1)) {
    const Node& known = nodes_[table_[slot]];
    if (known.hash == hash && known.op == op && known.payload == payload &&
        std::ranges::equal(operands, std::span(operands_).subspan(known.first, known.count))) {
      return table_[slot];
    }
  }
  Node node{.payload = payload,
            .first = static_cast<std::uint32_t>(operands_.size()),
            .count = static_cast<std::uint32_t>(operands.size()),
            .hash = hash,
            .depth = 0,
            .op = op,
            .uses = input_uses(op),
            .sign = sign_of(op, operands, payload)};
  for (const Id operand : operands) {
    node.uses |= nodes_[operand].uses;
    node.depth = std::max<std::uint16_t>(node.depth, nodes_[operand].depth + 1);
  }
  if (node.depth > kMaxDepth || nodes_.size() + operands_.size() + node.count > kMaxOperands) {
    throw GraphTooLarge(fmt::format(
        "the formula and its gradient expand past the limit of {} operands or {} levels. "
        "Shorten its loops or its chain of definitions.",
        kMaxOperands, kMaxDepth));
  }
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  table_[slot] = static_cast<Id>(nodes_.size());
  nodes_.push_back(node);
  if (2 * nodes_.size() > table_.size()) grow_table();
  return static_cast<Id>(nodes_.size() - 1);
}

void Graph::grow_table() {
  table_.assign(4 * table_.size(), kVacant);
  for (Id id = 0; id < nodes_.size(); ++id) {
    std::size_t slot = nodes_[id].hash & (table_.size() - 1);
    while (table_[slot] != kVacant) slot = (slot + 1) & (table_.size() - 1);
    table_[slot] = id;
  }
}

Graph::Sign Graph::sign_of(Op op, std::span<const Id> operands, std::uint64_t payload) const {
  const auto product = [&](Id a, Id b) {
    const Sign weaker = std::min(nodes_[a].sign, nodes_[b].sign);
    return a == b ? std::max(weaker, Sign::kNonnegative) : weaker;
  };
  switch (op) {
    case Op::kConstant:
      return std::bit_cast<double>(payload) > 0 ? Sign::kPositive : Sign::kUnknown;
    case Op::kLocal:
      return (payload & kNeverNegative) != 0 ? Sign::kNonnegative : Sign::kUnknown;
    case Op::kMultiply:
      return product(operands[0], operands[1]);
    case Op::kSum: {
      Sign best = Sign::kNonnegative;
      for (std::size_t k = 0; k < operands.size(); k += 2) {
        const Sign term = product(operands[k], operands[k + 1]);
        if (term == Sign::kUnknown) return term;
        best = std::max(best, term);
      }
      return best;
    }
    case Op::kAbs:
    case Op::kRelu:
    case Op::kExp:
    case Op::kExp2:
      return Sign::kNonnegative;
    default:
      return Sign::kUnknown;
  }
}

Id Graph::constant(double value) {
  return intern(Op::kConstant, {}, std::bit_cast<std::uint64_t>(value == 0 ? 0.0 : value));
}

Id Graph::input(Op kind, std::size_t index) { return intern(kind, {}, index); }

Id Graph::local(std::size_t index, bool never_negative) {
  return intern(Op::kLocal, {}, index | (never_negative ? kNeverNegative : 0));
}

std::optional<double> Graph::constant_value(Id id) const {
  if (op(id) != Op::kConstant) return std::nullopt;
  return std::bit_cast<double>(nodes_[id].payload);
}

std::size_t Graph::input_index(Id id) const { return nodes_[id].payload & ~kNeverNegative; }

std::vector<Id> Graph::operands(Id id) const {
  const auto first = operands_.begin() + nodes_[id].first;
  return {first, first + nodes_[id].count};
}

Term Graph::split_scale(Id id) const {
  if (is_uniform(id)) return {id, kOne};
  const Node& node = nodes_[id];
  if (node.op == Op::kSum && node.count == 2) {
    return {operands_[node.first], operands_[node.first + 1]};
  }
  return {kOne, id};
}

std::vector<Term> Graph::terms(Id id) const {
  const Node& node = nodes_[id];
  if (node.op != Op::kSum || node.uses == 0) return {split_scale(id)};
  std::vector<Term> result;
  for (std::size_t k = node.first; k < node.first + node.count; k += 2) {
    result.push_back({operands_[k], operands_[k + 1]});
  }
  return result;
}

Id Graph::uniform_sum(std::span<const Id> addends) {
  if (addends.size() == 1) return addends[0];
  double known = 0;
  std::vector<Id> operands;
  for (const Id addend : addends) {
    if (const auto value = constant_value(addend)) {
      known += *value;
    } else {
      operands.insert(operands.end(), {kOne, addend});
    }
  }
  if (operands.empty()) return constant(known);
  if (known != 0) operands.insert(operands.end(), {kOne, constant(known)});
  return operands.size() == 2 ? operands[1] : intern(Op::kSum, operands);
}

Id Graph::sum(std::span<const Term> terms) {
  std::vector<Term> sorted;
  sorted.reserve(terms.size());
  for (const Term& term : terms) {
    const Term inner = split_scale(term.atom);
    sorted.push_back({multiply(term.scale, inner.scale), inner.atom});
  }
  std::ranges::stable_sort(sorted, {}, &Term::atom);
  std::vector<Id> operands;
  std::vector<Id> scales;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    scales.push_back(sorted[k].scale);
    if (k + 1 < sorted.size() && sorted[k + 1].atom == sorted[k].atom) continue;
    const Id scale = uniform_sum(scales);
    if (scale != kZero) operands.insert(operands.end(), {scale, sorted[k].atom});
    scales.clear();
  }
  if (operands.empty()) return kZero;
  if (operands.size() == 2 && operands[0] == kOne) return operands[1];
  if (operands.size() == 2 && operands[1] == kOne) return operands[0];
  return intern(Op::kSum, operands);
}

Id Graph::add(Id a, Id b) { return sum(std::array{Term{kOne, a}, Term{kOne, b}}); }

Id Graph::subtract(Id a, Id b) { return sum(std::array{Term{kOne, a}, Term{constant(-1), b}}); }

Id Graph::multiply(Id a, Id b) {
  if (a > b) std::swap(a, b);
  if (a == kZero) return kZero;
  if (a == kOne) return b;
  if (is_uniform(a) && is_uniform(b)) {
    const auto first = constant_value(a);
    const auto second = constant_value(b);
    return first && second ? constant(*first * *second) : intern(Op::kMultiply, std::array{a, b});
  }
  const Term left = split_scale(a);
  const Term right = split_scale(b);
  const auto [low, high] = std::minmax(left.atom, right.atom);
  const Id atom = low == kOne ? high : intern(Op::kMultiply, std::array{low, high});
  const Id scale = multiply(left.scale, right.scale);
  if (scale == kOne) return atom;
  return scale == kZero ? kZero : intern(Op::kSum, std::array{scale, atom});
}

Id Graph::divide(Id a, Id b) {
  const auto numerator = constant_value(a);
  const auto denominator = constant_value(b);
  if (numerator && denominator) return constant(*numerator / *denominator);
  return multiply(a, apply(Op::kInverse, b));
}

Id Graph::whole_power(Id base, std::uint64_t exponent) {
  if (exponent == 0) return kOne;
  const Id half = whole_power(base, exponent / 2);
  const Id even = multiply(half, half);
  return exponent % 2 == 0 ? even : multiply(even, base);
}

Id Graph::power(Id base, Id exponent) {
  constexpr double kLargestUnrolled = 64;
  const auto fixed_base = constant_value(base);
  const auto fixed = constant_value(exponent);
  if (fixed && !fixed_base && std::abs(*fixed) <= kLargestUnrolled) {
    const auto halves = static_cast<std::uint64_t>(2 * std::abs(*fixed));
    if (static_cast<double>(halves) == 2 * std::abs(*fixed)) {
      if (halves % 2 == 0) {
        return whole_power(*fixed < 0 ? apply(Op::kInverse, base) : base, halves / 2);
      }
      if (*fixed < 0) return whole_power(apply(Op::kRsqrt, base), halves);
      return multiply(whole_power(base, halves / 2), apply(Op::kSqrt, base));
    }
  }
  if (!fixed && is_positive(base) && is_uniform(base) && !is_uniform(exponent)) {
    return apply(Op::kExp, multiply(apply(Op::kLog, base), exponent));
  }
  return apply(Op::kPow, base, exponent);
}

Id Graph::apply(Op op, Id a) {
  if (const auto value = constant_value(a)) return constant(operation(op).value(*value, 0));
  if (op == Op::kRsqrtOrZero && is_positive(a)) op = Op::kRsqrt;
  return intern(op, std::array{a});
}

Id Graph::apply(Op op, Id a, Id b) {
  const auto first = constant_value(a);
  const auto second = constant_value(b);
  if (first && second) return constant(operation(op).value(*first, *second));
  return intern(op, std::array{a, b});
}

Id Graph::rebuild(Id id, std::span<const Id> operands) {
  if (operands.empty()) return id;
  if (op(id) == Op::kMultiply) return multiply(operands[0], operands[1]);
  if (op(id) == Op::kSum) {
    std::vector<Term> terms;
    for (std::size_t k = 0; k < operands.size(); k += 2) {
      terms.push_back({operands[k], operands[k + 1]});
    }
    return sum(terms);
  }
  return operands.size() == 1 ? apply(op(id), operands[0])
                              : apply(op(id), operands[0], operands[1]);
}

std::vector<Id> Graph::reachable(std::span<const Id> roots,
                                 const std::function<bool(Id)>& enter) const {
  std::vector<bool> seen(nodes_.size());
  std::vector<Id> found;
  const auto visit = [&](Id id) {
    if (!seen[id]) found.push_back(id);
    seen[id] = true;
  };
  std::ranges::for_each(roots, visit);
  std::size_t next = 0;
  while (next < found.size()) {
    const Id id = found[next++];
    if (enter && !enter(id)) continue;
    std::ranges::for_each(std::span(operands_).subspan(nodes_[id].first, nodes_[id].count), visit);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace saddlefield::formula
