#include "report/run_view.hpp"

#include <algorithm>
#include <cmath>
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
  const std::vector<double> values = rows.column(column);
  const std::vector<double> errors = rows.column(column + "_se");
  draw::Series series{.label = std::move(label), .colour = colour, .style = style};
  for (std::size_t i = 0; i < std::min(values.size(), time.size()); ++i) {
    if (std::isnan(values[i])) continue;
    series.x.push_back(time[i]);
    series.y.push_back(values[i]);
    if (!errors.empty()) series.error.push_back(errors[i]);
  }
  return series;
}

}  // namespace saddlefield::report
