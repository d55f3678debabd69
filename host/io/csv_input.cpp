// Tables of numbers as people save them. A form that could mean two things is refused.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/csv.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

using Cells = std::vector<std::string_view>;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kUnicodeMinus = "\u2212";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool all_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

/// Splits at `separator` outside quotes; a space stands for any run of spaces and tabs.
/// Empty cells at the end are dropped.
void split_cells(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  const bool plain =
      line.find('"') == kNowhere && (separator != ' ' || line.find('\t') == kNowhere);
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (plain) {
      i = std::min(line.find(separator, i), line.size());
    } else if (i < line.size()) {
      if (line[i] == '"') quoted = !quoted;
      if (quoted || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    }
    std::string_view cell = trimmed(line.substr(start, i - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    if (separator != ' ' || !cell.empty()) cells.push_back(cell);
    start = i + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Also reads a plus sign, a Unicode minus, a decimal comma and Fortran's D exponent.
std::optional<double> spelled_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  std::string text;
  while (!cell.empty()) {
    const bool minus = cell.starts_with(kUnicodeMinus);
    text += minus ? '-' : cell.front();
    cell.remove_prefix(minus ? kUnicodeMinus.size() : 1);
  }
  std::replace(text.begin(), text.end(), ',', '.');
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return plain_number(text);
}

/// Whether a cell is meant as data, even if it is mistyped or stands for a missing value.
bool looks_like_data(std::string_view cell) {
  constexpr std::array kMissing{"NA", "N/A", "n/a", "#N/A", "missing", "None", "null", "NULL"};
  if (cell.starts_with(kUnicodeMinus)) cell.remove_prefix(kUnicodeMinus.size());
  const std::string_view rest =
      cell.substr(std::min(cell.find_first_not_of("+-.,'([$"), cell.size()));
  const bool full_width_digit = rest >= "\uFF10" && rest < "\uFF1A";
  return (!rest.empty() && is_digit(rest[0])) || full_width_digit || plain_number(cell) ||
         std::count(kMissing.begin(), kMissing.end(), cell) > 0 ||
         (cell.starts_with('#') && cell.ends_with('!'));
}

/// "1,234" is one and a bit in Berlin and over a thousand in London.
bool may_group_thousands(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell[0] != '0' && cell.size() == comma + 4 &&
         all_digits(cell.substr(comma + 1));
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('#')) return !looks_like_data(line.substr(0, line.find_first_of(",;\t ")));
  return line.starts_with('%');
}

/// The separator of the last line of data, which is the line least likely to be a title.
char find_separator(std::string_view text) {
  std::string_view last;
  while (last.empty() && !text.empty()) {
    const std::string_view line = text.substr(text.find_last_of("\r\n") + 1);
    text.remove_suffix(std::min(line.size() + 1, text.size()));
    if (std::any_of(line.begin(), line.end(), is_digit) && !is_comment(line)) last = line;
  }
  Cells cells;
  for (const char separator : {';', '\t', ','}) {
    // The added cell keeps a separator at the line's end from being dropped.
    const std::string line = std::string(trimmed(last)) + "0";
    split_cells(line, separator, cells);
    const bool pads_commas = separator == '\t' && last.find(",\t") != kNowhere;
    if (cells.size() > 1 && !pads_commas) return separator == '\t' ? ' ' : separator;
  }
  return ' ';
}

class CsvReader {
 public:
  CsvReader(std::string_view text, const std::string& name)
      : name_(name), separator_(find_separator(text)) {
    Cells cells;
    while (!text.empty()) {
      const std::string_view line = take_line(text);
      ++line_;
      if (is_comment(line) || line == "\x1A") continue;
      if (line == "\"\"") fail(line_, "the cell is empty. Fill it in, or remove the row.");
      split_cells(line, separator_, cells);
      if (cells.empty() || (!header_line_.empty() && line == header_line_)) continue;
      if (rows_ == 0 && take_as_header(line, cells)) continue;
      if (separator_ == ' ' && trimmed(line) == cells[0] && line.find(',') != kNowhere) {
        fail(line_,
             "this row has a comma and the last has none. Give every row the same cells, and write "
             "numbers as 1234.5.");
      }
      if (rows_ == 0) start_table(line, cells);
      read_row(cells);
    }
  }

  Array finish() {
    if (rows_ == 0) throw InputError(name_ + " holds no numbers.");
    refuse_ambiguous_commas();
    refuse_numbered_header();
    return {{rows_, columns_}, std::move(values_)};
  }

 private:
  [[noreturn]] void fail(std::size_t line, std::string_view fault) const {
    throw InputError(fmt::format("{}:{}: {}", name_, line, fault));
  }

  /// Titles and headers come before the data, and start with a word.
  bool take_as_header(std::string_view line, const Cells& cells) {
    // pandas and R leave the corner empty above their row labels; pandas numbers the columns.
    const bool corner = cells[0].empty() || (separator_ == ' ' && line.starts_with('\t'));
    const auto first = std::find_if(cells.begin(), cells.end(), [](auto c) { return !c.empty(); });
    const bool numbered = corner && counts_from_zero({first, cells.end()});
    if (looks_like_data(*first) && !numbered) return false;
    header_line_ = line;
    header_at_ = line_;
    header_ = cells;
    if (corner && !cells[0].empty()) split_cells(line, '\t', header_);
    return true;
  }

  static bool counts_from_zero(std::span<const std::string_view> cells) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (cells[k] != std::to_string(k)) return false;
    }
    return true;
  }

  /// Settles the table's layout from its first row and the header above it.
  void start_table(std::string_view line, const Cells& cells) {
    first_line_ = line_;
    while (cells[skipped_].empty()) ++skipped_;
    const bool fits = header_.size() == cells.size();
    if (fits && header_[skipped_].empty() && skipped_ + 1 < cells.size()) {
      ++skipped_;
      has_labels_ = true;
    } else if (header_.size() > cells.size() && separator_ != ' ' &&
               trimmed(line).ends_with(separator_)) {
      fail(line_,
           fmt::format("cell {} is empty. Fill it in, or remove its column.", cells.size() + 1));
    } else if ((fits && std::any_of(header_.begin(), header_.end(), plain_number)) ||
               (cells.size() == 1 && header_.size() == 2 && plain_number(header_[1]) &&
                !all_digits(header_[1]))) {
      fail(header_at_,
           "this line mixes words and numbers, so it may be a header or a row of data.\n"
           "Correct it, remove the column of labels, or name every column with a word.");
    }
    columns_ = cells.size() - skipped_;
    numbered_ = header_.empty() && counts_from_zero(cells);
  }

  void read_row(const Cells& cells) {
    if (cells.size() != skipped_ + columns_) {
      fail(line_, fmt::format("this row has {} cells, but line {} has {}. Give every row the same "
                              "cells, and write numbers as 1234.5.",
                              cells.size(), first_line_, skipped_ + columns_));
    }
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (k >= skipped_) {
        values_.push_back(read_cell(cells[k], k + 1));
      } else if (!cells[k].empty() && !(has_labels_ && k + 1 == skipped_)) {
        fail(first_line_, fmt::format("cell {} is empty. Fill it in, or remove the row.", k + 1));
      }
    }
    if (separator_ == ',' && cells.size() == 2) note_split_decimal(cells);
    ++rows_;
  }

  double read_cell(std::string_view cell, std::size_t column) {
    std::optional<double> value = plain_number(cell);
    if (!value) {
      value = spelled_number(cell);
      if (cell.find(',') != kNowhere) {
        if (comma_line_ == 0) std::tie(comma_line_, comma_cell_) = std::pair(line_, cell);
        commas_are_decimal_ |= !may_group_thousands(cell);
      }
    }
    if (!value || !std::isfinite(*value)) {
      fail(line_, cell.empty()
                      ? fmt::format("cell {} is empty. Fill it in, or remove the row.", column)
                      : fmt::format("cell {} is '{}', not a finite number. Write it as 1234.5, or "
                                    "remove the row.",
                                    column, excerpt(cell)));
    }
    has_points_ = has_points_ || cell.find('.') != kNowhere;
    if (numbered_ && rows_ > 0) {
      numbered_ = cell.find_first_of(".e") != kNowhere;
      longest_cell_ = std::max(longest_cell_, cell.size());
    }
    return *value;
  }

  /// One column with decimal commas looks like two of integers, but integers never read 05 or -0.
  void note_split_decimal(const Cells& cells) {
    const bool odd = cells[0] == "-0" || header_.size() == 1 ||
                     (cells[1].size() > 1 && cells[1][0] == '0' && is_digit(cells[1][1]));
    if (odd && split_line_ == 0) split_line_ = line_;
    may_be_split_ &= is_digit(cells[1][0]);
  }

  void refuse_ambiguous_commas() const {
    if (comma_line_ != 0 && (has_points_ || !commas_are_decimal_)) {
      fail(comma_line_, fmt::format("the comma in '{}' may mark decimals or thousands. Write all "
                                    "numbers as 1234.5.",
                                    excerpt(comma_cell_)));
    }
    if (split_line_ != 0 && may_be_split_ && !has_points_) {
      fail(split_line_,
           "this may be one number with a decimal comma, or two integers. Write numbers with a "
           "decimal point.");
    }
  }

  /// pandas heads unnamed columns 0, 1, ..., and writes every float with a point, in full.
  void refuse_numbered_header() const {
    constexpr std::size_t kTypedByHand = 10;
    if (numbered_ && rows_ > 2 && (columns_ > 1 || longest_cell_ > kTypedByHand)) {
      fail(first_line_,
           "this line may be data, or the column numbers that pandas writes as a header.\n"
           "Save with header=False, or write its first number as 0.0 if it is data.");
    }
  }

  const std::string& name_;
  char separator_;
  std::size_t line_ = 0;
  std::vector<double> values_;
  std::size_t rows_ = 0, columns_ = 0, first_line_ = 0;
  /// Columns before the data: empty ones, then perhaps the row labels.
  std::size_t skipped_ = 0;
  bool has_labels_ = false;
  std::string_view header_line_;
  Cells header_;
  std::size_t header_at_ = 0;

  // Evidence on the ambiguous forms.
  bool has_points_ = false, commas_are_decimal_ = false, may_be_split_ = true, numbered_ = false;
  std::size_t comma_line_ = 0, split_line_ = 0, longest_cell_ = 0;
  std::string_view comma_cell_;
};

}  // namespace

Array parse_csv(std::string_view bytes, const std::string& name) {
  return CsvReader(file_text(bytes, name), name).finish();
}

}  // namespace saddlefield::io
