#include "analysis/meanfield/sampler.hpp"

#include <cmath>

#include "analysis/meanfield/gaussian.hpp"
#include "analysis/meanfield/solver.hpp"

namespace saddlefield::meanfield {

EquilibriumSampler::EquilibriumSampler(const formula::Game& game, double beta) {
  if (std::isfinite(beta)) gaussians_ = gaussian_equilibrium(game, beta);
  if (!gaussians_) laws_ = solve_on_grids(game, beta, Effort::for_diagnostics(game)).laws;
}

Cloud EquilibriumSampler::sample(Side side, std::size_t n, const Uniforms& uniforms) const {
  return gaussians_ ? meanfield::sample((*gaussians_)[side], n, uniforms)
                    : meanfield::sample((*laws_)[side], n, uniforms);
}

}  // namespace saddlefield::meanfield
