#include "analysis/distance/simplex.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "saddlefield/error.hpp"

namespace saddlefield::transport {

NetworkSimplex::NetworkSimplex(std::span<const std::int64_t> supplies,
                               std::span<const std::int64_t> demands, std::span<const Arc> arcs,
                               const CostFunction& cost)
    : sources_(static_cast<Node>(supplies.size())),
      nodes_(static_cast<Node>(supplies.size() + demands.size())),
      mass_(supplies.begin(), supplies.end()),
      potential_(nodes_),
      parent_(nodes_, -1),
      flow_(nodes_),
      cost_(nodes_),
      size_(nodes_, 1),
      last_(nodes_),
      next_(nodes_),
      previous_(nodes_) {
  mass_.insert(mass_.end(), demands.begin(), demands.end());
  plant(greedy_plan(arcs, cost));
  recompute_potentials();
}

/// Under the perturbation each arc taken empties exactly one node, the last one two, so the arcs
/// form a spanning tree.
std::vector<NetworkSimplex::Edge> NetworkSimplex::greedy_plan(std::span<const Arc> arcs,
                                                              const CostFunction& cost) const {
  std::vector<std::int64_t> left = mass_;
  for (Node node = 0; node < sources_; ++node) ++left[node];
  left.back() += sources_;
  std::vector<Edge> edges;
  edges.reserve(nodes_);
  const auto take = [&](const Arc& arc) {
    const std::int64_t flow = std::min(left[arc.source], left[arc.sink]);
    if (flow == 0) return;
    left[arc.source] -= flow;
    left[arc.sink] -= flow;
    edges.push_back({arc, flow});
  };
  for (const Arc& arc : arcs) take(arc);
  for (Node source = 0, sink = sources_; source < sources_;) {
    if (left[source] == 0) {
      ++source;
    } else if (left[sink] == 0) {
      ++sink;
    } else {
      take({source, sink, cost(source, sink)});
    }
  }
  return edges;
}

void NetworkSimplex::plant(const std::vector<Edge>& edges) {
  // Each edge has two ends, 2e and 2e + 1, listed by node.
  std::vector<Node> first_end(nodes_, -1);
  std::vector<Node> next_end(2 * edges.size());
  for (Node end = 0; end < static_cast<Node>(next_end.size()); ++end) {
    const Arc& arc = edges[end / 2].arc;
    next_end[end] = std::exchange(first_end[end % 2 == 0 ? arc.source : arc.sink], end);
  }
  std::vector<Node> order;
  order.reserve(nodes_);
  for (std::vector<Node> stack{0}; !stack.empty();) {
    const Node node = order.emplace_back(stack.back());
    stack.pop_back();
    for (Node end = first_end[node]; end >= 0; end = next_end[end]) {
      const Edge& edge = edges[end / 2];
      const Node child = end % 2 == 0 ? edge.arc.sink : edge.arc.source;
      if (child == parent_[node]) continue;
      parent_[child] = node;
      flow_[child] = edge.flow;
      cost_[child] = edge.arc.cost;
      stack.push_back(child);
    }
  }
  for (Node place = nodes_ - 1; place >= 0; --place) {
    const Node node = order[place];
    link(node, order[(place + 1) % nodes_]);
    last_[node] = order[place + size_[node] - 1];
    if (place > 0) size_[parent_[node]] += size_[node];
  }
}

void NetworkSimplex::link(Node first, Node second) {
  next_[first] = second;
  previous_[second] = first;
}

void NetworkSimplex::recompute_potentials() {
  potential_[0] = 0;
  for (Node node = next_[0]; node != 0; node = next_[node]) {
    potential_[node] = potential_[parent_[node]] + (is_source(node) ? cost_[node] : -cost_[node]);
  }
}

void NetworkSimplex::optimise(std::span<const Arc> arcs, double tolerance) {
  // The best arc of each block enters. Potentials gather rounding, so they are recomputed now
  // and then, and before the pass that proves the optimum.
  const auto block = static_cast<std::size_t>(16 + std::sqrt(static_cast<double>(arcs.size())));
  const std::int64_t most_pivots = 10'000 * static_cast<std::int64_t>(nodes_);
  std::int64_t pivots = 0;
  std::size_t clean = 0;
  bool fresh = true;
  for (std::size_t begin = 0; clean < arcs.size() || !fresh;) {
    if (clean >= arcs.size() || (!fresh && pivots % nodes_ == 0)) {
      recompute_potentials();
      fresh = true;
      clean = 0;
    }
    const std::size_t end = std::min(begin + block, arcs.size());
    const Arc* entering = nullptr;
    double lowest = -tolerance;
    for (const Arc& arc : arcs.subspan(begin, end - begin)) {
      const double reduced = arc.cost - potential_[arc.source] + potential_[arc.sink];
      if (reduced < lowest) {
        lowest = reduced;
        entering = &arc;
      }
    }
    clean += end - begin;
    begin = end == arcs.size() ? 0 : end;
    if (entering == nullptr) continue;
    if (++pivots > most_pivots) {
      throw NumericalError(
          fmt::format("the transport problem was not solved in {} pivots", most_pivots));
    }
    pivot(*entering);
    clean = 0;
    fresh = false;
  }
}

void NetworkSimplex::pivot(const Arc& entering) {
  // New flow on the arc returns through the tree. It drains the edges held by sources on the
  // source's way to the join, and those held by sinks on the sink's way.
  std::int64_t flow = std::numeric_limits<std::int64_t>::max();
  Node leaving = -1;
  Node up_source = entering.source;
  Node up_sink = entering.sink;
  while (up_source != up_sink) {
    const bool source_way = size_[up_source] < size_[up_sink];
    Node& node = source_way ? up_source : up_sink;
    if (is_source(node) == source_way && flow_[node] < flow) {
      flow = flow_[node];
      leaving = node;
    }
    node = parent_[node];
  }
  const Node join = up_source;
  for (Node node = entering.source; node != join; node = parent_[node]) {
    flow_[node] += is_source(node) ? -flow : flow;
  }
  for (Node node = entering.sink; node != join; node = parent_[node]) {
    flow_[node] += is_source(node) ? flow : -flow;
  }

  const double reduced = entering.cost - potential_[entering.source] + potential_[entering.sink];
  if (is_source(leaving)) {
    shift_potentials(leaving, reduced);
    rehang(leaving, entering.source, entering.sink, join, {entering, flow});
  } else {
    shift_potentials(leaving, -reduced);
    rehang(leaving, entering.sink, entering.source, join, {entering, flow});
  }
}

/// Only differences matter, so the smaller side moves. It is walked from both ends at once,
/// because each step along the thread waits for the one before.
void NetworkSimplex::shift_potentials(Node subtree, double amount) {
  const bool inside = 2 * size_[subtree] <= nodes_;
  Node count = inside ? size_[subtree] : nodes_ - size_[subtree];
  Node front = inside ? subtree : next_[last_[subtree]];
  Node back = inside ? last_[subtree] : previous_[subtree];
  if (!inside) amount = -amount;
  for (; count >= 2; count -= 2, front = next_[front], back = previous_[back]) {
    potential_[front] += amount;
    potential_[back] += amount;
  }
  if (count == 1) potential_[front] += amount;
}

/// Cuts the subtree of `old_top` off, turns it to hang from its node `new_top`, and makes that
/// the first child of `new_parent`. `join` is the lowest node above both places.
void NetworkSimplex::rehang(Node old_top, Node new_top, Node new_parent, Node join, Edge entering) {
  const Node moved = size_[old_top];
  const Node old_last = last_[old_top];
  const Node before = previous_[old_top];
  for (Node node = parent_[old_top]; node != join; node = parent_[node]) size_[node] -= moved;
  for (Node node = new_parent; node != join; node = parent_[node]) size_[node] += moved;
  for (Node node = parent_[old_top]; node >= 0 && last_[node] == old_last; node = parent_[node]) {
    last_[node] = before;
  }
  link(before, next_[old_last]);

  // Each node up the path becomes the last child of the one below. What remains of its subtree
  // is the run before that child's old subtree and the run after it.
  Node tail = last_[new_top];
  Node run_end = previous_[new_top];
  Node run_start = next_[tail];
  for (Node below = new_top; below != old_top; below = parent_[below]) {
    const Node node = parent_[below];
    const bool has_run_after = last_[node] != last_[below];
    const Node node_previous = previous_[node];
    const Node after_node = has_run_after ? next_[last_[node]] : run_start;
    link(tail, node);
    tail = run_end;
    if (has_run_after) {
      link(tail, run_start);
      tail = last_[node];
    }
    run_end = node_previous;
    run_start = after_node;
  }
  Node parent = new_parent;
  Node size = moved;
  for (Node node = new_top; parent != old_top;) {
    std::swap(flow_[node], entering.flow);
    std::swap(cost_[node], entering.arc.cost);
    size = moved - std::exchange(size_[node], size);
    last_[node] = tail;
    const Node above = std::exchange(parent_[node], parent);
    parent = std::exchange(node, above);
  }

  link(tail, next_[new_parent]);
  link(new_parent, new_top);
  for (Node node = new_parent; node >= 0 && last_[node] == new_parent; node = parent_[node]) {
    last_[node] = tail;
  }
}

std::vector<double> NetworkSimplex::prices() const {
  std::vector<double> prices = potential_;
  for (Node node = sources_; node < nodes_; ++node) prices[node] = -prices[node];
  return prices;
}

double NetworkSimplex::mean_cost() const {
  std::vector<std::int64_t> left = mass_;
  long double total = 0;
  for (Node node = previous_[0]; node != 0; node = previous_[node]) {
    total += static_cast<long double>(left[node]) * cost_[node];
    left[parent_[node]] -= left[node];
  }
  const auto mass = std::accumulate(mass_.begin(), mass_.begin() + sources_, std::int64_t{0});
  return static_cast<double>(total / static_cast<long double>(mass));
}

}  // namespace saddlefield::transport
