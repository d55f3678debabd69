#include "formula/program.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>

#include "formula/operations.hpp"

namespace saddlefield::formula {
namespace {

using kernels::Instruction;

/// Orders nodes depth first, which keeps few values alive, and frees a slot at its last use.
class Lineariser {
 public:
  Lineariser(const Graph& graph, std::span<const Id> outputs) : graph_(graph) {
    const auto varies = [&](Id id) { return !graph.is_uniform(id); };
    for (const Id id : graph.reachable(outputs, varies)) {
      if (!varies(id)) continue;
      for (const Id operand : graph.operands(id)) ++readers_[operand];
    }
    for (const Id output : outputs) ++readers_[output];
    for (const Id output : outputs) {
      place(output);
      append(Op::kOutput, {output}).target = static_cast<int>(program_.outputs++);
    }
  }

  Program take() { return std::move(program_); }

 private:
  void place(Id id) {
    if (location_.contains(id)) return;
    if (graph_.is_uniform(id)) {
      location_[id] = ~static_cast<int>(program_.uniforms.size());
      program_.uniforms.push_back(id);
      return;
    }
    const std::vector<Id> operands = graph_.operands(id);
    for (const Id operand : operands) place(operand);
    // The slot is taken before the operands' are freed, so that it is none of theirs.
    if (free_slots_.empty()) free_slots_.push_back(program_.slots++);
    const int slot = location_[id] = free_slots_.back();
    free_slots_.pop_back();
    Instruction& instruction = append(graph_.op(id), operands);
    instruction.target = slot;
    if (operands.empty()) instruction.first = static_cast<int>(graph_.input_index(id));
  }

  Instruction& append(Op op, const std::vector<Id>& operands) {
    const auto first = static_cast<int>(program_.operands.size());
    for (const Id operand : operands) {
      const int location = location_.at(operand);
      program_.operands.push_back(location);
      if (location >= 0 && --readers_[operand] == 0) free_slots_.push_back(location);
    }
    return program_.instructions.emplace_back(
        Instruction{op, 0, first, static_cast<int>(operands.size())});
  }

  const Graph& graph_;
  Program program_;
  std::unordered_map<Id, int> readers_;
  std::unordered_map<Id, int> location_;
  std::vector<int> free_slots_;
};

constexpr std::size_t kBlock = 32;
using Block = std::array<double, kBlock>;

/// A block of values, or one value read with a step of 0.
struct Operand {
  const double* data;
  std::size_t step;

  double operator[](std::size_t lane) const { return data[lane * step]; }
};

}  // namespace

double Program::cost() const {
  double total = 0;
  for (const Instruction& instruction : instructions) {
    if (is_function(instruction.op)) {
      total += operation(instruction.op).cost;
    } else {
      total += instruction.op == Op::kSum ? 0.5 * instruction.count : 0.5;
    }
  }
  return total;
}

Program linearise(const Graph& graph, std::span<const Id> outputs) {
  return Lineariser(graph, outputs).take();
}

std::vector<double> evaluate_uniforms(const Graph& graph, std::span<const Id> nodes,
                                      std::span<const double> parameters) {
  const std::vector<Id> order = graph.reachable(nodes);
  std::vector<double> values(order.size());
  const auto value = [&](Id id) -> double& {
    return values[std::ranges::lower_bound(order, id) - order.begin()];
  };
  for (const Id id : order) {
    const std::vector<Id> operands = graph.operands(id);
    const Op op = graph.op(id);
    double result = graph.constant_value(id).value_or(0);
    if (op == Op::kParameter) {
      result = parameters[graph.input_index(id)];
    } else if (op == Op::kSum || op == Op::kMultiply) {
      for (std::size_t k = 0; k < operands.size(); k += 2) {
        result += value(operands[k]) * value(operands[k + 1]);
      }
    } else if (is_function(op)) {
      result = operation(op).value(value(operands.front()), value(operands.back()));
    }
    value(id) = result;
  }
  std::vector<double> result;
  result.reserve(nodes.size());
  for (const Id id : nodes) result.push_back(value(id));
  return result;
}

Evaluator::Evaluator(const Graph& graph, std::span<const Id> outputs,
                     std::span<const double> parameters)
    : program_(linearise(graph, outputs)),
      uniforms_(evaluate_uniforms(graph, program_.uniforms, parameters)) {}

void Evaluator::operator()(Points x, Points y, std::size_t count, double* result) const {
  std::vector<Block> slots(program_.slots);
  // A slot that depends only on a point that stands for all is computed once, and has stride 0.
  std::vector<std::size_t> strides(program_.slots);
  for (std::size_t start = 0; start < count; start += kBlock) {
    const std::size_t pairs = std::min(kBlock, count - start);
    for (const Instruction& step : program_.instructions) {
      const auto operand = [&](int k) {
        const int location = program_.operands[step.first + k];
        return location < 0 ? Operand{&uniforms_[~location], 0}
                            : Operand{slots[location].data(), strides[location]};
      };
      if (step.op == Op::kOutput) {
        const Operand value = operand(0);
        double* column = result + start * program_.outputs + step.target;
        for (std::size_t i = 0; i < pairs; ++i) column[i * program_.outputs] = value[i];
        continue;
      }
      const Points& points = step.op == Op::kX ? x : y;
      bool varies = step.count == 0 && points.stride != 0;
      for (int k = 0; k < step.count && !varies; ++k) varies = operand(k).step != 0;
      const std::size_t lanes = varies ? pairs : 1;
      Block& target = slots[step.target];
      if (step.count == 0) {
        const Operand column{points.data + start * points.stride + step.first, points.stride};
        for (std::size_t i = 0; i < lanes; ++i) target[i] = column[i];
      } else if (is_function(step.op)) {
        const auto function = operation(step.op).value;
        const Operand u = operand(0);
        const Operand v = operand(step.count - 1);
        for (std::size_t i = 0; i < lanes; ++i) target[i] = function(u[i], v[i]);
      } else {
        std::fill_n(target.begin(), lanes, 0.0);
        for (int k = 0; k < step.count; k += 2) {
          const Operand u = operand(k);
          const Operand v = operand(k + 1);
          for (std::size_t i = 0; i < lanes; ++i) target[i] += u[i] * v[i];
        }
      }
      strides[step.target] = varies ? 1 : 0;
    }
  }
}

}  // namespace saddlefield::formula
