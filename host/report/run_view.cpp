#include "report/run_view.hpp"

#include <numbers>
#include <utility>

#include "io/field.hpp"

namespace saddlefield::report {
namespace {

/// Reads the recorded domain alone; the whole experiment would load its initial clouds too.
Domain recorded_domain(const io::Field& player) {
  Domain domain;
  domain.kind =
      static_cast<Domain::Kind>(player["domain"].choice({"euclidean", "torus", "sphere", "box"}));
  domain.dim = player["dim"].present() ? player["dim"].count(1, 1 << 24) : 1;
  const auto per_coordinate = [&](const char* key, double fallback) {
    std::vector<double> values =
        player[key].present() ? player[key].numbers() : std::vector{fallback};
    values.resize(domain.dim, values.empty() ? fallback : values.back());
    return values;
  };
  if (domain.kind == Domain::Kind::kTorus) {
    domain.low.assign(domain.dim, 0);
    domain.high = per_coordinate("period", 2 * std::numbers::pi);
  } else if (domain.kind == Domain::Kind::kBox) {
    domain.low = per_coordinate("low", 0);
    domain.high = per_coordinate("high", 1);
  }
  return domain;
}

}  // namespace

RunView::RunView(const io::StoredRun& run)
    : stored(run), rows(run.diagnostics()), time(rows.column("time")) {
  const io::Field top(experiment());
  players = {{Side::kX, "x", draw::kBlue, recorded_domain(top["x"])},
             {Side::kY, "y", draw::kRed, recorded_domain(top["y"])}};
}

bool RunView::is_lower_bound(const std::string& column) const {
  return stored.record()["columns"][column].text().find("lower bound") != std::string::npos;
}

draw::Series RunView::series(const std::string& column, std::string label, draw::Colour colour,
                             draw::Style style) const {
  return {std::move(label), time, rows.column(column), colour, style, rows.column(column + "_se")};
}

}  // namespace saddlefield::report
