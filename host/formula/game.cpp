#include "formula/game.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "formula/model.hpp"
#include "formula/operations.hpp"
#include "formula/periodicity.hpp"
#include "formula/program.hpp"
#include "formula/transform.hpp"

namespace saddlefield::formula {
namespace {

/// Below this many operations, waking other threads costs more than it saves.
constexpr double kParallelWork = 2e6;

/// Whether `root` is, by its form, a polynomial of degree at most 2.
bool is_quadratic(const Graph& graph, Id root) {
  std::unordered_map<Id, int> degree;
  const auto varies = [&](Id id) { return !graph.is_uniform(id); };
  for (const Id id : graph.reachable(std::array{root}, varies)) {
    if (!varies(id)) continue;
    if (is_function(graph.op(id))) return false;
    const std::vector<Id> operands = graph.operands(id);
    int found = operands.empty() ? 1 : 0;
    for (const Id operand : operands) {
      found = graph.op(id) == Op::kSum ? std::max(found, degree[operand]) : found + degree[operand];
    }
    if (found > 2) return false;
    degree[id] = found;
  }
  return true;
}

}  // namespace

struct Game::Parts {
  explicit Parts(const Experiment& experiment)
      : domains{experiment.x.domain, experiment.y.domain},
        model(build_model(experiment)),
        payoff(model.graph, std::array{model.payoff}, model.parameters) {
    Graph graph = model.graph;
    for (const Side side : {Side::kX, Side::kY}) {
      gradients.emplace_back(graph, gradient(graph, model.payoff, side, dim(side)),
                             model.parameters);
    }
    for (const Model::Observable& observable : model.observables) {
      observables.emplace_back(graph, std::array{observable.node}, model.parameters);
    }
    require_periodic(experiment, payoff);
  }

  [[nodiscard]] std::size_t dim(Side side) const { return domains[static_cast<int>(side)].dim; }

  [[nodiscard]] std::vector<double> at_pairs(const Evaluator& evaluate, std::span<const double> xs,
                                             std::span<const double> ys) const {
    const std::size_t count = xs.size() / dim(Side::kX);
    std::vector<double> result(count * evaluate.outputs());
    evaluate({xs.data(), dim(Side::kX)}, {ys.data(), dim(Side::kY)}, count, result.data());
    return result;
  }

  [[nodiscard]] std::vector<double> mean_over(const Evaluator& evaluate, Side side,
                                              std::span<const double> points,
                                              const Cloud& opponents) const {
    constexpr std::size_t kChunk = 1024;
    const std::size_t count = points.size() / dim(side);
    const std::size_t width = evaluate.outputs();
    const std::size_t others = opponents.size();
    std::vector<double> means(count * width);
#pragma omp parallel for if (evaluate.cost() * static_cast <double>(count * others) > kParallelWork)
    for (std::size_t i = 0; i < count; ++i) {
      std::vector<double> values(std::min(kChunk, others) * width);
      std::vector<long double> sums(width);
      for (std::size_t start = 0; start < others; start += kChunk) {
        const std::size_t length = std::min(kChunk, others - start);
        const Points own{&points[i * dim(side)], 0};
        const Points other{&opponents.coordinates[start * opponents.dim], opponents.dim};
        evaluate(side == Side::kX ? own : other, side == Side::kX ? other : own, length,
                 values.data());
        for (std::size_t k = 0; k < width; ++k) {
          long double sum = 0;
          for (std::size_t j = 0; j < length; ++j) {
            sum += values[j * width + k] *
                   (opponents.weights.empty() ? 1 : opponents.weights[start + j]);
          }
          sums[k] += sum;
        }
      }
      for (std::size_t k = 0; k < width; ++k) {
        means[i * width + k] =
            static_cast<double>(sums[k] / (opponents.weights.empty() ? others : 1));
      }
    }
    return means;
  }

  std::array<Domain, 2> domains;
  Model model;
  Evaluator payoff;
  std::vector<Evaluator> gradients;
  std::vector<Evaluator> observables;
};

Game::Game(const Experiment& experiment) : parts_(std::make_shared<const Parts>(experiment)) {}

const Domain& Game::domain(Side side) const { return parts_->domains[static_cast<int>(side)]; }

const Model& Game::model() const { return parts_->model; }

std::vector<double> Game::table(std::span<const double> xs, std::span<const double> ys) const {
  const std::size_t rows = xs.size() / parts_->dim(Side::kX);
  const std::size_t columns = ys.size() / parts_->dim(Side::kY);
  std::vector<double> values(rows * columns);
  if (columns == 1) {
    parts_->payoff({xs.data(), parts_->dim(Side::kX)}, {ys.data(), 0}, rows, values.data());
    return values;
  }
#pragma omp parallel for if (static_cast <double>(operation_count() * values.size()) > \
                             kParallelWork)
  for (std::size_t i = 0; i < rows; ++i) {
    parts_->payoff({&xs[i * parts_->dim(Side::kX)], 0}, {ys.data(), parts_->dim(Side::kY)}, columns,
                   values.data() + i * columns);
  }
  return values;
}

std::vector<double> Game::values(std::span<const double> xs, std::span<const double> ys) const {
  return parts_->at_pairs(parts_->payoff, xs, ys);
}

std::vector<double> Game::gradients(Side side, std::span<const double> xs,
                                    std::span<const double> ys) const {
  return parts_->at_pairs(parts_->gradients[static_cast<int>(side)], xs, ys);
}

std::vector<double> Game::potential(Side side, std::span<const double> points,
                                    const Cloud& opponents) const {
  return parts_->mean_over(parts_->payoff, side, points, opponents);
}

std::vector<double> Game::potential_gradient(Side side, std::span<const double> points,
                                             const Cloud& opponents) const {
  return parts_->mean_over(parts_->gradients[static_cast<int>(side)], side, points, opponents);
}

std::size_t Game::observable_count() const { return parts_->observables.size(); }

Side Game::observable_side(std::size_t index) const { return model().observables[index].side; }

std::vector<double> Game::observe(std::size_t index, std::span<const double> points) const {
  const Points own{points.data(), parts_->dim(observable_side(index))};
  std::vector<double> values(points.size() / own.stride);
  parts_->observables[index](own, own, values.size(), values.data());
  return values;
}

std::optional<QuadraticForm> Game::quadratic() const {
  if (!is_quadratic(model().graph, model().payoff)) return std::nullopt;
  const std::size_t n = parts_->dim(Side::kX);
  const std::size_t m = parts_->dim(Side::kY);
  const std::vector<double> x(n);
  const std::vector<double> y(m);
  QuadraticForm form{
      .a = gradients(Side::kX, x, y), .b = gradients(Side::kY, x, y), .c = values(x, y)[0]};

  // A second derivative is a uniform, so it is exact however large the linear part is.
  Graph graph = model().graph;
  const auto second = [&](Side first, Side then, double sign) {
    std::vector<Id> entries;
    for (const Id slope : gradient(graph, model().payoff, first, parts_->dim(first))) {
      for (const Id entry : gradient(graph, slope, then, parts_->dim(then))) {
        entries.push_back(graph.times(sign, entry));
      }
    }
    return evaluate_uniforms(graph, entries, model().parameters);
  };
  form.q = second(Side::kX, Side::kX, 1);
  form.p = second(Side::kX, Side::kY, 1);
  form.r = second(Side::kY, Side::kY, -1);
  return form;
}

bool Game::has_kinks() const {
  const Graph& graph = model().graph;
  return std::ranges::any_of(graph.reachable(std::array{model().payoff}), [&](Id id) {
    if (graph.is_uniform(id) || !is_function(graph.op(id))) return false;
    const Id argument = graph.operands(id)[0];
    return operation(graph.op(id)).kinked ||
           (graph.op(id) == Op::kSqrt && graph.is_nonnegative(argument) &&
            !graph.is_positive(argument));
  });
}

std::size_t Game::operation_count() const {
  return 1 + static_cast<std::size_t>(parts_->payoff.cost());
}

}  // namespace saddlefield::formula
