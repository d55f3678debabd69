#include "report/theory_pages.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/files.hpp"
#include "report/draw/markup.hpp"
#include "report/listings.hpp"

namespace saddlefield::report {
namespace {

using draw::Figure;
using draw::Panel;
using draw::Series;
using draw::Style;
using io::Value;

constexpr std::size_t kSpectraDrawn = 4;
constexpr std::size_t kEtasListed = 21;

std::vector<double> reals(const Value& list) {
  std::vector<double> values;
  for (const Value& item : list.items()) values.push_back(item.real());
  return values;
}

/// A column of a matrix, which is an array in memory and nested lists once read from a file.
std::vector<double> matrix_column(const Value& matrix, std::size_t column) {
  std::vector<double> values;
  if (matrix.kind() == Value::Kind::kArray) {
    const Array& array = matrix.array();
    for (std::size_t i = column; i < array.values.size(); i += array.shape[1]) {
      values.push_back(array.values[i]);
    }
  }
  for (const Value& row : matrix.items()) {
    values.push_back(column < row.items().size() ? row.items()[column].real() : NAN);
  }
  return values;
}

std::vector<const Value*> by_eta(const Value& results) {
  std::vector<const Value*> rows;
  for (const Value& row : results.items()) rows.push_back(&row);
  std::ranges::sort(rows, {}, [](const Value* row) { return (*row)["eta"].real(); });
  return rows;
}

/// Adds a key's curve over eta, if any row has it.
void add_curve(Panel& panel, const std::vector<const Value*>& rows, const std::string& key,
               std::string label, draw::Colour colour, Style style = Style::kLine) {
  if (std::ranges::none_of(rows, [&](const Value* row) { return (*row)[key].is_number(); })) return;
  Series curve{.label = std::move(label), .colour = colour, .style = style};
  for (const Value* row : rows) {
    curve.x.push_back((*row)["eta"].real());
    curve.y.push_back((*row)[key].real());
  }
  if (rows.size() <= 12) panel.series.push_back({"", curve.x, curve.y, colour, Style::kMarkers});
  panel.series.push_back(std::move(curve));
}

/// Logarithmic if all that it shows is positive and spans much.
void choose_scale(Panel& panel) {
  double low = INFINITY;
  double high = 0;
  for (const Series& series : panel.series) {
    for (const double value : series.y) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  panel.y.log = low > 0 && high > 30 * low;
}

Figure rates_figure(const Value& result, const std::vector<const Value*>& rows) {
  Figure figure{"rates", "Decay rate over η",
                "μ is the least real part of the spectrum. The clock s divides it by √η, so there "
                "a curve falls at large η even where μ levels off."};
  if (rows.size() < 2) return figure;
  for (const bool rescaled : {false, true}) {
    const std::string suffix = rescaled ? "_rescaled" : "";
    const Value& best = result["best_eta"][rescaled ? "rescaled" : "original"];
    Panel panel{
        rescaled ? "In the time s = √η t" : "In the original time t", {"η", true}, {"rate"}};
    add_curve(panel, rows, "mu" + suffix, "μ", draw::kBlue);
    add_curve(panel, rows, "lyapunov_rate" + suffix, "verified Lyapunov rate", draw::kRed,
              Style::kDashed);
    panel.series.push_back(
        {"best η", {best["eta"].real()}, {best["rate"].real()}, draw::kInk, Style::kMarkers});
    choose_scale(panel);
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

Figure spectrum_figure(const std::vector<const Value*>& rows) {
  Panel panel{"Eigenvalues", {"real part"}, {"imaginary part"}};
  const std::size_t count = std::min(rows.size(), kSpectraDrawn);
  bool damped = true;
  for (std::size_t k = 0; k < count; ++k) {
    const double share = count > 1 ? static_cast<double>(k) / static_cast<double>(count - 1) : 0;
    const double eta = std::pow((*rows.front())["eta"].real(), 1 - share) *
                       std::pow((*rows.back())["eta"].real(), share);
    const auto miss = [&](const Value* row) {
      return std::abs(std::log((*row)["eta"].real() / eta));
    };
    const Value& row = count == rows.size() ? *rows[k] : *std::ranges::min(rows, {}, miss);
    Series dots{"η = " + draw::number_text(row["eta"].real(), 3),
                matrix_column(row["eigenvalues"], 0), matrix_column(row["eigenvalues"], 1),
                draw::ramp(share)};
    dots.style = dots.x.size() > 100 ? Style::kDots : Style::kMarkers;
    damped = damped && row["mu"].real() > 0;
    panel.series.push_back(std::move(dots));
  }
  panel.x.log = damped && count > 1;
  if (count < 2) return {"spectrum", "Spectrum", "The means decay as their slowest mode.", {panel}};
  Panel steps{"Largest stable step", {"η", true}, {"dt"}};
  add_curve(steps, rows, "max_step", "", draw::kInk);
  choose_scale(steps);
  return {"spectrum",
          "Spectrum and step",
          "Simultaneous Euler-Maruyama keeps the particles stable below this step.",
          {panel, steps}};
}

Figure trajectory_figure(const Value& trajectory) {
  Figure figure{"trajectory", "A trajectory of the means",
                "At η = " + cell_text(trajectory["eta"]) +
                    ", with φ = (√η x, y). The bound is for "
                    "the exact solution."};
  if (trajectory.is_null()) return figure;
  const std::vector<double> time = reals(trajectory["time"]);
  Panel norms{"Distance to the saddle", {"time"}, {"|φ|", true}};
  Panel portrait{"First coordinates", {"x[0]"}, {"y[0]"}};
  for (const bool exact : {true, false}) {
    const Value& path = trajectory[exact ? "exact" : "discrete"];
    const std::string label = exact ? "exact" : "Euler, dt = " + cell_text(trajectory["dt"]);
    const draw::Colour colour = exact ? draw::kBlue : draw::kRed;
    norms.series.push_back({label, time, reals(path["norm"]), colour});
    portrait.series.push_back(
        {label, matrix_column(path["x"], 0), matrix_column(path["y"], 0), colour, Style::kPath});
  }
  if (!trajectory["bound"].is_null()) {
    norms.series.push_back(
        {"verified bound", time, reals(trajectory["bound"]), draw::kGreen, Style::kDashed});
  }
  figure.panels = {norms, portrait};
  return figure;
}

Figure contraction_figure(const std::string& kind, const std::vector<const Value*>& rows) {
  Figure figure{"contraction", kind + " contraction over η", "At the γ that maximises the rate."};
  if (rows.size() < 2) return figure;
  Panel rate{kind + " rate", {"η", true}, {"rate"}};
  add_curve(rate, rows, "rate", "the better construction", draw::kBlue);
  add_curve(rate, rows, "eberle_rate", "Eberle's metric", draw::kRed, Style::kDashed);
  add_curve(rate, rows, "w2_rate", "in W2, by strong convexity", draw::kGreen, Style::kDotted);
  Panel prefactor{kind + " prefactor", {"η", true}, {"prefactor"}};
  add_curve(prefactor, rows, "prefactor", "the better construction", draw::kBlue);
  for (Panel* panel : {&rate, &prefactor}) {
    choose_scale(*panel);
    if (!panel->series.empty()) figure.panels.push_back(std::move(*panel));
  }
  return figure;
}

/// Each construction's bound, until the better has fallen to a thousandth.
Figure factor_figure(const std::string& kind, const Value& found) {
  Figure figure{"bound", kind + " bound over time", "At η = " + cell_text(found["eta"]) + "."};
  if (!found["admissible"].flag()) return figure;
  const double end = std::log(1000 * found["prefactor"].real()) / found["rate"].real();
  Panel panel{"", {"time"}, {"W1 over its first value", true}};
  for (const auto& [name, colour] : {std::pair{"sharp", draw::kBlue}, {"eberle", draw::kRed}}) {
    if (!found[name]["admissible"].flag()) continue;
    const double first = found[name]["prefactor"].real();
    panel.series.push_back(
        {name, {0, end}, {first, first * std::exp(-found[name]["rate"].real() * end)}, colour});
  }
  figure.panels.push_back(std::move(panel));
  return figure;
}

}  // namespace

Value stored_result(const std::filesystem::path& folder, const std::string& command) {
  const std::filesystem::path path = folder / (command + ".json");
  if (!std::filesystem::is_regular_file(path)) return {};
  return io::parse_json(read_file(path), {path.string(), folder});
}

draw::Page quadratic_page(const Value& result) {
  draw::Page page{"Quadratic game",
                  "x'Qx/2 + x'Py - y'Ry/2, with P of size " + cell_text(result["n"]) + " by " +
                      cell_text(result["m"]),
                  result["summary"].text(), draw::kBlue};
  add_remarks(page, result["notes"]);
  const std::vector<const Value*> rows = by_eta(result["results"]);
  page.figures = {rates_figure(result, rows), spectrum_figure(rows),
                  trajectory_figure(result["trajectory"])};
  page.listings = {
      row_listing("Rates", {"eta", "mu", "lyapunov_rate", "prefactor", "lyapunov", "max_step"},
                  result["results"].items(), kEtasListed),
      key_listing("An & Lu's assumptions", result["assumptions"])};
  return page;
}

draw::Page certify_page(const Value& result) {
  const bool estimated = !result["estimate"].is_null();
  const Value& found = estimated ? result["estimate"] : result;
  draw::Page page{estimated ? "Estimated contraction" : "Contraction certificate",
                  "D(t) ≤ prefactor exp(−rate t) D(0), where D = W1(p, p*) + W1(q, q*)",
                  result["summary"].text(),
                  result["admissible"].flag() ? draw::kGreen : draw::kGrey};
  add_remarks(page, result["notes"]);
  const std::string kind = estimated ? "Estimated" : "Certified";
  page.figures = {contraction_figure(kind, by_eta(found["results"])), factor_figure(kind, found)};
  std::vector<Value> constructions;
  for (const char* name : {"sharp", "eberle"}) {
    if (found[name].is_null()) continue;
    constructions.emplace_back(found[name]).add("metric", name);
  }
  page.listings = {
      key_listing(estimated ? "Sampled constants" : "Given constants", found["constants"]),
      row_listing("Each construction, at η = " + cell_text(found["eta"]),
                  {"metric", "c_x", "l_x", "c_y", "l_y", "load", "rate", "prefactor"},
                  constructions),
      row_listing("Over η", {"eta", "admissible", "rate", "gamma", "prefactor", "w2_rate"},
                  found["results"].items(), kEtasListed)};
  return page;
}

}  // namespace saddlefield::report
