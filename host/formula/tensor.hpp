#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "formula/graph.hpp"

namespace saddlefield::formula {

/// The most elements in one value, and the most passes of nested loops.
inline constexpr std::size_t kMaxElements = 2'000'000;

/// A fault in a formula's meaning, before its place is known.
class Misuse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A row-major array of graph nodes, with NumPy's rules for shapes.
struct Tensor {
  std::vector<std::size_t> shape;
  std::vector<Id> nodes;

  static Tensor scalar(Id node) { return {{}, {node}}; }
  /// "a number", "a vector of 3" or "an array of shape (2, 3)".
  [[nodiscard]] std::string describe() const;
};

/// The elements `start` to `stop` of an axis. A single index drops the axis.
struct Selection {
  std::size_t start;
  std::size_t stop;
  bool keeps_axis;
};

/// Broadcasts `arguments` to one shape and combines them element by element.
Tensor map_elements(std::span<const Tensor> arguments,
                    const std::function<Id(std::span<const Id>)>& combine);
/// `a @ b`. A number counts as a vector of one, so that formulas hold for dim = 1.
Tensor matrix_product(Graph& graph, const Tensor& a, const Tensor& b);
Tensor transposed(const Tensor& tensor);
/// Applies `selections` to the leading axes.
Tensor selected(const Tensor& tensor, std::span<const Selection> selections);
/// Joins values of one shape along a new first axis.
Tensor stacked(std::span<const Tensor> items);

}  // namespace saddlefield::formula
