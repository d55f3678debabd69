#include "plan/cost.hpp"

#include "plan/emit.hpp"

namespace saddlefield::plan {
namespace {

/// One vector instruction, for one number in float.
constexpr double kInstruction = 0.017e-9;

double whole_packs(std::size_t n) {
  const std::size_t packs = (n + kernels::kLanes - 1) / kernels::kLanes;
  return static_cast<double>(packs * kernels::kLanes);
}

}  // namespace

Cost::Cost(const Plan& plan, const SpectralSize& spectral) : particle{}, pair(0), fixed(150e-9) {
  constexpr double kNoiseAndMove = 85;
  constexpr double kConversions = 30;
  const double own_width = plan.recipe.arithmetic == Arithmetic::kFloat ? 1 : 3;
  for (const int side : {0, 1}) {
    const Plan::Player& player = plan.player[side];
    const auto axes = static_cast<double>(player.axes.size());
    const auto terms = static_cast<double>(spectral.terms[side]);
    double instructions = kNoiseAndMove * static_cast<double>(plan.setting.domains[side].dim);
    if (plan.recipe.arithmetic == Arithmetic::kFloat)
      instructions += kConversions * static_cast<double>(plan.setting.domains[side].dim);
    for (const formula::Program* program : {&player.features, &player.gradient}) {
      instructions += program->cost() * own_width * (is_interpreted(plan, *program) ? 1.5 : 1);
    }
    instructions += 4 * player.moments + 30 * player.sums + 200 * axes +
                    terms * (axes == 1 ? 13 : 4 * (axes + 1));
    particle[side] = kInstruction * instructions;
    pair += player.sums;
    fixed += 10e-9 * (player.moments + terms);
  }
  for (const kernels::Form& form : plan.forms) pair += form.width * (form.is_distance ? 1.5 : 1);
  if (plan.sweeps()) {
    pair += plan.slopes.cost() * (is_interpreted(plan, plan.slopes) ? 2 : 1) +
            2 * static_cast<double>(plan.slopes.outputs);
    fixed += 300e-9;
  }
  pair *= kInstruction * (plan.pair_bytes() == 8 ? 1.8 : 0.8);
  fixed += 2e-9 * (spectral.mixing + static_cast<double>(plan.separation.entries.size()));
}

double Cost::step(std::size_t n, std::size_t m) const {
  return fixed + particle[0] * whole_packs(n) + particle[1] * whole_packs(m) +
         pair * static_cast<double>(n) * whole_packs(m);
}

double evaluator_seconds(double program_cost) { return 0.8e-9 * (5 + program_cost); }

}  // namespace saddlefield::plan
