#include "saddlefield/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/bound.hpp"
#include "report/clouds.hpp"
#include "report/draw/markup.hpp"
#include "report/listings.hpp"
#include "report/sweep.hpp"
#include "report/theory_pages.hpp"
#include "report/traces.hpp"

namespace saddlefield {
namespace report {
namespace {

using io::Value;

constexpr std::size_t kMostColumnsListed = 40;

std::string verdict_headline(const Value& verdict) {
  std::string headline = "Verdict: " + verdict["kind"].text();
  std::vector<std::string> figures;
  for (const char* key : {"period", "amplitude", "rate"}) {
    if (verdict[key].is_number()) {
      figures.push_back(fmt::format("{} {}", key, draw::number_text(verdict[key].real())));
    }
  }
  if (figures.empty()) return headline;
  headline += fmt::format(", with {}", fmt::join(figures, " and "));
  return verdict["signal"].text().empty() ? headline : headline + " in " + verdict["signal"].text();
}

/// The payoff, its definitions, and the dynamics in a line.
std::string game_summary(const Value& experiment, bool particles) {
  std::string text = "K = " + experiment["payoff"].text();
  for (const auto& [name, formula] : experiment["define"].members()) {
    text += fmt::format("\n{} = {}", name, cell_text(formula));
  }
  std::vector<std::string> settings;
  const auto add = [&](const std::string& name, const Value& value) {
    const bool swept = std::ranges::any_of(experiment["sweep"].members(), [&](const auto& member) {
      return member.name == name || member.name.ends_with("." + name) ||
             !member.value[name].is_null();
    });
    if (!swept && (value.is_number() || !value.text().empty())) {
      settings.push_back(name + " = " + cell_text(value));
    }
  };
  for (const auto& [name, value] : experiment["params"].members()) add(name, value);
  for (const char* key : {"beta", "eta"}) add(key, experiment["dynamics"][key]);
  if (experiment["dynamics"]["algorithm"].text() != "langevin") {
    add("algorithm", experiment["dynamics"]["algorithm"]);
  }
  if (particles) {
    add("x.n", experiment["x"]["n"]);
    add("y.n", experiment["y"]["n"]);
    if (const Value& replicas = experiment["dynamics"]["replicas"]; replicas.real() > 1) {
      add("replicas", replicas);
    }
  }
  return fmt::format("{}\n{}", text, fmt::join(settings, ", "));
}

/// A floor and a standard error stand beside their column, and a first replica is left out.
draw::Listing columns_listing(const RunView& run) {
  const Value& last = run.stored.record()["final"];
  std::vector<Value> rows;
  // The distances come last and matter most, so a long header loses its start.
  for (std::size_t k = run.rows.names.size(); k-- > 0 && rows.size() < kMostColumnsListed;) {
    const std::string& name = run.rows.names[k];
    const auto beside = [&](std::string_view suffix) {
      return name.ends_with(suffix) && run.has(name.substr(0, name.size() - suffix.size()));
    };
    if (beside("_floor") || beside("_se") || beside("_first") || beside("_second")) continue;
    rows.push_back(Value::table({{"column", name},
                                 {"last", last[name]},
                                 {"±", last[name + "_se"]},
                                 {"floor", last[name + "_floor"]},
                                 {"estimator", run.stored.record()["columns"][name]}}));
  }
  std::ranges::reverse(rows);
  return row_listing("Columns of diagnostics.csv", {"column", "last", "±", "floor", "estimator"},
                     rows);
}

void add_run(const io::StoredRun& stored, draw::Page& page) {
  const Value& record = stored.record();
  const RunView run(stored);
  if (const Value& verdict = record["verdict"]; !verdict["kind"].text().empty()) {
    page.headline = verdict_headline(verdict);
    page.accent = verdict_colour(verdict["kind"].text());
    add_remarks(page, verdict["evidence"]);
  }
  if (const Value& coupling = record["coupling"]; !coupling.is_null()) {
    page.remarks = {coupling["summary"].text(),
                    "The first copy on its own. " + page.headline + "."};
    page.headline = "Coupling: " + coupling["kind"].text();
    if (coupling["rate"].real() > 0) {
      page.headline += ", contracting at the rate " + draw::number_text(coupling["rate"].real());
    }
    page.accent = draw::kBlue;
  }
  page.figures.push_back(coupling_figure(run));
  page.figures.push_back(distances_figure(run));
  add_certified_bound(run, page);
  page.figures.push_back(clouds_figure(run));
  page.figures.push_back(phase_figure(run));
  page.figures.push_back(animation_figure(run));
  page.figures.push_back(observables_figure(run));
  page.listings.push_back(columns_listing(run));
}

draw::Page run_page(const io::StoredRun& stored) {
  const Value& record = stored.record();
  const std::string& command = stored.command();
  draw::Page page{.title = command == "flow"     ? "Mean-field flow"
                           : command == "couple" ? "Coupled copies"
                           : command == "sweep"  ? "Sweep"
                                                 : "Particle run",
                  .subject = game_summary(
                      record["experiment"],
                      command != "flow" && record["experiment"]["sweep"]["mode"].text() != "flow"),
                  .headline = "No verdict"};
  if (const std::string& status = record["status"].text(); status != "finished") {
    page.remarks.push_back(fmt::format("This is unfinished: its status is \"{}\".", status));
  }
  add_remarks(page, record["error"]);
  if (command == "sweep") {
    add_sweep(record, page);
  } else {
    add_run(stored, page);
  }
  add_remarks(page, record["notes"]);
  Value facts = Value::table();
  for (const char* key :
       {"steps", "time", "dt", "method", "rank", "drift_error", "device", "precision", "version"}) {
    facts.add(key, record[key]);
  }
  page.listings.push_back(key_listing("Computation", facts));
  page.listings.push_back(key_listing("Experiment", record["experiment"]));
  return page;
}

draw::Page folder_page(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / "run.json")) {
    if (const Value found = stored_result(folder, "quadratic"); !found.is_null()) {
      return quadratic_page(found);
    }
    if (const Value found = stored_result(folder, "certify"); !found.is_null()) {
      return certify_page(found);
    }
  }
  return run_page(io::StoredRun(folder));
}

}  // namespace
}  // namespace report

std::filesystem::path write_report(const std::filesystem::path& folder) {
  return draw::write_page(report::folder_page(folder), folder);
}

}  // namespace saddlefield
