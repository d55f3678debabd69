#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "formula/graph.hpp"

namespace saddlefield::formula {

/// A node, and the derivative of the differentiated quantity with respect to it.
struct Seed {
  Id node;
  Id adjoint;
};

/// Reverse-mode differentiation: the sum over `seeds` of adjoint * d node / d input, for each of
/// `inputs`. Adjoints count as constants. Costs a few nodes for each node under the seeds.
std::vector<Id> differentiate(Graph& graph, std::span<const Seed> seeds,
                              std::span<const Id> inputs);

/// The gradient of `root` in the `dim` coordinates of `side`.
std::vector<Id> gradient(Graph& graph, Id root, Side side, std::size_t dim);

/// Rebuilds `roots` from the leaves up. `rule` sees each rebuilt node that is not uniform, and
/// gives the node that takes its place.
std::vector<Id> rewrite(Graph& graph, std::span<const Id> roots, const std::function<Id(Id)>& rule);

/// `root` as a sum of terms in which no atom is a kSum that uses both players.
std::vector<Term> flatten_couplings(Graph& graph, Id root);

}  // namespace saddlefield::formula
