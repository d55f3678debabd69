#pragma once

#include <span>
#include <string_view>

#include "formula/graph.hpp"

namespace saddlefield::formula {

/// A function of one or two numbers, defined once for parsing, evaluating, differentiating and
/// planning. Kernels implement it under the same name.
struct Operation {
  Op op;
  std::string_view name;
  /// The reference value. A function of one number ignores the second.
  double (*value)(double, double);
  /// The derivative at (u, v) with respect to u, and for two arguments with respect to v.
  Id (*slope)(Graph&, Id u, Id v);
  Id (*second_slope)(Graph&, Id u, Id v) = nullptr;
  /// Vector instructions in float, for the cost model.
  int cost = 1;
  /// Whether users may write it.
  bool spelled = true;
  /// Whether its slope jumps somewhere.
  bool kinked = false;

  [[nodiscard]] int arity() const { return second_slope == nullptr ? 1 : 2; }
};

/// Every function, from kInverse to kPowOrZero.
std::span<const Operation> operations();

inline bool is_function(Op op) { return op >= Op::kInverse && op <= Op::kPowOrZero; }

inline const Operation& operation(Op op) {
  return operations()[static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::kInverse)];
}

}  // namespace saddlefield::formula
