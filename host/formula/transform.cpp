#include "formula/transform.hpp"

#include <array>
#include <map>
#include <ranges>
#include <unordered_map>

#include "formula/operations.hpp"

namespace saddlefield::formula {

std::vector<Id> differentiate(Graph& graph, std::span<const Seed> seeds,
                              std::span<const Id> inputs) {
  Uses wanted = 0;
  for (const Id input : inputs) wanted |= graph.uses(input);
  const auto is_active = [&](Id id) { return (graph.uses(id) & wanted) != 0; };

  // Taking the largest id first finishes each node's adjoint before it is used.
  std::map<Id, std::vector<Term>> pending;
  std::unordered_map<Id, Id> at_input;
  for (const Seed& seed : seeds) pending[seed.node].push_back({Graph::kOne, seed.adjoint});
  while (!pending.empty()) {
    const auto entry = pending.extract(std::prev(pending.end()));
    const Id id = entry.key();
    const Id adjoint = graph.sum(entry.mapped());
    if (adjoint == Graph::kZero || !is_active(id)) continue;
    const std::vector<Id> operands = graph.operands(id);
    const auto pass = [&](Id operand, auto slope) {
      if (!is_active(operand)) return;
      pending[operand].push_back({Graph::kOne, graph.multiply(adjoint, slope())});
    };
    if (operands.empty()) {
      at_input[id] = adjoint;
    } else if (graph.op(id) == Op::kSum) {
      for (const Term& term : graph.terms(id)) {
        if (is_active(term.atom)) pending[term.atom].push_back({term.scale, adjoint});
      }
    } else if (graph.op(id) == Op::kMultiply) {
      pass(operands[0], [&] { return operands[1]; });
      pass(operands[1], [&] { return operands[0]; });
    } else {
      const Operation& function = operation(graph.op(id));
      const Id u = operands.front();
      const Id v = operands.back();
      pass(u, [&] { return function.slope(graph, u, v); });
      if (function.arity() == 2) pass(v, [&] { return function.second_slope(graph, u, v); });
    }
  }
  std::vector<Id> result;
  result.reserve(inputs.size());
  for (const Id input : inputs) result.push_back(at_input[input]);
  return result;
}

std::vector<Id> gradient(Graph& graph, Id root, Side side, std::size_t dim) {
  std::vector<Id> inputs(dim);
  for (std::size_t k = 0; k < dim; ++k) inputs[k] = graph.coordinate(side, k);
  return differentiate(graph, std::array{Seed{root, Graph::kOne}}, inputs);
}

std::vector<Id> rewrite(Graph& graph, std::span<const Id> roots,
                        const std::function<Id(Id)>& rule) {
  std::unordered_map<Id, Id> replaced;
  const auto current = [&](Id id) { return graph.is_uniform(id) ? id : replaced.at(id); };
  for (const Id id : graph.reachable(roots, [&](Id node) { return !graph.is_uniform(node); })) {
    if (graph.is_uniform(id)) continue;
    std::vector<Id> operands = graph.operands(id);
    for (Id& operand : operands) operand = current(operand);
    const Id rebuilt = graph.rebuild(id, operands);
    replaced[id] = graph.is_uniform(rebuilt) ? rebuilt : rule(rebuilt);
  }
  std::vector<Id> result;
  result.reserve(roots.size());
  for (const Id root : roots) result.push_back(current(root));
  return result;
}

std::vector<Term> flatten_couplings(Graph& graph, Id root) {
  std::map<Id, std::vector<Term>> pending{{root, {{Graph::kOne, Graph::kOne}}}};
  std::vector<Term> flat;
  while (!pending.empty()) {
    const auto entry = pending.extract(std::prev(pending.end()));
    const Id id = entry.key();
    const Id scale = graph.sum(entry.mapped());
    if (graph.op(id) == Op::kSum && graph.uses(id) == kUsesBoth) {
      for (const Term& term : graph.terms(id)) pending[term.atom].push_back({term.scale, scale});
    } else if (scale != Graph::kZero) {
      flat.push_back({scale, id});
    }
  }
  return {flat.rbegin(), flat.rend()};
}

}  // namespace saddlefield::formula
