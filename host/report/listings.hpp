#pragma once

#include <string>
#include <vector>

#include "io/csv.hpp"
#include "io/value.hpp"
#include "report/draw/page.hpp"

/// Recorded values as text for a page, a terminal or a CSV file.
namespace saddlefield::report {

/// A number to six digits, a text as it is, and anything else as short JSON.
std::string cell_text(const io::Value& value);

/// A row for each leaf of a table, under its dotted key.
draw::Listing key_listing(std::string title, const io::Value& table);

/// A row for each of `rows`, or for an even choice of them if they are many. Columns that no row
/// has are left out.
draw::Listing row_listing(std::string title, std::vector<std::string> columns,
                          const std::vector<io::Value>& rows, std::size_t most = 60);
/// The same in aligned columns, and fewer rows.
std::string rows_text(std::vector<std::string> columns, const std::vector<io::Value>& rows);
/// A result's `summary` and `notes`, a line each.
std::string finding_text(const io::Value& result);

/// The members that are numbers in the first row.
io::Table numeric_columns(const std::vector<io::Value>& rows);
std::string csv_of(const io::Table& table);

/// Adds each text of a list, or the one text, to the page's remarks.
void add_remarks(draw::Page& page, const io::Value& texts);

draw::Colour verdict_colour(const std::string& kind);

}  // namespace saddlefield::report
