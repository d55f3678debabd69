#include "analysis/diagnostics/separated_potential.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "formula/model.hpp"
#include "formula/transform.hpp"
#include "plan/separate.hpp"

namespace saddlefield::diagnostics {

SeparatedPotential::SeparatedPotential(Side side, std::size_t rank, formula::Evaluator features,
                                       formula::Evaluator value, formula::Evaluator gradient)
    : side_(side),
      rank_(rank),
      features_(std::move(features)),
      value_(std::move(value)),
      gradient_(std::move(gradient)) {}

std::optional<SeparatedPotential> SeparatedPotential::of(const formula::Game& game, Side side,
                                                         std::span<const double> typical_x) try {
  formula::Graph graph = game.model().graph;
  std::vector<double> parameters = game.model().parameters;
  const plan::Algebra algebra(graph, parameters.size());
  parameters.insert(parameters.end(), typical_x.begin(), typical_x.end());
  const plan::Separation parts = plan::separate(algebra, game.model().payoff, true);
  if (parts.rest != formula::Graph::kZero) return std::nullopt;

  const int own = plan::index_of(side);
  const std::size_t rank = parts.features[own].size();
  std::vector<formula::Term> terms{{formula::Graph::kOne, parts.own[own]}};
  for (std::size_t k = 0; k < rank; ++k) {
    const formula::Id coefficient = graph.coordinate(formula::opponent(side), k);
    terms.push_back({formula::Graph::kOne, graph.multiply(coefficient, parts.features[own][k])});
  }
  const formula::Id value = graph.sum(terms);
  const auto slopes = formula::gradient(graph, value, side, game.domain(side).dim);
  SeparatedPotential result(side, rank, {graph, parts.features[1 - own], parameters},
                            {graph, std::array{value}, parameters}, {graph, slopes, parameters});

  std::vector<formula::Id> factors;
  for (const plan::Separation::Entry& entry : parts.entries) factors.push_back(entry.value);
  const std::vector<double> values = formula::evaluate_uniforms(graph, factors, parameters);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::array<int, 2>& feature = parts.entries[k].feature;
    result.entries_.push_back({static_cast<std::size_t>(feature[own]),
                               static_cast<std::size_t>(feature[1 - own]), values[k]});
  }
  return result;
} catch (const formula::GraphTooLarge&) {
  return std::nullopt;
}

std::vector<double> SeparatedPotential::coefficients(const Cloud& opponents) const {
  constexpr std::size_t kChunk = 128;
  const std::size_t width = features_.outputs();
  const std::size_t n = opponents.size();
  std::vector<double> means(width);
  std::vector<double> features(kChunk * width);
  for (std::size_t start = 0; start < n; start += kChunk) {
    const std::size_t count = std::min(kChunk, n - start);
    const formula::Points points{&opponents.coordinates[start * opponents.dim], opponents.dim};
    features_(points, points, count, features.data());
    for (std::size_t i = 0; i < count; ++i) {
      const double weight =
          opponents.weights.empty() ? 1 / static_cast<double>(n) : opponents.weights[start + i];
      for (std::size_t k = 0; k < width; ++k) means[k] += weight * features[i * width + k];
    }
  }
  std::vector<double> result(rank_);
  for (const Entry& entry : entries_) result[entry.own] += entry.value * means[entry.other];
  return result;
}

std::vector<double> SeparatedPotential::values(std::span<const double> points,
                                               std::span<const double> coefficients) const {
  return evaluate(value_, points, coefficients);
}

std::vector<double> SeparatedPotential::gradient(std::span<const double> point,
                                                 std::span<const double> coefficients) const {
  return evaluate(gradient_, point, coefficients);
}

std::vector<double> SeparatedPotential::evaluate(const formula::Evaluator& evaluator,
                                                 std::span<const double> points,
                                                 std::span<const double> coefficients) const {
  const formula::Points own{points.data(), gradient_.outputs()};
  const formula::Points shared{coefficients.data(), 0};
  const std::size_t count = points.size() / own.stride;
  std::vector<double> result(count * evaluator.outputs());
  evaluator(side_ == Side::kX ? own : shared, side_ == Side::kX ? shared : own, count,
            result.data());
  return result;
}

}  // namespace saddlefield::diagnostics
