#include "report/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "report/draw/markup.hpp"
#include "report/listings.hpp"

namespace saddlefield::report {
namespace {

using draw::Panel;
using draw::Style;
using io::Value;

constexpr std::size_t kMostPanels = 12;
constexpr std::size_t kMostCurves = 8;
constexpr std::size_t kMostTicks = 7;
constexpr std::size_t kMostMarkers = 40;

std::string key_label(const std::string& key) {
  if (key == "dynamics.eta") return "η";
  if (key == "dynamics.beta") return "β";
  return key.starts_with("dynamics.") || key.starts_with("params.") ? key.substr(key.find('.') + 1)
                                                                    : key;
}

/// A swept key with its distinct values: ascending if all are finite numbers, else as they came.
class SweptKey {
 public:
  SweptKey(std::string name, const std::vector<Value>& rows) : name_(std::move(name)) {
    numeric_ = std::ranges::all_of(rows, [&](const Value& row) { return row[name_].is_number(); });
    std::map<std::string, std::size_t> places;
    std::vector<std::string> texts;
    for (const Value& row : rows) {
      texts.push_back(io::to_json(row[name_], -1));
      if (places.try_emplace(texts.back()).second) values_.push_back(&row[name_]);
    }
    if (numeric_) std::ranges::sort(values_, {}, &Value::real);
    for (std::size_t k = 0; k < values_.size(); ++k) places[io::to_json(*values_[k], -1)] = k;
    for (const std::string& text : texts) row_places_.push_back(places[text]);
  }

  [[nodiscard]] std::string label() const { return key_label(name_); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  /// Which of the values a row has.
  [[nodiscard]] std::size_t place(std::size_t row) const { return row_places_[row]; }
  [[nodiscard]] std::string text(std::size_t place) const {
    return numeric_ ? draw::number_text(values_[place]->real(), 3) : cell_text(*values_[place]);
  }
  /// Where a row lies on `curve_axis`.
  [[nodiscard]] double position(std::size_t row) const {
    return numeric_ ? values_[place(row)]->real() : static_cast<double>(place(row));
  }

  /// One unit for each value.
  [[nodiscard]] draw::Axis cell_axis() const {
    draw::Axis axis{.label = label(), .range = {{-0.5, static_cast<double>(size()) - 0.5}}};
    for (std::size_t k = 0; k < size(); k += (size() + kMostTicks - 1) / kMostTicks) {
      axis.ticks.push_back({static_cast<double>(k), text(k)});
    }
    return axis;
  }

  [[nodiscard]] draw::Axis curve_axis() const {
    if (!numeric_) return cell_axis();
    const double low = values_.front()->real();
    const double high = values_.back()->real();
    const double middle = values_[(size() - 1) / 2]->real();
    return {label(), low > 0 && high > 8 * low && middle - low < 0.3 * (high - low)};
  }

 private:
  std::string name_;
  bool numeric_ = false;
  std::vector<const Value*> values_;
  std::vector<std::size_t> row_places_;
};

struct Slice {
  std::string label;
  std::vector<std::size_t> rows;
};

/// The rows grouped by all keys from `first` on, thinned evenly to `most` groups.
std::vector<Slice> slices(const std::vector<SweptKey>& keys, std::size_t first, std::size_t rows,
                          std::size_t most, std::string& caption) {
  std::map<std::vector<std::size_t>, Slice> groups;
  for (std::size_t row = 0; row < rows; ++row) {
    std::vector<std::size_t> places;
    for (std::size_t k = first; k < keys.size(); ++k) places.push_back(keys[k].place(row));
    Slice& slice = groups[places];
    for (std::size_t k = first; k < keys.size() && slice.rows.empty(); ++k) {
      slice.label += fmt::format("{}{} = {}", k > first ? ", " : "", keys[k].label(),
                                 keys[k].text(places[k - first]));
    }
    slice.rows.push_back(row);
  }
  std::vector<Slice> all;
  for (auto& group : groups) all.push_back(std::move(group.second));
  if (all.size() <= most) return all;
  caption += fmt::format(" {} of the {} slices are shown; summary.csv has all.", most, all.size());
  std::vector<Slice> some;
  for (std::size_t k = 0; k < most; ++k) some.push_back(all[k * (all.size() - 1) / (most - 1)]);
  return some;
}

std::string outcome(const Value& row) {
  return row["verdict"].text().empty() ? row["status"].text() : row["verdict"].text();
}

draw::Figure verdicts_figure(const std::vector<SweptKey>& keys, const std::vector<Value>& rows) {
  draw::Figure figure{"verdicts", "Phase diagram", "The verdict at each point of the sweep."};
  const bool strip = keys.size() == 1;
  for (const Slice& slice : slices(keys, 2, rows.size(), kMostPanels, figure.caption)) {
    Panel panel{slice.label, keys[0].cell_axis(),
                strip ? draw::Axis{.range = {{-0.5, 0.5}}, .ticks = {{0}}} : keys[1].cell_axis()};
    std::set<std::string> seen;
    for (const std::size_t row : slice.rows) {
      const std::string kind = outcome(rows[row]);
      const auto x = static_cast<double>(keys[0].place(row));
      const auto y = static_cast<double>(strip ? 0 : keys[1].place(row));
      panel.tiles.push_back({{x - 0.48, x + 0.48}, {y - 0.48, y + 0.48}, verdict_colour(kind)});
      seen.insert(kind);
    }
    for (const std::string& kind : seen) {
      panel.series.push_back({kind, {}, {}, verdict_colour(kind), Style::kMarkers});
    }
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

Panel curve_panel(const std::string& column, bool log, const SweptKey& key,
                  const std::vector<Slice>& curves, const std::vector<Value>& rows) {
  Panel panel{"", key.curve_axis(), {column, log}};
  for (std::size_t k = 0; k < curves.size(); ++k) {
    std::vector<std::size_t> order = curves[k].rows;
    std::ranges::sort(order, {}, [&](std::size_t row) { return key.place(row); });
    const double share = static_cast<double>(k) / static_cast<double>(curves.size() - 1);
    draw::Series line{.label = curves[k].label,
                      .colour = curves.size() > 1 ? draw::ramp(share) : draw::kBlue};
    draw::Series floor{.colour = line.colour, .style = Style::kDashed};
    for (const std::size_t row : order) {
      line.x.push_back(key.position(row));
      line.y.push_back(rows[row][column].real());
      line.error.push_back(rows[row][column + "_se"].real());
      floor.y.push_back(rows[row][column + "_floor"].real());
    }
    floor.x = line.x;
    panel.series.push_back(std::move(floor));
    panel.series.push_back(line);
    if (order.size() <= kMostMarkers) {
      panel.series.push_back({"", line.x, line.y, line.colour, Style::kMarkers});
    }
  }
  return panel;
}

draw::Figure curves_figure(const std::vector<SweptKey>& keys, const std::vector<Value>& rows,
                           const Value& observe) {
  draw::Figure figure{"curves", "Final diagnostics",
                      "Dashed lines are sampling floors, and bands one standard error."};
  const std::vector<Slice> curves = slices(keys, 1, rows.size(), kMostCurves, figure.caption);
  const auto add = [&](const std::string& column, bool log) {
    const auto shows = [&](const Value& row) {
      return log ? row[column].real() > 0 : std::isfinite(row[column].real());
    };
    if (figure.panels.size() < kMostPanels && std::ranges::any_of(rows, shows)) {
      figure.panels.push_back(curve_panel(column, log, keys[0], curves, rows));
    }
  };
  for (const char* column : {"amplitude", "period"}) add(column, false);
  for (const char* column : {"w1_x", "w1_y", "kl_x", "kl_y", "ni", "gap", "rate"})
    add(column, true);
  for (const io::Member& observable : observe.members()) add(observable.name, false);
  if (figure.panels.empty()) {
    for (const char* column : {"var_x", "var_y", "var_x_0", "var_y_0"}) add(column, false);
  }
  return figure;
}

}  // namespace

void add_sweep(const Value& record, draw::Page& page) {
  const std::vector<Value>& rows = record["rows"].items();
  std::map<std::string, std::size_t> counts;
  for (const Value& row : rows) ++counts[outcome(row)];
  page.headline = fmt::format("{} point{}", rows.size(), rows.size() == 1 ? "" : "s");
  const char* separator = ":";
  for (const auto& [kind, count] : counts) {
    page.headline += fmt::format("{} {} {}", std::exchange(separator, ","), count, kind);
  }
  for (const Value& found : record["bisection"].items()) {
    if (page.remarks.size() >= kMostPanels) break;
    page.remarks.push_back(
        fmt::format("The verdict changes from {} to {} between {} = {} and {}{}.",
                    cell_text(found["below"]), cell_text(found["above"]), cell_text(found["key"]),
                    cell_text(found["low"]), cell_text(found["high"]),
                    found["at"].members().empty() ? "" : ", at " + cell_text(found["at"])));
  }

  std::vector<std::string> columns;
  std::vector<SweptKey> keys;
  for (const Value& name : record["keys"].items()) {
    columns.push_back(name.text());
    keys.emplace_back(name.text(), rows);
  }
  if (rows.empty() || keys.empty()) return;
  // A key with one value spans no axis.
  std::erase_if(keys, [](const SweptKey& key) { return key.size() == 1; });
  if (keys.empty()) keys.emplace_back(columns.front(), rows);
  page.figures.push_back(verdicts_figure(keys, rows));
  page.figures.push_back(curves_figure(keys, rows, record["experiment"]["observe"]));
  columns.insert(columns.end(),
                 {"status", "verdict", "period", "amplitude", "rate", "w1_x", "w1_y", "error"});
  page.listings.push_back(row_listing("Points", std::move(columns), rows));
}

}  // namespace saddlefield::report
