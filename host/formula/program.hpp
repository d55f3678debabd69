#pragma once

#include <span>
#include <vector>

#include "formula/graph.hpp"

namespace saddlefield::formula {

/// Part of a graph as a list of instructions over reusable slots. Uniform nodes are not computed
/// but read from a table.
struct Program {
  std::vector<kernels::Instruction> instructions;
  std::vector<int> operands;
  std::vector<Id> uniforms;  ///< The node behind each entry of the table.
  int slots = 0;
  std::size_t outputs = 0;

  /// Vector instructions in float for one evaluation, roughly.
  [[nodiscard]] double cost() const;
};

Program linearise(const Graph& graph, std::span<const Id> outputs);

/// The values of uniform nodes.
std::vector<double> evaluate_uniforms(const Graph& graph, std::span<const Id> nodes,
                                      std::span<const double> parameters);

/// Points as rows of `stride` numbers. With a stride of 0, one point stands for all.
struct Points {
  const double* data = nullptr;
  std::size_t stride = 0;
};

/// Runs a program in double precision with the standard library's functions.
class Evaluator {
 public:
  Evaluator(const Graph& graph, std::span<const Id> outputs, std::span<const double> parameters);

  /// Writes the outputs at the pairs (x_i, y_i), i < count, to `result`, a row a pair.
  void operator()(Points x, Points y, std::size_t count, double* result) const;

  [[nodiscard]] std::size_t outputs() const { return program_.outputs; }
  [[nodiscard]] double cost() const { return program_.cost(); }

 private:
  Program program_;
  std::vector<double> uniforms_;
};

}  // namespace saddlefield::formula
