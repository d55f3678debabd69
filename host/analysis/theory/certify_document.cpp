#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "analysis/theory/constants.hpp"
#include "analysis/theory/documents.hpp"
#include "io/limits.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::theory {
namespace {

using io::Field;
using io::Value;

/// What a certificate is asked for, beside its constants.
struct Question {
  Domain x, y;
  double beta = 1;
  std::vector<double> etas;
};

Domain read_domain(const Field& top, const char* dim_key) {
  Domain domain;
  if (!top["domain"].present() || top["domain"].choice({"euclidean", "torus"}) == 0) {
    if (top["period"].present()) top["period"].fail("needs domain = \"torus\".");
    return domain;
  }
  const Field dim = top[dim_key].present() ? top[dim_key] : top["dim"];
  domain.kind = Domain::Kind::kTorus;
  domain.dim = dim.present() ? dim.count(1, io::kMostDim) : 1;
  domain.low.assign(domain.dim, 0);
  domain.high.assign(domain.dim,
                     top["period"].present() ? top["period"].positive() : 2 * std::numbers::pi);
  return domain;
}

double constant_of(const Experiment& experiment, const Schedule& schedule, const std::string& key) {
  if (schedule.formula.empty() && std::isfinite(schedule.value)) return schedule.value;
  throw InputError(experiment.where(key) + " must be a finite constant for a certificate.");
}

Question read_question(const Field& top, const std::optional<Experiment>& game) {
  Question question;
  question.x = game ? game->x.domain : read_domain(top, "dim_x");
  question.y = game ? game->y.domain : read_domain(top, "dim_y");
  question.beta = game && !top["beta"].present()
                      ? constant_of(*game, game->dynamics.beta, "dynamics.beta")
                      : top["beta"].positive();
  if (top["eta"].present()) {
    question.etas = read_etas(top["eta"]);
  } else {
    question.etas = {game ? constant_of(*game, game->dynamics.eta, "dynamics.eta") : 1};
  }
  return question;
}

void add_bound(Value& table, const std::optional<ContractionBound>& bound) {
  table.add("admissible", bound.has_value());
  table.add("rate", bound ? Value(bound->rate) : Value());
  table.add("gamma", bound ? Value(bound->gamma) : Value());
  table.add("prefactor", bound ? Value(bound->prefactor) : Value());
}

Value contraction_value(const Contraction& found) {
  Value table = Value::table({{"c_x", found.x.c},
                              {"l_x", found.x.l},
                              {"c_y", found.y.c},
                              {"l_y", found.y.l},
                              {"load", found.load}});
  add_bound(table, found.bound);
  return table;
}

Value curve_row(const Certificate& certificate, double eta) {
  Value row = Value::table({{"eta", eta}});
  add_bound(row, certificate.best().bound);
  const auto& eberle = certificate.eberle;
  row.add("eberle_rate", eberle && eberle->bound ? Value(eberle->bound->rate) : Value());
  row.add("w2_rate", or_null(certificate.w2_rate));
  return row;
}

/// The curve, and in full its point of the highest rate.
Value contraction_answer(const ContractionConstants& constants, const Question& question) {
  Value results = Value::list();
  double eta = question.etas.front();
  double highest = 0;
  for (const double tried : question.etas) {
    const Certificate certificate = certify(constants, question.beta, tried);
    results.push_back(curve_row(certificate, tried));
    if (const auto& bound = certificate.best().bound; bound && bound->rate > highest) {
      highest = bound->rate;
      eta = tried;
    }
  }
  const Certificate certificate = certify(constants, question.beta, eta);
  const Contraction& best = certificate.best();
  Value answer = Value::table();
  add_bound(answer, best.bound);
  answer.add("construction", best.construction == Construction::kSharp ? "sharp" : "eberle");
  answer.add("load", best.load);
  answer.add("w2_rate", or_null(certificate.w2_rate));
  answer.add("beta", question.beta);
  answer.add("eta", eta);
  answer.add("constants", to_value(constants));
  answer.add("sharp", contraction_value(certificate.sharp));
  answer.add("eberle", certificate.eberle ? contraction_value(*certificate.eberle) : Value());
  answer.add("results", std::move(results));
  return answer;
}

std::string bound_text(const Value& answer) {
  return fmt::format("at eta = {:g}, W1 falls at the rate {:.6g} or faster, with prefactor {:.6g}.",
                     answer["eta"].real(), answer["rate"].real(), answer["prefactor"].real());
}

Value given_answer(const ContractionConstants& constants, const Question& question) {
  Value answer = contraction_answer(constants, question);
  std::vector<std::string> notes;
  const double load = answer["load"].real();
  if (answer["admissible"].flag()) {
    answer.add("summary", "Certified: " + bound_text(answer));
    notes.emplace_back(
        "This holds for the mean-field law in continuous time, if the constants are proved "
        "bounds.");
  } else {
    answer.add("summary",
               std::isfinite(load) && load >= 1
                   ? fmt::format("No W1 certificate: the interaction's load is {:.6g}, and must be "
                                 "below 1.",
                                 load)
                   : "No W1 certificate: beta m R^2 is so large that its constants overflow.");
    notes.emplace_back("That does not mean that the game diverges. No other eta changes it.");
  }
  if (answer["w2_rate"].is_number()) {
    notes.push_back(fmt::format(
        "The game is strongly convex-concave, so whatever L_X and L_Y are, sqrt(W2(p, p*)^2 + "
        "W2(q, q*)^2 / eta) falls at the rate {:.6g} or faster, with prefactor 1.",
        answer["w2_rate"].real()));
  }
  answer.add("basis", "given");
  answer.add("notes", notes);
  return answer;
}

/// The fields of a certificate stay empty, so that no program can take the estimate for one.
Value estimated_answer(const Experiment& experiment, const Question& question, const Field& table) {
  const double extent = read_extent(table);
  std::optional<double> radius;
  if (table["R"].present()) radius = table["R"].number();
  if (radius.value_or(0) < 0) table["R"].fail("must not be negative.");
  const auto constants = estimate_constants(experiment, extent, radius);
  Value estimate =
      constants ? contraction_answer(*constants, question) : Value::table({{"admissible", false}});
  Value answer = Value::table();
  add_bound(answer, std::nullopt);
  answer.add("basis", "estimate");
  answer.add("summary",
             "Estimate, not a certificate: " +
                 (!constants ? std::string("the samples are not convex-concave far away.")
                  : estimate["admissible"].flag()
                      ? bound_text(estimate)
                      : fmt::format("the interaction's load is {:.6g}, and a certificate needs it "
                                    "below 1.",
                                    estimate["load"].real())));
  std::vector<std::string> notes{
      "The constants are sampled from the payoff, and samples can miss its worst points. Prove "
      "bounds and give them in a [certificate] table to get a certificate."};
  if (question.x.kind != Domain::Kind::kTorus || question.y.kind != Domain::Kind::kTorus) {
    notes.push_back(fmt::format("No sample lies beyond {:g} in any coordinate (extent).", extent));
  }
  answer.add("notes", notes);
  answer.add("estimate", std::move(estimate));
  return answer;
}

}  // namespace

Value answer_certify(const Document& document) {
  std::vector<std::string> table_keys = constant_keys();
  table_keys.emplace_back("extent");
  std::vector<std::string> keys = table_keys;
  keys.insert(keys.end(), {"beta", "eta"});
  if (document.root()["payoff"].is_null()) {
    keys.insert(keys.end(), {"domain", "dim", "dim_x", "dim_y", "period"});
  }
  const std::optional<Experiment> experiment = experiment_beside(document, keys);
  const Field top(document.root(), experiment ? &experiment->params : nullptr);
  top["certificate"].allow_only(table_keys);
  const Field table = top["certificate"].present() ? top["certificate"] : top;
  for (const std::string& key : table_keys) {
    if (top["certificate"].present() && top[key].present() && !top["Q"].present()) {
      top[key].fail("stands beside a [certificate] table. Write it as certificate." + key + ".");
    }
  }
  const Question question = read_question(top, experiment);
  const bool any_given = std::ranges::any_of(
      constant_keys(), [&](const std::string& key) { return key != "R" && table[key].present(); });
  Value answer;
  if (experiment && !any_given) {
    answer = estimated_answer(*experiment, question, table);
  } else {
    const ContractionConstants constants = read_constants(table, question.x, question.y);
    if (experiment) refute_constants(*experiment, constants, table);
    answer = given_answer(constants, question);
  }
  answer.add("command", "certify");
  return answer;
}

}  // namespace saddlefield::theory
