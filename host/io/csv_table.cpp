// The tables that saddlefield writes, and reads back.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>

#include "io/csv.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

/// A spreadsheet would run a cell that starts with one of these.
bool starts_a_formula(std::string_view text) { return text.find_first_of("=+-@\t\r") == 0; }

std::vector<std::string> header_names(std::string_view line) {
  std::vector<std::string> names(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(quoted && line.substr(i + 1).starts_with('"'))) {
      quoted = !quoted;
    } else if (line[i] == ',' && !quoted) {
      names.emplace_back();
    } else {
      names.back() += line[i];
      if (line[i] == '"') ++i;
    }
  }
  for (std::string& name : names) {
    if (name.starts_with('\'') && starts_a_formula(name.substr(1))) name.erase(0, 1);
  }
  return names;
}

bool append_cells(std::string_view line, Table& table) {
  const char* at = line.begin();
  for (std::size_t k = 0; k < table.names.size(); ++k) {
    if (k > 0 && (at == line.end() || *at++ != ',')) return false;
    double value = std::numeric_limits<double>::quiet_NaN();
    at = std::from_chars(at, line.end(), value).ptr;
    table.cells.push_back(value);
  }
  return at == line.end();
}

/// Reads a whole line, less its end.
bool whole_line(std::istream& stream, std::string& line) {
  if (!std::getline(stream, line) || stream.eof()) return false;
  if (line.ends_with('\r')) line.pop_back();
  return true;
}

void append_number(std::string& text, double value) {
  if (std::isnan(value)) return;
  std::array<char, 32> digits{};
  // Steps read as integers, where the shortest form would be 1e+05.
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p53;
  char* const end =
      whole ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr
            : std::to_chars(digits.begin(), digits.end(), value).ptr;
  text.append(digits.begin(), end);
}

}  // namespace

std::optional<std::size_t> Table::find(std::string_view name) const {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<double> Table::column(std::string_view name) const {
  std::vector<double> values;
  if (const std::optional<std::size_t> k = find(name)) {
    for (std::size_t i = *k; i < cells.size(); i += names.size()) values.push_back(cells[i]);
  }
  return values;
}

Table read_table(const std::filesystem::path& path, std::size_t most_rows) {
  std::ifstream stream(path, std::ios::binary);
  std::string line;
  if (!whole_line(stream, line)) return {};
  Table table{header_names(file_text(line, path.string())), {}};
  const std::streampos start = stream.tellg();
  std::size_t rows = 0;
  while (whole_line(stream, line)) ++rows;
  const std::size_t stride = rows <= most_rows ? 1 : rows / most_rows + 1;
  stream.clear();
  stream.seekg(start);
  for (std::size_t row = 0; row < rows && whole_line(stream, line); ++row) {
    if (line.empty() || (row % stride != 0 && row + 1 != rows)) continue;
    if (!append_cells(line, table)) {
      throw InputError(
          fmt::format("{}:{}: this is not a row of {} numbers between commas. The "
                      "file was changed after it was written.",
                      path.string(), row + 2, table.names.size()));
    }
  }
  return table;
}

std::string csv_text(std::string_view text) {
  std::string cell = starts_a_formula(text) ? "'" : "";
  for (const char c : text) {
    cell += c == '\n' || c == '\r' ? ' ' : c;
    if (c == '"') cell += c;
  }
  return cell.find_first_of(",;\"\t") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_number(double value) {
  std::string text;
  append_number(text, value);
  return text;
}

std::string csv_header(std::span<const std::string> names) {
  std::string line;
  for (const std::string& name : names) line += csv_text(name) + ',';
  if (!line.empty()) line.back() = '\n';
  return line;
}

std::string csv_row(std::span<const double> values) {
  std::string line;
  for (const double value : values) {
    append_number(line, value);
    line += ',';
  }
  if (!line.empty()) line.back() = '\n';
  return line;
}

}  // namespace saddlefield::io
