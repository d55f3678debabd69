#include "report/bound.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/theory/constants.hpp"
#include "report/draw/markup.hpp"
#include "report/theory_pages.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::report {
namespace {

/// The sum of both players' columns, or nothing if either is absent.
std::vector<double> both_players(const RunView& run, const std::string& suffix) {
  std::vector<double> sum = run.rows.column("w1_x" + suffix);
  const std::vector<double> other = run.rows.column("w1_y" + suffix);
  sum.resize(std::min(sum.size(), other.size()));
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += other[i];
  return sum;
}

/// Throws InputError with the reason where there is no bound.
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
  const io::Value named = io::Value::table({{"certificate", constants}});
  io::Params params;
  for (const auto& [name, value] : run.experiment()["params"].members()) {
    if (value.is_number()) params[name] = {{}, {value.real()}};
  }
  const Certificate certificate =
      certify(theory::read_constants(io::Field(named, &params)["certificate"],
                                     run.players[0].domain, run.players[1].domain),
              beta, eta);
  if (certificate.best().bound) return *certificate.best().bound;
  throw InputError(
      fmt::format("the interaction's load is {}, and must be below 1. That does not "
                  "mean that the game diverges.",
                  draw::number_text(certificate.best().load)));
}

draw::Figure bound_figure(const RunView& run, const ContractionBound& bound) {
  const std::vector<double> measured = both_players(run, "");
  if (measured.empty() || !std::isfinite(measured.front())) {
    throw InputError("the run has no W1 to draw it over.");
  }
  // Scaled from a lower bound of the first distance, the curve is no longer a bound itself.
  const bool rough = run.is_lower_bound("w1_x") || run.is_lower_bound("w1_y");
  draw::Series curve{rough ? "certified rate, from the first value" : "certified bound",
                     run.time,
                     {},
                     draw::kGreen};
  for (const double t : run.time) {
    curve.y.push_back(bound.prefactor * std::exp(-bound.rate * (t - run.time[0])) * measured[0]);
  }
  draw::Panel panel{.x = {"time"}, .y = {"W1 of x plus W1 of y", true}};
  panel.series = {
      curve, {rough ? "measured (a lower bound)" : "measured", run.time, measured, draw::kInk}};
  if (auto floor = both_players(run, "_floor"); !floor.empty()) {
    panel.series.push_back({"floor", run.time, floor, draw::kGrey, draw::Style::kDashed});
  }
  return {
      "certificate",
      "The certified bound",
      fmt::format("The bound is {} exp(−{} t) times the first distance, if the given constants "
                  "are true. It is for infinitely many particles in continuous time, so a cloud "
                  "leaves it on reaching its floor.",
                  draw::number_text(bound.prefactor), draw::number_text(bound.rate)),
      {panel}};
}

}  // namespace

void add_certified_bound(const RunView& run, draw::Page& page) {
  io::Value constants = stored_result(run.stored.folder(), "certify")["constants"];
  if (constants.is_null()) constants = run.experiment()["certificate"];
  if (constants.is_null()) return;
  try {
    page.figures.push_back(bound_figure(run, bound_of(run, constants)));
  } catch (const InputError& reason) {
    page.remarks.push_back(fmt::format("No certified bound is drawn: {}", reason.what()));
  }
}

}  // namespace saddlefield::report
