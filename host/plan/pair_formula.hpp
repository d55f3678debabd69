#pragma once

#include <array>
#include <vector>

#include "formula/transform.hpp"
#include "kernels/common/layout.hpp"
#include "plan/algebra.hpp"

namespace saddlefield::plan {

struct PairOptions {
  bool in_float = true;
  /// Evaluates the formula as written, with no identities: the last resort.
  bool literal = false;
  /// Writes squared distances as dot products, for a device that only multiplies matrices.
  bool expands_distances = false;
  /// Each player's weight, or kOne.
  std::array<Id, 2> weights{Graph::kOne, Graph::kOne};
};

/// A coupling as the sweep sees it: what is computed once a particle, once a pair, and how the
/// sums over pairs give back the gradient.
struct PairFormula {
  struct Player {
    std::vector<Id> features;  ///< Formulas of the player's coordinates.
    int unit = -1;             ///< A feature that is 1, if there is one.
    std::vector<kernels::Tally> tallies;
    int sums = 0;
    /// The coupling's mean slope in each feature, with kLocal input k as the mean of sum k.
    std::vector<formula::Seed> seeds;
    /// The coupling's mean, likewise. Only for weighted particles.
    Id potential = Graph::kZero;
  };

  std::array<Player, 2> player;
  std::vector<kernels::Form> forms;
  /// The factors of weighted squares. Form::factors counts from the first of these.
  std::vector<Id> factors;
  /// Formulas in which kX and kY inputs are features and kLocal inputs are forms.
  std::vector<Id> channels;
};

PairFormula lower_coupling(const Algebra& algebra, Id coupling, const PairOptions& options);

}  // namespace saddlefield::plan
