#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/theory/documents.hpp"
#include "analysis/theory/linear_algebra.hpp"
#include "formula/game.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

using io::Field;
using io::Value;

/// Etas times coordinates.
constexpr std::size_t kMostEigenvalues = 4'000'000;

/// An array, or { law = "wishart", shape = [n, k] }: G G' / k for a standard normal G of that
/// shape.
Array read_matrix(const Field& field) {
  if (field.value()["law"].is_null() ||
      field["law"].choice({"wishart", "normal", "uniform"}) != 0) {
    return field.array();
  }
  field.allow_only({"law", "shape", "seed"});
  Value holder = Value::table({{field.key(), field.value()}});
  holder.at(field.key()).at("law") = "normal";
  const Array factor = Field(holder)[field.key()].array();
  if (factor.shape.size() != 2 || factor.shape[0] > QuadraticGame::kMaxSize) {
    field["shape"].fail(
        fmt::format("must be [size, rank], with a size of at most {}.", QuadraticGame::kMaxSize));
  }
  const Matrix g = to_matrix(factor);
  return to_array(product(g, g.transpose()) / static_cast<double>(g.cols()));
}

QuadraticGame game_of_payoff(const Experiment& experiment) {
  const auto form = formula::Game(experiment).quadratic();
  if (!form || experiment.x.domain.kind != Domain::Kind::kEuclidean ||
      experiment.y.domain.kind != Domain::Kind::kEuclidean) {
    throw InputError(experiment.where("payoff") +
                     " is not a quadratic game on the whole space. Give the matrices Q, P and R, "
                     "or use the equilibrium command for this game's linear stability.");
  }
  const std::size_t n = experiment.x.domain.dim;
  const std::size_t m = experiment.y.domain.dim;
  return {{{n, n}, form->q}, {{n, m}, form->p}, {{m, m}, form->r}};
}

QuadraticGame game_of_matrices(const Field& top) {
  const Array q = read_matrix(top["Q"]);
  const Array p = read_matrix(top["P"]);
  const Array r = read_matrix(top["R"]);
  try {
    return {q, p, r};
  } catch (const InputError& error) {
    // Each of these messages starts with its matrix's name.
    const std::string place = top[std::string_view(error.what(), 1)].place();
    throw InputError(place.empty() ? error.what() : place + ": " + error.what());
  }
}

std::vector<double> requested_etas(const Field& top, const std::optional<Experiment>& experiment) {
  if (top["eta"].present()) return read_etas(top["eta"]);
  if (experiment) return {experiment->dynamics.eta.value};
  std::vector<double> etas;
  for (int tenths = -30; tenths <= 30; ++tenths) etas.push_back(std::pow(10, tenths / 10.0));
  return etas;
}

Value rates_value(const QuadraticRates& rates) {
  constexpr std::array kKinds{"Pi_Q", "Pi_R", "Pi_0", "norm", "equation"};
  const double root = std::sqrt(rates.eta);
  Value row =
      Value::table({{"eta", rates.eta}, {"mu", rates.mu}, {"mu_rescaled", rates.mu / root}});
  if (const auto& bound = rates.lyapunov) {
    row.add("lyapunov_rate", bound->rate);
    row.add("lyapunov_rate_rescaled", bound->rate / root);
    row.add("prefactor", bound->prefactor);
    row.add("lyapunov", kKinds[static_cast<std::size_t>(bound->kind)]);
    row.add("eps", bound->eps);
  }
  row.add("averaged_rate", rates.averaged_rate);
  row.add("averaging_ratio", rates.averaging_ratio);
  row.add("max_step", rates.max_step);
  row.add("max_step_means", rates.max_step_means);
  Array pairs{{rates.eigenvalues.size(), 2}, {}};
  for (const auto& z : rates.eigenvalues)
    pairs.values.insert(pairs.values.end(), {z.real(), z.imag()});
  row.add("eigenvalues", Value(std::move(pairs)));
  return row;
}

Value regime_value(const RegimeAssumptions& regime, const char* limit_name) {
  return Value::table({{"hold", regime.hold()},
                       {"projection", regime.projection},
                       {"microscopic", regime.microscopic},
                       {"macroscopic", regime.macroscopic},
                       {"lambda", regime.lambda},
                       {"lambda_L", regime.lambda_l},
                       {limit_name, or_null(regime.limit)}});
}

Value structure_value(const QuadraticStructure& game) {
  return Value::table(
      {{"command", "quadratic"},
       {"n", game.n},
       {"m", game.m},
       {"ranks", Value::table({{"Q", game.rank_q}, {"P", game.rank_p}, {"R", game.rank_r}})},
       {"symmetric", game.symmetric},
       {"semidefinite", game.semidefinite},
       {"undamped", game.undamped},
       {"assumptions",
        Value::table({{"small_eta", regime_value(game.small_eta, "limit_of_mu_over_eta")},
                      {"large_eta", regime_value(game.large_eta, "limit_of_mu")}})},
       {"notes", game.remarks}});
}

Value best_value(const BestEta& best) {
  return Value::table({{"eta", best.eta}, {"rate", best.rate}, {"at_edge", best.at_edge}});
}

std::string rate_summary(const BestEta& best, std::size_t etas) {
  if (etas == 1) {
    return fmt::format("At eta = {:g}, mu is {:.6g}{}.", best.eta, best.rate,
                       best.rate > 0 ? "" : ": the means do not converge");
  }
  if (!(best.rate > 0)) return "The means converge at none of these values of eta.";
  return fmt::format("The best eta is {:.6g}{}, where mu is {:.6g}.", best.eta,
                     best.at_edge ? ", at the edge of those given" : "", best.rate);
}

}  // namespace

QuadraticAnswer answer_quadratic(const Document& document,
                                 const std::function<void(std::size_t, std::size_t)>& progress) {
  if (const Field beta = Field(document.root())["beta"]; beta.present()) {
    beta.fail("does not change the rates. For the covariances, write it as trajectory.beta.");
  }
  const auto experiment =
      experiment_beside(document, {"Q", "P", "R", "eta", "lyapunov", "trajectory"});
  const Field top(document.root(), experiment ? &experiment->params : nullptr);
  const std::vector<double> etas = requested_etas(top, experiment);
  const bool with_lyapunov = !top["lyapunov"].present() || top["lyapunov"].flag();
  const bool from_payoff = experiment && !top["Q"].present() && !top["P"].present();
  const QuadraticGame game = from_payoff ? game_of_payoff(*experiment) : game_of_matrices(top);
  if (etas.size() * (game.structure().n + game.structure().m) > kMostEigenvalues) {
    top["eta"].fail(
        fmt::format("asks for more than the limit of {} eigenvalues in all. Take fewer "
                    "values.",
                    kMostEigenvalues));
  }

  const std::vector<QuadraticRates> curve =
      game.rates(etas, with_lyapunov, [&](std::size_t done) { progress(done, etas.size()); });
  const BestEta best = game.best_eta(curve, false);
  const auto listed = std::ranges::find(curve, best.eta, &QuadraticRates::eta);
  const QuadraticRates at_best =
      listed != curve.end() ? *listed : game.rates({&best.eta, 1}, with_lyapunov).front();

  Value json = structure_value(game.structure());
  json.add("summary", rate_summary(best, etas.size()));
  json.add("best_eta", Value::table({{"original", best_value(best)},
                                     {"rescaled", best_value(game.best_eta(curve, true))}}));
  Value results = Value::list();
  for (const QuadraticRates& rates : curve) results.push_back(rates_value(rates));
  json.add("results", std::move(results));
  if (top["trajectory"].present()) {
    json.add("trajectory", answer_trajectory(game, top["trajectory"], at_best));
  }
  return {std::move(json), [game, at_best]() -> std::optional<Array> {
            if (!at_best.lyapunov) return std::nullopt;
            return game.lyapunov_matrix(at_best.eta, *at_best.lyapunov);
          }};
}

}  // namespace saddlefield::theory
