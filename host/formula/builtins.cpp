#include "formula/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formula/operations.hpp"

namespace saddlefield::formula {
namespace {

Id total(Graph& graph, std::span<const Id> nodes) {
  std::vector<Term> terms;
  for (const Id node : nodes) terms.push_back({Graph::kOne, node});
  return graph.sum(terms);
}

Id total_of_squares(Graph& graph, std::span<const Id> nodes) {
  std::vector<Id> squares;
  for (const Id node : nodes) squares.push_back(graph.multiply(node, node));
  return total(graph, squares);
}

void require_items(std::span<const Id> nodes) {
  if (nodes.empty()) throw Misuse("there is nothing to combine here. Widen the range.");
}

/// Combines by halves, so that the graph stays shallow.
template <Op kOp>
Id by_halves(Graph& graph, std::span<const Id> nodes) {
  if (kOp == Op::kMultiply && nodes.empty()) return Graph::kOne;
  require_items(nodes);
  if (nodes.size() == 1) return nodes[0];
  const Id left = by_halves<kOp>(graph, nodes.first(nodes.size() / 2));
  const Id right = by_halves<kOp>(graph, nodes.subspan(nodes.size() / 2));
  return kOp == Op::kMultiply ? graph.multiply(left, right) : graph.apply(kOp, left, right);
}

struct Reduction {
  std::string_view name;
  Id (*combine)(Graph&, std::span<const Id>);
};

constexpr std::array kReductions{
    Reduction{"sum", total},
    Reduction{"mean",
              [](Graph& graph, std::span<const Id> nodes) {
                require_items(nodes);
                return graph.divide(total(graph, nodes),
                                    graph.constant(static_cast<double>(nodes.size())));
              }},
    Reduction{"prod", by_halves<Op::kMultiply>},
    Reduction{"min", by_halves<Op::kMin>},
    Reduction{"max", by_halves<Op::kMax>},
    Reduction{"sqnorm", total_of_squares},
    Reduction{"norm",
              [](Graph& graph, std::span<const Id> nodes) {
                return nodes.size() == 1 ? graph.apply(Op::kAbs, nodes[0])
                                         : graph.apply(Op::kSqrt, total_of_squares(graph, nodes));
              }},
};

void require_arguments(std::string_view name, std::span<const Tensor> arguments,
                       std::size_t count) {
  if (arguments.size() == count) return;
  throw Misuse(fmt::format("{0} is given {1} arguments. Write {0}({2}).", name, arguments.size(),
                           count == 1 ? "u" : "u, v"));
}

Tensor reduce(Graph& graph, const Reduction& reduction, std::span<const Tensor> arguments,
              bool over_items) {
  const auto combine = [&](std::span<const Id> nodes) { return reduction.combine(graph, nodes); };
  const bool is_extreme = reduction.name == "min" || reduction.name == "max";
  if (is_extreme && arguments.size() > 1) return map_elements(arguments, combine);
  require_arguments(reduction.name, arguments, 1);
  const Tensor& argument = arguments[0];
  if (!over_items || argument.shape.size() < 2 || reduction.name.ends_with("norm")) {
    return Tensor::scalar(combine(argument.nodes));
  }
  std::vector<Tensor> items;
  for (std::size_t k = 0; k < argument.shape[0]; ++k) {
    items.push_back(selected(argument, std::array{Selection{k, k + 1, false}}));
  }
  return map_elements(items, combine);
}

}  // namespace

std::vector<std::string> builtin_names() {
  std::vector<std::string> names{"dot", "len"};
  for (const Reduction& reduction : kReductions) names.emplace_back(reduction.name);
  for (const Operation& function : operations()) {
    if (function.spelled && function.arity() == 1) names.emplace_back(function.name);
  }
  return names;
}

Tensor call_builtin(Graph& graph, std::string_view name, std::span<const Tensor> arguments,
                    bool over_items) {
  const auto* reduction = std::ranges::find(kReductions, name, &Reduction::name);
  if (reduction != kReductions.end()) return reduce(graph, *reduction, arguments, over_items);
  require_arguments(name, arguments, name == "dot" ? 2 : 1);
  if (name == "dot") return matrix_product(graph, arguments[0], arguments[1]);
  if (name == "len") {
    const std::vector<std::size_t>& shape = arguments[0].shape;
    return Tensor::scalar(graph.constant(shape.empty() ? 1 : static_cast<double>(shape[0])));
  }
  const Op op = std::ranges::find(operations(), name, &Operation::name)->op;
  return map_elements(arguments, [&](std::span<const Id> u) { return graph.apply(op, u[0]); });
}

}  // namespace saddlefield::formula
