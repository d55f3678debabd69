#include "plan/plan.hpp"

#include <algorithm>

#include "plan/pair_formula.hpp"

namespace saddlefield::plan {
namespace {

/// Beyond this many features in forms, a GPU lane's registers hold too few rows to pay, and a CPU's
/// sums fall out of its first cache.
constexpr int kWidestInRegisters = 24;

bool wants_products(const PairFormula& pairs) {
  constexpr std::size_t kMostForms = 4;
  int width = 0;
  for (const kernels::Form& form : pairs.forms) width += form.width;
  return width > kWidestInRegisters && pairs.forms.size() <= kMostForms &&
         pairs.channels.size() <= 4 * kMostForms;
}

std::vector<int> coordinates_under(const Graph& graph, Id root, Side side) {
  std::vector<int> found;
  for (const Id id : graph.reachable(std::array{root})) {
    if (graph.op(id) == (side == Side::kX ? Op::kX : Op::kY))
      found.push_back(static_cast<int>(graph.input_index(id)));
  }
  std::ranges::sort(found);
  return found;
}

/// The gradient of the player's potential and, for weighted particles, the potential itself.
std::vector<Id> gradient_outputs(Plan& plan, Side side, const PairFormula::Player& pairs) {
  Graph& graph = plan.graph;
  const int s = index_of(side);
  std::vector<formula::Seed> seeds = pairs.seeds;
  seeds.push_back({plan.separation.own[s], Graph::kOne});
  std::vector<Term> potential{{Graph::kOne, plan.separation.own[s]},
                              {Graph::kOne, pairs.potential}};
  int next_local = pairs.sums + 1;
  for (const Id feature : plan.separation.features[s]) {
    const Id coefficient = graph.local(next_local++);
    seeds.push_back({feature, coefficient});
    potential.push_back({Graph::kOne, graph.multiply(coefficient, feature)});
  }
  std::vector<Id> coordinates(plan.setting.domains[s].dim);
  for (std::size_t k = 0; k < coordinates.size(); ++k) coordinates[k] = graph.coordinate(side, k);
  std::vector<Id> outputs = formula::differentiate(graph, seeds, coordinates);
  if (plan.setting.weighted) outputs.push_back(graph.sum(potential));
  return outputs;
}

Plan::Player plan_player(Plan& plan, const formula::Model& model, Side side,
                         const PairFormula::Player& pairs) {
  const auto program = [&](const std::vector<Id>& outputs) {
    return formula::linearise(plan.graph, cheapen(plan.graph, outputs));
  };
  const std::vector<Id>& separable = plan.separation.features[index_of(side)];
  std::vector<Id> features = pairs.features;
  features.push_back(Graph::kOne);
  features.insert(features.end(), separable.begin(), separable.end());
  std::vector<Id> observables{Graph::kOne};
  for (const auto& observable : model.observables) {
    if (observable.side == side) observables.push_back(observable.node);
  }
  return {.features = program(features),
          .gradient = program(gradient_outputs(plan, side, pairs)),
          .observables = program(observables),
          .pair_features = static_cast<int>(pairs.features.size()),
          .unit = pairs.unit,
          .moments = 1 + static_cast<int>(separable.size()),
          .sums = pairs.sums,
          .tallies = pairs.tallies,
          .axes = plan.expands() ? coordinates_under(plan.graph, plan.separation.rest, side)
                                 : std::vector<int>{}};
}

}  // namespace

Plan::Plan(const formula::Model& model, Setting given_setting, Recipe given_recipe)
    : setting(std::move(given_setting)), recipe(given_recipe), graph(model.graph) {
  const Algebra algebra(graph, model.parameters.size());
  separation = separate(algebra, model.payoff, recipe.separates);

  PairOptions options{.in_float = recipe.arithmetic != Arithmetic::kDouble,
                      .literal = recipe.literal};
  for (const Side side : kSides) {
    if (setting.weighted)
      options.weights[index_of(side)] = graph.coordinate(side, setting.domains[index_of(side)].dim);
  }
  const Id swept = recipe.is_spectral() ? Graph::kZero : separation.rest;
  PairFormula pairs = lower_coupling(algebra, swept, options);
  uses_products = wants_products(pairs);
  if (uses_cublas()) {
    options.expands_distances = true;
    pairs = lower_coupling(algebra, swept, options);
  }

  slopes = formula::linearise(graph, pairs.channels);
  forms = pairs.forms;
  for (kernels::Form& form : forms) {
    if (form.factors >= 0) form.factors += static_cast<int>(slopes.uniforms.size());
  }
  slopes.uniforms.insert(slopes.uniforms.end(), pairs.factors.begin(), pairs.factors.end());
  for (const Side side : kSides) {
    player[index_of(side)] = plan_player(*this, model, side, pairs.player[index_of(side)]);
  }
}

std::size_t Plan::rank() const {
  return std::min(separation.features[0].size(), separation.features[1].size());
}

}  // namespace saddlefield::plan
