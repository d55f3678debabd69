#pragma once

#include <string>
#include <vector>

#include "io/stored_run.hpp"
#include "report/draw/figure.hpp"

namespace saddlefield::report {

/// How a player is named and coloured, and where it lives.
struct PlayerView {
  Side side = Side::kX;
  std::string name;
  draw::Colour colour = draw::kInk;
  Domain domain;
};

/// What every figure of a run, a flow or a coupling draws on, read once.
struct RunView {
  const io::StoredRun& stored;
  io::Table rows;
  std::vector<double> time;
  std::vector<PlayerView> players;  ///< x, then y.

  explicit RunView(const io::StoredRun& run);

  [[nodiscard]] const io::Value& experiment() const { return stored.record()["experiment"]; }
  [[nodiscard]] bool has(const std::string& column) const { return rows.find(column).has_value(); }
  /// Whether the column's estimator is recorded as a lower bound.
  [[nodiscard]] bool is_lower_bound(const std::string& column) const;
  /// A column over time, less its empty cells, with its standard error where there are replicas.
  [[nodiscard]] draw::Series series(const std::string& column, std::string label,
                                    draw::Colour colour,
                                    draw::Style style = draw::Style::kLine) const;
};

}  // namespace saddlefield::report
