#include "formula/model.hpp"

#include "formula/expander.hpp"

namespace saddlefield::formula {

Model build_model(const Experiment& experiment) {
  Model model;
  Expander expander(model.graph, model.parameters);
  for (const Side side : {Side::kX, Side::kY}) {
    const std::size_t dim = experiment.player(side).domain.dim;
    Tensor position;
    if (dim != 1) position.shape = {dim};
    for (std::size_t k = 0; k < dim; ++k) position.nodes.push_back(model.graph.coordinate(side, k));
    expander.add_variable(side == Side::kX ? "x" : "y", std::move(position), "");
  }
  for (const auto& [name, value] : experiment.params) {
    expander.add_parameter(name, value, experiment.where("params." + name));
  }
  for (const auto& [signature, body] : experiment.define) {
    expander.add_definition(signature, {body, experiment.where("define." + signature)});
  }
  model.payoff = expander.scalar({experiment.payoff, experiment.where("payoff")});
  for (const Observable& observable : experiment.observe) {
    const Source source{observable.formula, experiment.where("observe." + observable.name)};
    const Id node = expander.scalar(source);
    const Uses uses = model.graph.uses(node);
    if (uses == kUsesBoth) {
      source.fail(0,
                  "an observable is a formula of one player, but this uses both. Split it in two.");
    }
    model.observables.push_back({uses == kUsesY ? Side::kY : Side::kX, node});
  }
  return model;
}

}  // namespace saddlefield::formula
