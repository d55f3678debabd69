#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

/// Named columns of numbers, stored by row. NaN stands for an empty cell.
struct Table {
  std::vector<std::string> names;
  std::vector<double> cells;

  [[nodiscard]] std::size_t rows() const { return names.empty() ? 0 : cells.size() / names.size(); }
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Empty if there is no such column.
  [[nodiscard]] std::vector<double> column(std::string_view name) const;
};

/// Reads a table of numbers as spreadsheets, NumPy, Julia and MATLAB save it, to shape
/// (rows, columns). Throws InputError, starting with `name` and the line, where it is ambiguous.
Array parse_csv(std::string_view bytes, const std::string& name);

/// Reads back what `csv_header` and `csv_row` wrote, less a last line that was cut short.
/// A longer file than `most_rows` is thinned evenly, keeping its last row; a missing one is empty.
Table read_table(const std::filesystem::path& path, std::size_t most_rows = SIZE_MAX);

/// A cell that stays text, in a spreadsheet too.
std::string csv_text(std::string_view text);
/// The shortest digits that read back to the same double; nothing for NaN.
std::string csv_number(double value);
/// Whole lines, with their ends.
std::string csv_header(std::span<const std::string> names);
std::string csv_row(std::span<const double> values);

}  // namespace saddlefield::io
