#include "plan/hoist.hpp"

#include <algorithm>
#include <cmath>

#include "formula/operations.hpp"

namespace saddlefield::plan {
namespace {

bool is_kinked(const Graph& graph, Id id) {
  return formula::is_function(graph.op(id)) && formula::operation(graph.op(id)).kinked;
}

}  // namespace

Hoister::Hoister(const Algebra& algebra, const PairOptions& options, PairFormula& result)
    : algebra_(algebra), graph_(algebra.graph()), options_(options), result_(result) {}

Id Hoister::hoist(Id coupling) {
  return lower(options_.literal ? coupling : with_identities(coupling));
}

Id Hoister::with_identities(Id coupling) {
  // Under a kink, sin(x - y) must be exactly 0 at x = y, which its two products are not.
  std::vector<Id> kinks;
  for (const Id id : graph_.reachable(std::array{coupling})) {
    if (is_kinked(graph_, id)) kinks.push_back(id);
  }
  const std::vector<Id> guarded = graph_.reachable(kinks);
  return formula::rewrite(graph_, std::array{coupling}, [&](Id id) {
    if (graph_.uses(id) != formula::kUsesBoth) return id;
    const Op op = graph_.op(id);
    if (op == Op::kExp) return as_power_of_two(graph_, id);
    if (op == Op::kMin || op == Op::kMax) {
      const Id u = graph_.operands(id)[0];
      const Id v = graph_.operands(id)[1];
      const Id gap = graph_.subtract(u, v);
      if (graph_.is_uniform(u) || graph_.is_uniform(v) || !algebra_.parts(gap).is_difference())
        return id;
      const Id spread = graph_.times(op == Op::kMax ? 1 : -1, graph_.apply(Op::kAbs, gap));
      return graph_.times(0.5, graph_.add(graph_.add(u, v), spread));
    }
    return std::ranges::binary_search(guarded, id) ? id : algebra_.angle_sum(id).value_or(id);
  })[0];
}

int Hoister::append(int side, Id node) {
  PairFormula::Player& player = result_.player[side];
  player.features.push_back(node);
  const int index = static_cast<int>(player.features.size()) - 1;
  if (node == Graph::kOne && player.unit < 0) player.unit = index;
  features_[side].try_emplace(node, index);
  return index;
}

int Hoister::feature(int side, Id node) {
  const auto known = features_[side].find(node);
  return known == features_[side].end() ? append(side, node) : known->second;
}

Id Hoister::lower(Id id) {
  if (graph_.is_uniform(id)) return id;
  if (const auto known = lowered_.find(id); known != lowered_.end()) return known->second;
  const Id found = lower_new(id);
  return lowered_[id] = found;
}

Id Hoister::lower_new(Id id) {
  const formula::Uses uses = graph_.uses(id);
  if (uses != formula::kUsesBoth) {
    const int side = uses == formula::kUsesX ? 0 : 1;
    return graph_.coordinate(kSides[side], direct_[side][id] = feature(side, id));
  }
  const Op op = graph_.op(id);
  std::vector<Id> operands = graph_.operands(id);
  if (!options_.literal && op == Op::kSum) {
    const Term scaled = graph_.split_scale(id);
    if (graph_.op(scaled.atom) == Op::kSum) return lower_scaled_sum(scaled);
  }
  if (!options_.literal && op == Op::kMultiply) {
    const Factors factors = factorise(id);
    if (factors[2] != id) {
      return graph_.multiply(graph_.multiply(lower(factors[0]), lower(factors[1])),
                             lower(factors[2]));
    }
  }
  if (options_.in_float && operands.size() == 1 && is_kinked(graph_, id)) {
    const Parts argument = algebra_.parts(operands[0]);
    if (argument.is_difference()) return graph_.apply(op, lower_exactly(argument));
  }
  for (Id& operand : operands) operand = lower(operand);
  return graph_.rebuild(id, operands);
}

/// A sum is lowered once, with the literal factor of its first use taken into its features. Other
/// uses rescale it.
Id Hoister::lower_scaled_sum(const Term& sum) {
  const double literal = graph_.constant_value(sum.scale).value_or(1);
  const bool is_moderate = std::abs(literal) > 1e-6 && std::abs(literal) < 1e6;
  if (!sums_.contains(sum.atom)) {
    const double factor = is_moderate ? literal : 1;
    const Id lowered = lower_sum(algebra_.parts(graph_.times(factor, sum.atom)));
    sums_[sum.atom] = {graph_.constant(factor), lowered};
  }
  const Term& known = sums_[sum.atom];
  return graph_.multiply(graph_.divide(sum.scale, known.scale), known.atom);
}

/// Adds what rounding to float took from each side, so that near neighbours keep their order.
Id Hoister::lower_exactly(const Parts& difference) {
  const std::array<Id, 2> own = algebra_.centred(difference);
  std::array<Id, 2> lost{};
  for (const int side : {0, 1}) {
    const Id rest = graph_.subtract(own[side], graph_.apply(Op::kRoundToFloat, own[side]));
    lost[side] = graph_.coordinate(kSides[side], feature(side, rest));
  }
  return graph_.add(graph_.add(lower(own[0]), lower(own[1])), graph_.add(lost[0], lost[1]));
}

Hoister::Factors Hoister::factorise(Id id) {
  Factors result{Graph::kOne, Graph::kOne, Graph::kOne};
  if (graph_.op(id) != Op::kMultiply || graph_.uses(id) != formula::kUsesBoth) {
    result[graph_.uses(id) - 1] = id;
    return result;
  }
  if (const auto known = factors_.find(id); known != factors_.end()) return known->second;
  for (const Id operand : graph_.operands(id)) {
    const Factors inner = factorise(operand);
    for (std::size_t k = 0; k < result.size(); ++k)
      result[k] = graph_.multiply(result[k], inner[k]);
  }
  return factors_[id] = result;
}

Id Hoister::lower_sum(const Parts& parts) {
  std::vector<Term> products;
  std::vector<Term> squares;
  std::vector<Term> others;
  for (const Term& term : parts.mixed) {
    const std::vector<Id> operands = graph_.operands(term.atom);
    const bool is_product = graph_.op(term.atom) == Op::kMultiply;
    if (is_product && factorise(term.atom)[2] == Graph::kOne) {
      products.push_back(term);
    } else if (is_product && operands[0] == operands[1] &&
               algebra_.parts(operands[0]).is_difference()) {
      squares.push_back(term);
    } else {
      others.push_back(term);
    }
  }
  std::vector<Term> terms;
  if (squares.size() > 1) {
    terms.push_back({Graph::kOne, distance_form(squares)});
  } else {
    others.insert(others.end(), squares.begin(), squares.end());
  }
  if (products.size() > 1) {
    std::vector<std::array<Id, 2>> features;
    for (const Term& term : products) {
      const Factors factors = factorise(term.atom);
      features.push_back({graph_.multiply(term.scale, factors[0]), factors[1]});
    }
    terms.push_back({Graph::kOne, form(false, features, {})});
  } else {
    others.insert(others.end(), products.begin(), products.end());
  }
  for (const Term& term : others) terms.push_back({term.scale, lower(term.atom)});
  for (const Id own : algebra_.centred(parts)) terms.push_back({Graph::kOne, lower(own)});
  return graph_.sum(terms);
}

Id Hoister::distance_form(const std::vector<Term>& squares) {
  std::vector<std::array<Id, 2>> features;
  std::vector<Id> factors;
  for (const Term& square : squares) {
    features.push_back(algebra_.centred(algebra_.parts(graph_.operands(square.atom)[0])));
    factors.push_back(square.scale);
  }
  if (options_.expands_distances) {
    std::array<std::vector<Term>, 2> norms;
    for (std::size_t k = 0; k < features.size(); ++k) {
      for (const int side : {0, 1}) {
        norms[side].push_back({factors[k], graph_.multiply(features[k][side], features[k][side])});
      }
      features[k][0] = graph_.multiply(graph_.times(2, factors[k]), features[k][0]);
    }
    features.push_back({graph_.sum(norms[0]), Graph::kOne});
    features.push_back({Graph::kOne, graph_.sum(norms[1])});
    return form(false, features, {});
  }
  if (std::ranges::count(factors, factors[0]) != std::ssize(factors))
    return form(true, features, factors);
  // A literal factor goes into the features, unless the plain distance is needed anyway.
  const double literal = graph_.constant_value(factors[0]).value_or(1);
  const double root = forms_.contains({true, features, {}}) ? 1 : std::sqrt(std::abs(literal));
  for (auto& pair : features) pair = {graph_.times(root, pair[0]), graph_.times(root, pair[1])};
  const Id rest = root == 1 ? factors[0] : graph_.constant(std::copysign(1, literal));
  return graph_.multiply(rest, form(true, features, {}));
}

Id Hoister::form(bool is_distance, const std::vector<std::array<Id, 2>>& features,
                 const std::vector<Id>& factors) {
  const auto [place, is_new] = forms_.try_emplace({is_distance, features, factors});
  if (!is_new) return place->second;
  kernels::Form added{.is_distance = is_distance,
                      .first = {},
                      .width = static_cast<int>(features.size()),
                      .factors = factors.empty() ? -1 : static_cast<int>(result_.factors.size())};
  result_.factors.insert(result_.factors.end(), factors.begin(), factors.end());
  for (const int side : {0, 1}) {
    added.first[side] = static_cast<int>(result_.player[side].features.size());
    for (const auto& pair : features) append(side, pair[side]);
  }
  result_.forms.push_back(added);
  const bool never_negative = is_distance && std::ranges::all_of(factors, [&](Id factor) {
                                return graph_.is_nonnegative(factor);
                              });
  return place->second =
             form_inputs_.emplace_back(graph_.local(form_inputs_.size(), never_negative));
}

}  // namespace saddlefield::plan
