#include "engine/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "engine/ensemble.hpp"
#include "engine/step_size.hpp"

namespace saddlefield::engine {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string basis_of(const plan::Plan& plan, const plan::Expansion& expansion, int side) {
  std::vector<int> sizes;
  for (const kernels::BasisAxis& axis : expansion.axes[side]) sizes.push_back(axis.size);
  return fmt::format(
      "{} {}", fmt::join(sizes, " x "),
      plan.setting.domains[side].kind == Domain::Kind::kTorus ? "Fourier" : "Chebyshev");
}

std::string describe_sweep(const Experiment& experiment, const plan::Plan& plan) {
  std::string text = fmt::format(
      "Pairwise: {} swept over all {:.3g} pairs, in {}, from {} of x and {} of y computed once a "
      "particle.",
      counted(plan.separation.rest_terms, "coupled term"),
      static_cast<double>(experiment.x.n) * static_cast<double>(experiment.y.n),
      plan.pair_bytes() == 4 ? "float" : "double", counted(plan.player[0].pair_features, "feature"),
      plan.player[1].pair_features);
  if (!plan.forms.empty()) {
    text += fmt::format(" Its dot products and squared distances go as {}.",
                        plan.uses_cublas() ? "cuBLAS matrix products" : "tiled matrix products");
  }
  return text;
}

std::vector<std::string> explain(const Experiment& experiment, const plan::Ladder& ladder,
                                 const Choice& choice, const PlanSummary& summary) {
  const plan::Plan& plan = ladder.plan(choice.rung);
  const plan::Separation& separation = plan.separation;
  std::vector<std::string> lines;
  for (const int side : {0, 1}) {
    if (!plan.graph.is_uniform(separation.own[side]))
      lines.push_back(fmt::format("The terms in {} alone are computed once a particle.",
                                  side == 0 ? "x" : "y"));
  }
  if (separation.separated_terms + separation.rest_terms == 0)
    lines.emplace_back("No term couples the players.");
  if (separation.separated_terms > 0) {
    lines.push_back(fmt::format("Separable: {} of rank {}, exact, through moments in O(N + M).",
                                counted(separation.separated_terms, "coupled term"), plan.rank()));
  }
  if (choice.expansion) {
    lines.push_back(
        fmt::format("Spectral: {} expanded in {} functions of x and {} of y, with {}, in O(N + M). "
                    "Off the grid its gradient errs by {:.1e} of the largest.",
                    counted(separation.rest_terms, "coupled term"),
                    basis_of(plan, *choice.expansion, 0), basis_of(plan, *choice.expansion, 1),
                    counted(choice.expansion->size().entries, "coefficient"), summary.error));
  }
  if (plan.sweeps()) {
    lines.push_back(describe_sweep(experiment, plan));
    lines.insert(lines.end(), ladder.remarks().begin(), ladder.remarks().end());
    if (!choice.spectral_refusal.empty())
      lines.push_back(fmt::format("No spectral expansion is used: {}.", choice.spectral_refusal));
  }
  if (experiment.compute.precision == Precision::kMixed && summary.precision == "double") {
    lines.emplace_back("Float is too coarse for these clouds, so pairs are in double.");
  }
  lines.push_back(
      fmt::format("A step is modelled at {:.2g} s on one CPU core, and the particles and kernels "
                  "take {:.3g} MB.",
                  summary.seconds_per_step, static_cast<double>(summary.memory_bytes) / 1e6));
  return lines;
}

/// A sample's bounds, stretched to those that a normal cloud of the full size would have.
Boxes likely_bounds(const Experiment& experiment, const std::array<Cloud, 2>& sample) {
  Boxes bounds = bounds_of(sample);
  for (const int side : {0, 1}) {
    const Player& player = experiment.player(static_cast<Side>(side));
    const double stretch = std::sqrt(std::log(static_cast<double>(player.n) + 1) /
                                     std::log(static_cast<double>(sample[side].size()) + 1));
    for (std::size_t k = 0;
         player.init.kind != InitialLaw::Kind::kUniform && k < bounds[side].size(); k += 2) {
      const double growth = (stretch - 1) * (bounds[side][k + 1] - bounds[side][k]) / 2;
      bounds[side][k] -= growth;
      bounds[side][k + 1] += growth;
    }
  }
  return bounds;
}

}  // namespace

std::string unmet_method(const Experiment& experiment, const std::string& reason) {
  return fmt::format(
      "{} is \"{}\", but {}. Use \"auto\"{}", experiment.where("compute.method"),
      experiment.compute.method == Method::kSpectral ? "spectral" : "separable", reason,
      experiment.compute.method == Method::kSpectral ? ", or raise compute.tolerance" : "");
}

std::uint64_t bytes_per_replica(const Experiment& experiment, const plan::Plan& plan,
                                const Scheme& scheme, const plan::SpectralSize& spectral,
                                int ranks) {
  const Shapes shapes = shapes_of(experiment, plan.setting.weighted, ranks);
  return Ensemble::bytes_per_replica(plan, scheme, shapes, spectral) +
         scheme.banks() * (shapes[0].bytes() + shapes[1].bytes());
}

PlanSummary summarise(const Experiment& experiment, const plan::Ladder& ladder,
                      const Scheme& scheme, const Choice& choice, std::size_t replicas) {
  const plan::Plan& plan = ladder.plan(choice.rung);
  const plan::SpectralSize size =
      choice.expansion ? choice.expansion->size() : plan::SpectralSize{};
  const bool is_pairwise = plan.sweeps() || experiment.compute.method == Method::kPairwise;
  const bool in_double = experiment.compute.precision == Precision::kDouble ||
                         (plan.sweeps() && plan.pair_bytes() == 8);
  PlanSummary summary{
      .method = is_pairwise      ? "pairwise"
                : plan.expands() ? "spectral"
                                 : "separable",
      .device = plan.setting.on_gpu ? "cuda" : "cpu",
      .precision = in_double ? "double" : "mixed",
      .rank = plan.rank() + std::min(size.terms[0], size.terms[1]),
      .memory_bytes = replicas * bytes_per_replica(experiment, plan, scheme, size, 1),
      .seconds_per_step = static_cast<double>(replicas) * scheme.passes() *
                          plan::Cost(plan, size).step(experiment.x.n, experiment.y.n)};
  if (choice.expansion && choice.expansion->largest_gradient > 0)
    summary.error = choice.expansion->error / choice.expansion->largest_gradient;
  summary.explanation = explain(experiment, ladder, choice, summary);
  return summary;
}

PlanSummary foresee(const Experiment& experiment, bool on_gpu,
                    const DrawEquilibrium& draw_equilibrium) {
  const formula::Game game(experiment);
  const plan::Ladder ladder(experiment, game, on_gpu);
  const std::array<Cloud, 2> sample = initial_sample(experiment, draw_equilibrium);
  const Timetable timetable = settle_timetable(experiment, game, sample);
  Choice choice;
  if (ladder.recipe(0).is_spectral()) {
    const kernels::Pace pace = timetable.pace(0);
    const Frame frame = frame_around(likely_bounds(experiment, sample), sample[0],
                                     {pace.noise[0], pace.noise[1]}, {}, 1);
    Fit fit = Expansions(ladder, experiment).fit(0, game.model().parameters, frame, kFullPatience);
    choice = {0, std::move(fit.expansion), std::move(fit.refusal)};
    while (!choice.expansion && choice.rung < ladder.size() &&
           ladder.recipe(choice.rung).is_spectral())
      ++choice.rung;
    if (choice.rung == ladder.size())
      throw InputError(unmet_method(experiment, choice.spectral_refusal) + ".");
  }
  PlanSummary summary = summarise(experiment, ladder, Scheme(experiment.dynamics, {}), choice,
                                  experiment.dynamics.replicas);
  summary.dt = timetable.dt(0);
  summary.steps = timetable.total_steps();
  return summary;
}

}  // namespace saddlefield::engine
