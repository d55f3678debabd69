#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formula/tensor.hpp"

namespace saddlefield::formula {

/// The functions that every formula may call, `range` apart.
std::vector<std::string> builtin_names();

/// Calls one of builtin_names(). With `over_items`, the one argument came from a loop, and sum,
/// mean, prod, min and max combine its items rather than all their elements, as in Python.
Tensor call_builtin(Graph& graph, std::string_view name, std::span<const Tensor> arguments,
                    bool over_items);

}  // namespace saddlefield::formula
