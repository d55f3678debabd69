#pragma once

#include <vector>

#include "formula/graph.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::formula {

/// An experiment's formulas as one graph.
struct Model {
  struct Observable {
    Side side;
    Id node;

    bool operator==(const Observable&) const = default;
  };

  Graph graph;
  Id payoff = Graph::kZero;
  std::vector<Observable> observables;
  /// The value of each kParameter input.
  std::vector<double> parameters;
};

/// Throws InputError, with the key and column, for a faulty formula.
Model build_model(const Experiment& experiment);

}  // namespace saddlefield::formula
