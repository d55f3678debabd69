#include "report/listings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/draw/markup.hpp"

namespace saddlefield::report {
namespace {

using Kind = io::Value::Kind;

constexpr std::size_t kMostTerminalRows = 13;
constexpr std::size_t kMostListedKeys = 200;
constexpr std::size_t kMostListedItems = 12;

void list_leaves(const io::Value& table, const std::string& prefix, draw::Listing& listing) {
  for (const auto& [name, value] : table.members()) {
    if (listing.rows.size() >= kMostListedKeys) return;
    if (value.kind() == Kind::kTable) {
      list_leaves(value, prefix + name + ".", listing);
    } else if (!value.is_null()) {
      listing.rows.push_back({prefix + name, cell_text(value)});
    }
  }
}

}  // namespace

std::string cell_text(const io::Value& value) {
  if (value.is_null()) return "";
  if (value.kind() == Kind::kText) return value.text();
  if (value.kind() == Kind::kReal) return draw::number_text(value.real(), 6);
  if (value.kind() != Kind::kList) return draw::shorten(io::to_json(value, -1), 200);
  std::vector<std::string> items;
  for (const io::Value& item : value.items()) {
    items.push_back(items.size() < kMostListedItems ? cell_text(item) : "…");
    if (items.size() > kMostListedItems) break;
  }
  return draw::shorten(fmt::format("[{}]", fmt::join(items, ", ")), 400);
}

draw::Listing key_listing(std::string title, const io::Value& table) {
  draw::Listing listing{std::move(title)};
  list_leaves(table, "", listing);
  return listing;
}

draw::Listing row_listing(std::string title, std::vector<std::string> columns,
                          const std::vector<io::Value>& rows, std::size_t most) {
  std::erase_if(columns, [&](const std::string& column) {
    return std::ranges::all_of(rows, [&](const io::Value& row) { return row[column].is_null(); });
  });
  const std::size_t count = std::min(rows.size(), most);
  if (count < rows.size()) title += fmt::format(" ({} of {})", count, rows.size());
  draw::Listing listing{std::move(title), std::move(columns)};
  for (std::size_t k = 0; k < count; ++k) {
    const io::Value& row = rows[count > 1 ? k * (rows.size() - 1) / (count - 1) : 0];
    auto& cells = listing.rows.emplace_back();
    for (const std::string& column : listing.header) cells.push_back(cell_text(row[column]));
  }
  return listing;
}

std::string rows_text(std::vector<std::string> columns, const std::vector<io::Value>& rows) {
  const draw::Listing listing = row_listing("", std::move(columns), rows, kMostTerminalRows);
  std::string text = fmt::format("{:>14}\n", fmt::join(listing.header, ""));
  for (const auto& row : listing.rows) text += fmt::format("{:>14}\n", fmt::join(row, ""));
  if (listing.rows.size() == rows.size()) return text;
  return text +
         fmt::format("({} of {} rows; --json gives all.)\n", listing.rows.size(), rows.size());
}

std::string finding_text(const io::Value& result) {
  std::string text = result["summary"].text() + "\n";
  for (const io::Value& note : result["notes"].items()) text += note.text() + "\n";
  return text;
}

io::Table numeric_columns(const std::vector<io::Value>& rows) {
  io::Table table;
  if (rows.empty()) return table;
  for (const auto& [name, value] : rows.front().members()) {
    if (value.is_number()) table.names.push_back(name);
  }
  for (const io::Value& row : rows) {
    for (const std::string& name : table.names) table.cells.push_back(row[name].real());
  }
  return table;
}

std::string csv_of(const io::Table& table) {
  std::string text = io::csv_header(table.names);
  for (std::size_t first = 0; first < table.cells.size(); first += table.names.size()) {
    text += io::csv_row(std::span(table.cells).subspan(first, table.names.size()));
  }
  return text;
}

void add_remarks(draw::Page& page, const io::Value& texts) {
  if (!texts.text().empty()) page.remarks.push_back(texts.text());
  for (const io::Value& text : texts.items()) page.remarks.push_back(cell_text(text));
}

draw::Colour verdict_colour(const std::string& kind) {
  if (kind == "converged") return draw::kGreen;
  if (kind == "cycling") return draw::kRed;
  if (kind == "metastable") return 0x56b4e9;
  if (kind == "undecided") return 0xc8c8c8;
  return draw::kInk;
}

}  // namespace saddlefield::report
