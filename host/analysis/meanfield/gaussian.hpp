#pragma once

#include "analysis/meanfield/law.hpp"
#include "formula/game.hpp"
#include "saddlefield/equilibrium.hpp"

/// What follows from `gaussian_equilibrium`.
namespace saddlefield::meanfield {

/// Fills in the value, the expected payoff and the residual, for `result.beta`.
void evaluate_gaussian(const formula::Game& game, const Pair<Gaussian>& laws, Equilibrium& result);

/// `n` draws; each takes as many uniform numbers as the dimension, rounded up to even.
Cloud sample(const Gaussian& law, std::size_t n, const Uniforms& uniforms);

/// The mean of `function`: by Gauss-Hermite quadrature in up to six dimensions, and above that from
/// draws whose first three moments are exact, with their standard error.
Integral gaussian_mean(const Gaussian& law, const Exponent& function);

}  // namespace saddlefield::meanfield
