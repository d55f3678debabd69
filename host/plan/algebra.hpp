#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "formula/graph.hpp"

namespace saddlefield::plan {

using formula::Graph;
using formula::Id;
using formula::Op;
using formula::Term;

inline constexpr std::array kSides{Side::kX, Side::kY};

constexpr int index_of(Side side) { return static_cast<int>(side); }

/// A sum, sorted by who its terms depend on.
struct Parts {
  std::array<Id, 2> own;
  Id uniform;
  std::vector<Term> mixed;

  /// Whether it has the form f(x) + g(y), with neither missing.
  [[nodiscard]] bool is_difference() const {
    return mixed.empty() && own[0] != Graph::kZero && own[1] != Graph::kZero;
  }
};

/// Rewrites that take one player's work out of a coupling.
class Algebra {
 public:
  /// The parameters from `first_reference` on are the coordinates of a typical x particle.
  Algebra(Graph& graph, std::size_t first_reference)
      : graph_(graph), first_reference_(first_reference) {}

  [[nodiscard]] Graph& graph() const { return graph_; }

  [[nodiscard]] Parts parts(Id id) const;

  /// u(x) and v(y) that add up to the unmixed parts. Where both vary, u is 0 at the typical
  /// particle, so that clouds far from the origin lose no digits to rounding or cancellation.
  [[nodiscard]] std::array<Id, 2> centred(const Parts& parts) const;

  /// The sine or cosine of f(x) + g(y) as two products. Nothing for any other node.
  [[nodiscard]] std::optional<Id> angle_sum(Id id) const;

 private:
  Graph& graph_;
  std::size_t first_reference_;
};

/// A kExp node as a kExp2, whose factor can merge with others.
Id as_power_of_two(Graph& graph, Id exponential);

/// The same values for less work: exp becomes exp2, sums over the same terms merge, and the
/// sines and cosines of multiples of one angle come from that angle's.
std::vector<Id> cheapen(Graph& graph, std::span<const Id> roots);

}  // namespace saddlefield::plan
