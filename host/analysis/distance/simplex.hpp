#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace saddlefield::transport {

/// Nodes are numbered through the sources, then through the sinks.
struct Arc {
  std::int32_t source = 0;
  std::int32_t sink = 0;
  double cost = 0;
};

/// The network simplex method for a transport problem, over arcs that the caller proposes.
///
/// Masses are integers, perturbed so that no basic flow is ever zero (Orden's rule): every pivot
/// lowers the cost, so the method cannot cycle. The basis is a spanning tree, threaded in preorder.
class NetworkSimplex {
 public:
  using CostFunction = std::function<double(std::int32_t source, std::int32_t sink)>;

  /// The masses are positive multiples of a number above the count of sources, and both sides
  /// have the same sum, at most 2^62. The first plan takes `arcs` greedily in their order, then
  /// any that are needed, at the price of `cost`.
  NetworkSimplex(std::span<const std::int64_t> supplies, std::span<const std::int64_t> demands,
                 std::span<const Arc> arcs, const CostFunction& cost);

  /// Pivots until no arc of `arcs` has a reduced cost below -`tolerance`.
  void optimise(std::span<const Arc> arcs, double tolerance);

  /// A price a node: an arc's reduced cost is its cost less the prices of its two ends.
  [[nodiscard]] std::vector<double> prices() const;
  /// The plan's cost for the unperturbed masses, a unit of mass.
  [[nodiscard]] double mean_cost() const;

 private:
  using Node = std::int32_t;
  struct Edge {
    Arc arc;
    std::int64_t flow = 0;
  };

  [[nodiscard]] bool is_source(Node node) const { return node < sources_; }
  [[nodiscard]] std::vector<Edge> greedy_plan(std::span<const Arc> arcs,
                                              const CostFunction& cost) const;
  void plant(const std::vector<Edge>& edges);
  void recompute_potentials();
  void pivot(const Arc& entering);
  void shift_potentials(Node subtree, double amount);
  void rehang(Node old_top, Node new_top, Node new_parent, Node join, Edge entering);
  void link(Node first, Node second);

  Node sources_;
  Node nodes_;
  std::vector<std::int64_t> mass_;
  /// A source's price, and minus a sink's.
  std::vector<double> potential_;
  /// Each node but the root, node 0, holds the edge to its parent.
  std::vector<Node> parent_;
  std::vector<std::int64_t> flow_;
  std::vector<double> cost_;
  /// A subtree is the `size_` nodes from its top to `last_`, in the cyclic thread.
  std::vector<Node> size_, last_, next_, previous_;
};

}  // namespace saddlefield::transport
