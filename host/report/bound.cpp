#include "report/bound.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "analysis/theory/constants.hpp"
#include "report/draw/markup.hpp"
#include "report/theory_pages.hpp"
#include "report/traces.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::report {
namespace {

/// The sum of both players' columns, which is empty unless both are there.
draw::Series both_players(const RunView& run, const std::string& suffix, std::string label,
                          draw::Style style) {
  draw::Series sum = run.series("w1_x" + suffix, std::move(label), draw::kInk, style);
  const draw::Series other = run.series("w1_y" + suffix, "", draw::kInk);
  if (other.x != sum.x) return {};
  for (std::size_t i = 0; i < sum.y.size(); ++i) sum.y[i] += other.y[i];
  sum.error.clear();
  return sum;
}

/// Throws with the reason where there is no bound.
ContractionBound bound_of(const RunView& run, const io::Value& constants) {
  const io::Value& dynamics = run.experiment()["dynamics"];
  const std::string& algorithm = dynamics["algorithm"].text();
  if (!algorithm.empty() && algorithm != "langevin") {
    throw InputError("certificates hold for the langevin algorithm alone.");
  }
  const double beta = dynamics["beta"].real();
  const double eta = dynamics["eta"].real();
  if (!std::isfinite(beta) || !std::isfinite(eta)) {
    throw InputError("certificates need a finite, constant beta and eta.");
  }
  const Experiment experiment = run.stored.document().experiment();
  const io::Value named = io::Value::table({{"certificate", constants}});
  const io::Field table = io::Field(named, &experiment.params)["certificate"];
  const ContractionConstants given =
      theory::read_constants(table, experiment.x.domain, experiment.y.domain);
  theory::refute_constants(experiment, given, table);
  const Certificate certificate = certify(given, beta, eta);
  if (certificate.best().bound) return *certificate.best().bound;
  throw InputError(
      fmt::format("the interaction's load is {}, and must be below 1. That does not "
                  "mean that the game diverges.",
                  draw::number_text(certificate.best().load)));
}

draw::Figure bound_figure(const RunView& run, const ContractionBound& bound) {
  // Scaled from a lower bound of the first distance, the curve is no longer a bound itself.
  const bool rough = run.is_lower_bound("w1_x") || run.is_lower_bound("w1_y");
  const draw::Series measured =
      both_players(run, "", rough ? "measured (a lower bound)" : "measured", draw::Style::kLine);
  if (measured.y.empty()) throw InputError("the run has no W1 to draw it over.");
  draw::Panel panel{.x = {"time"}, .y = {"W1 of x plus W1 of y", true}};
  panel.series = {decay_over(measured, rough ? "certified rate" : "certified bound",
                             bound.prefactor, bound.rate),
                  measured};
  if (auto floor = both_players(run, "_floor", "floor", draw::Style::kDashed); !floor.y.empty()) {
    panel.series.push_back(std::move(floor));
  }
  return {
      "certificate",
      "The certified bound",
      fmt::format("The bound is {} exp(−{} t) times the first distance, if the given constants "
                  "are true.{}",
                  draw::number_text(bound.prefactor), draw::number_text(bound.rate),
                  run.stored.command() == "flow"
                      ? ""
                      : " It is for infinitely many particles in continuous time, so it goes on "
                        "falling where a cloud stops at its floor."),
      {panel}};
}

}  // namespace

void add_certified_bound(const RunView& run, draw::Page& page) {
  io::Value constants = stored_result(run.stored.folder(), "certify")["constants"];
  if (constants.is_null()) constants = run.experiment()["certificate"];
  if (constants.is_null()) return;
  try {
    page.figures.push_back(bound_figure(run, bound_of(run, constants)));
  } catch (const Error& reason) {
    page.remarks.push_back(fmt::format("No certified bound is drawn: {}", reason.what()));
  }
}

}  // namespace saddlefield::report
