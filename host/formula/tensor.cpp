#include "formula/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace saddlefield::formula {
namespace {

std::size_t element_count(std::span<const std::size_t> shape) {
  double count = 1;
  for (const std::size_t extent : shape) count *= static_cast<double>(extent);
  if (count > kMaxElements) {
    throw Misuse(fmt::format("this needs {:g} elements, past the limit of {}. Use smaller arrays.",
                             count, kMaxElements));
  }
  return static_cast<std::size_t>(count);
}

std::vector<std::size_t> broadcast_shape(std::span<const Tensor> arguments) {
  const Tensor* widest = arguments.data();
  std::vector<std::size_t> shape;
  for (const Tensor& argument : arguments) {
    const std::size_t rank = argument.shape.size();
    if (rank > shape.size()) shape.insert(shape.begin(), rank - shape.size(), 1);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      std::size_t& extent = shape[shape.size() - rank + axis];
      if (argument.shape[axis] == 1 || argument.shape[axis] == extent) continue;
      if (extent != 1) {
        throw Misuse(fmt::format("{} and {} do not fit together. Give them the same shape.",
                                 widest->describe(), argument.describe()));
      }
      extent = argument.shape[axis];
      widest = &argument;
    }
  }
  return shape;
}

/// The element of `tensor` that broadcasting puts at `index` of an array of `shape`.
Id broadcast_element(const Tensor& tensor, std::span<const std::size_t> shape, std::size_t index) {
  std::size_t position = 0;
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= tensor.shape.size(); ++back) {
    const std::size_t extent = tensor.shape[tensor.shape.size() - back];
    position += index % extent * stride;
    stride *= extent;
    index /= shape[shape.size() - back];
  }
  return tensor.nodes[position];
}

}  // namespace

std::string Tensor::describe() const {
  if (shape.empty()) return "a number";
  if (shape.size() == 1) return fmt::format("a vector of {}", shape[0]);
  return fmt::format("an array of shape ({})", fmt::join(shape, ", "));
}

Tensor map_elements(std::span<const Tensor> arguments,
                    const std::function<Id(std::span<const Id>)>& combine) {
  Tensor result{.shape = broadcast_shape(arguments)};
  result.nodes.resize(element_count(result.shape));
  std::vector<Id> elements(arguments.size());
  for (std::size_t index = 0; index < result.nodes.size(); ++index) {
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      elements[k] = broadcast_element(arguments[k], result.shape, index);
    }
    result.nodes[index] = combine(elements);
  }
  return result;
}

Tensor matrix_product(Graph& graph, const Tensor& a, const Tensor& b) {
  const std::size_t inner = a.shape.empty() ? 1 : a.shape.back();
  if (a.shape.size() > 2 || b.shape.size() > 2 || inner != (b.shape.empty() ? 1 : b.shape[0])) {
    throw Misuse(fmt::format("{} cannot be multiplied by {}. Their inner sizes must agree.",
                             a.describe(), b.describe()));
  }
  const std::size_t rows = a.shape.size() == 2 ? a.shape[0] : 1;
  const std::size_t columns = b.shape.size() == 2 ? b.shape[1] : 1;
  element_count(std::vector{rows, inner, columns});
  Tensor result;
  if (a.shape.size() == 2) result.shape.push_back(rows);
  if (b.shape.size() == 2) result.shape.push_back(columns);
  std::vector<Term> terms(inner);
  for (std::size_t index = 0; index < rows * columns; ++index) {
    for (std::size_t k = 0; k < inner; ++k) {
      const Id left = a.nodes[index / columns * inner + k];
      const Id right = b.nodes[k * columns + index % columns];
      if (graph.is_uniform(left)) {
        terms[k] = {left, right};
      } else if (graph.is_uniform(right)) {
        terms[k] = {right, left};
      } else {
        terms[k] = {Graph::kOne, graph.multiply(left, right)};
      }
    }
    result.nodes.push_back(graph.sum(terms));
  }
  return result;
}

Tensor transposed(const Tensor& tensor) {
  if (tensor.shape.size() < 2) return tensor;
  if (tensor.shape.size() > 2) throw Misuse(".T needs a matrix. Index this array first.");
  Tensor result{.shape = {tensor.shape[1], tensor.shape[0]}};
  for (std::size_t column = 0; column < tensor.shape[1]; ++column) {
    for (std::size_t row = 0; row < tensor.shape[0]; ++row) {
      result.nodes.push_back(tensor.nodes[row * tensor.shape[1] + column]);
    }
  }
  return result;
}

Tensor selected(const Tensor& tensor, std::span<const Selection> selections) {
  Tensor result;
  std::vector<std::size_t> positions{0};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const Selection selection =
        axis < selections.size() ? selections[axis] : Selection{0, tensor.shape[axis], true};
    if (selection.keeps_axis) result.shape.push_back(selection.stop - selection.start);
    std::vector<std::size_t> finer;
    for (const std::size_t position : positions) {
      for (std::size_t k = selection.start; k < selection.stop; ++k) {
        finer.push_back(position * tensor.shape[axis] + k);
      }
    }
    positions = std::move(finer);
  }
  for (const std::size_t position : positions) result.nodes.push_back(tensor.nodes[position]);
  return result;
}

Tensor stacked(std::span<const Tensor> items) {
  Tensor result{.shape = items.empty() ? std::vector<std::size_t>{} : items[0].shape};
  result.shape.insert(result.shape.begin(), items.size());
  result.nodes.reserve(element_count(result.shape));
  for (const Tensor& item : items) {
    if (item.shape != items[0].shape) {
      throw Misuse(fmt::format("this list holds {} and {}. Give its items one shape.",
                               items[0].describe(), item.describe()));
    }
    result.nodes.insert(result.nodes.end(), item.nodes.begin(), item.nodes.end());
  }
  return result;
}

}  // namespace saddlefield::formula
