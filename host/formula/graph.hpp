#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/common/operations.hpp"
#include "saddlefield/data.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::formula {

using kernels::Op;

/// A node of a Graph. Operands always have smaller ids than their users.
using Id = std::uint32_t;

/// The inputs that a node depends on, as bits.
using Uses = std::uint8_t;
inline constexpr Uses kUsesX = 1;
inline constexpr Uses kUsesY = 2;
inline constexpr Uses kUsesBoth = kUsesX | kUsesY;
inline constexpr Uses kUsesLocal = 4;  ///< A value that a kernel supplies.

constexpr Uses uses_of(Side side) { return side == Side::kX ? kUsesX : kUsesY; }
constexpr Side opponent(Side side) { return side == Side::kX ? Side::kY : Side::kX; }

/// `scale` times `atom`, where `scale` is uniform.
struct Term {
  Id scale;
  Id atom;
};

/// A graph has outgrown kMaxOperands or kMaxDepth.
class GraphTooLarge : public InputError {
 public:
  using InputError::InputError;
};

/// Scalar expressions in which equal subexpressions are one node.
///
/// A *uniform* node depends on parameters and constants alone. The builders fold constants and
/// move uniform factors outward, so that a kSum's scales are the only place where a uniform
/// multiplies a particle's value.
class Graph {
 public:
  static constexpr Id kZero = 0;
  static constexpr Id kOne = 1;
  static constexpr std::size_t kMaxOperands = 16'000'000;
  static constexpr std::size_t kMaxDepth = 4000;

  Graph();

  Id constant(double value);
  /// Input `index` of the kind kX, kY or kParameter.
  Id input(Op kind, std::size_t index);
  Id local(std::size_t index, bool never_negative = false);
  Id coordinate(Side side, std::size_t index) {
    return input(side == Side::kX ? Op::kX : Op::kY, index);
  }
  Id sum(std::span<const Term> terms);
  Id add(Id a, Id b);
  Id subtract(Id a, Id b);
  Id multiply(Id a, Id b);
  Id times(double factor, Id a) { return multiply(constant(factor), a); }
  Id divide(Id a, Id b);
  Id power(Id base, Id exponent);
  /// A function from the table of operations.
  Id apply(Op op, Id a);
  Id apply(Op op, Id a, Id b);
  /// The node that does what `id` does, to other operands.
  Id rebuild(Id id, std::span<const Id> operands);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] Op op(Id id) const { return nodes_[id].op; }
  [[nodiscard]] Uses uses(Id id) const { return nodes_[id].uses; }
  [[nodiscard]] bool is_uniform(Id id) const { return uses(id) == 0; }
  [[nodiscard]] std::optional<double> constant_value(Id id) const;
  [[nodiscard]] std::size_t input_index(Id id) const;
  /// A kSum's operands alternate scale and atom.
  [[nodiscard]] std::vector<Id> operands(Id id) const;
  /// A kSum's terms; any other node as one term. A uniform term has the atom kOne.
  [[nodiscard]] std::vector<Term> terms(Id id) const;
  /// `id` as its uniform factor times the rest.
  [[nodiscard]] Term split_scale(Id id) const;
  /// The nodes that `roots` depend on, themselves included, in increasing order. Nodes for which
  /// `enter` is false are listed, but their operands are not followed.
  [[nodiscard]] std::vector<Id> reachable(std::span<const Id> roots,
                                          const std::function<bool(Id)>& enter = {}) const;
  /// Whether the node's form shows that it is above zero, or at least not below.
  [[nodiscard]] bool is_positive(Id id) const { return nodes_[id].sign == Sign::kPositive; }
  [[nodiscard]] bool is_nonnegative(Id id) const { return nodes_[id].sign != Sign::kUnknown; }

  bool operator==(const Graph&) const = default;

 private:
  enum class Sign : std::uint8_t { kUnknown, kNonnegative, kPositive };

  struct Node {
    std::uint64_t payload;  ///< A constant's bits, or an input's index and kNeverNegative.
    std::uint32_t first;
    std::uint32_t count;
    std::uint32_t hash;
    std::uint16_t depth;
    Op op;
    Uses uses;
    Sign sign;

    bool operator==(const Node&) const = default;
  };

  Id intern(Op op, std::span<const Id> operands, std::uint64_t payload = 0);
  void grow_table();
  [[nodiscard]] Sign sign_of(Op op, std::span<const Id> operands, std::uint64_t payload) const;
  Id uniform_sum(std::span<const Id> addends);
  Id whole_power(Id base, std::uint64_t exponent);

  std::vector<Node> nodes_;
  std::vector<Id> operands_;
  std::vector<Id> table_;  ///< Open addressing over `nodes_`.
};

}  // namespace saddlefield::formula
