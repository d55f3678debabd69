#include "run/sweep_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "io/text.hpp"
#include "run/record.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

bool in_product(const std::string& id) { return id.find('-') == std::string::npos; }

std::string cell_in_words(const io::Value& value) {
  if (value.is_null()) return "";
  if (value.is_number()) return fmt::format("{:.5g}", value.real());
  return value.kind() == io::Value::Kind::kText ? value.text() : io::to_json(value, -1);
}

std::string summary_cell(const io::Value& value) {
  if (value.kind() == io::Value::Kind::kInteger) return std::to_string(value.integer());
  if (value.is_number() || std::isinf(value.real())) return io::csv_number(value.real());
  return io::csv_text(cell_in_words(value));
}

}  // namespace

SweepLedger::SweepLedger(const SweepGrid& grid, const io::OutputFolder* folder,
                         io::Value experiment)
    : grid_(grid), folder_(folder), experiment_(std::move(experiment)) {
  if (folder == nullptr) return;
  const std::filesystem::path path = folder->path() / "points.jsonl";
  std::ifstream stream(path, std::ios::binary);
  std::uint64_t whole = 0;
  try {
    for (std::string line; std::getline(stream, line) && !stream.eof(); whole += line.size() + 1) {
      const io::Value entry = io::parse_json(line, {});
      if (entry["values"].items().size() != grid.axes().size()) break;
      remember(entry);
    }
  } catch (const InputError&) {
    stream.close();  // A power cut can garble the end. Those points run again.
  }
  journal_.emplace(path, whole);
}

void SweepLedger::remember(const io::Value& entry) {
  const std::string& id = entry["id"].text();
  if (entries_.insert_or_assign(id, entry).second && in_product(id)) ++done_;
}

void SweepLedger::add(const std::vector<io::Value>& emitted) {
  std::string lines;
  for (const io::Value& entry : emitted) {
    if (!entry["bisection"].is_null()) {
      bisections_[entry["id"].text()] = entry["bisection"];
    } else {
      remember(entry);
      lines += io::to_json(entry, -1) + '\n';
    }
  }
  if (journal_) journal_->append(lines);
}

SweepLedger::Summary SweepLedger::summary() const {
  Summary summary;
  for (const SweepAxis& axis : grid_.axes()) summary.names.push_back(axis.key);
  summary.names.insert(summary.names.end(),
                       {"point", "status", "verdict", "period", "amplitude", "rate"});
  const std::vector<std::string> own = summary.names;
  for (const auto& [id, entry] : entries_) {
    io::Value& row = summary.rows.emplace_back();
    for (std::size_t k = 0; k < grid_.axes().size(); ++k)
      row.add(own[k], entry["values"].items()[k]);
    row.add("point", id);
    row.add("status", entry["status"]);
    row.add("verdict", entry["verdict"]["kind"]);
    for (const char* name : {"period", "amplitude", "rate"}) row.add(name, entry["verdict"][name]);
    for (const auto& [column, value] : entry["final"].members()) {
      const bool taken = column == "error" || std::count(own.begin(), own.end(), column) > 0;
      const std::string name = taken ? "final." + column : column;
      if (std::find(summary.names.begin(), summary.names.end(), name) == summary.names.end()) {
        summary.names.push_back(name);
      }
      row.add(name, value);
    }
    if (!entry["error"].is_null()) row.add("error", entry["error"]);
  }
  summary.names.emplace_back("error");
  // The product comes first, in its order; "10000" is after "9999".
  const auto order = [](const io::Value& row) {
    const std::string_view id = row["point"].text();
    return std::pair(id.size(), id);
  };
  std::sort(summary.rows.begin(), summary.rows.end(),
            [&](const auto& a, const auto& b) { return order(a) < order(b); });
  return summary;
}

io::Value SweepLedger::publish(std::string_view status, double seconds, std::string_view error) {
  const Summary table = summary();
  io::Value record = new_record("sweep", status);
  if (!error.empty()) record.add("error", error);
  io::Value rows = io::Value::list();
  std::size_t failed = 0;
  std::string csv = io::csv_header(table.names);
  for (const io::Value& row : table.rows) {
    for (const std::string& name : table.names) csv += summary_cell(row[name]) + ',';
    csv.back() = '\n';
    if (!in_product(row["point"].text())) continue;
    rows.push_back(row);
    failed += row["error"].is_null() ? 0 : 1;
  }
  record.add("mode", grid_.command == "flow" ? "flow" : "particles");
  record.add("points", grid_.size());
  record.add("done", done_);
  record.add("failed", failed);
  record.add("seconds", io::Value::table({{"total", seconds}}));
  for (const SweepAxis& axis : grid_.axes()) record.at("keys").push_back(axis.key);
  if (grid_.bisect) record.add("bisection", io::Value::list());
  for (const auto& [id, bisection] : bisections_) record.at("bisection").push_back(bisection);
  record.add("rows", std::move(rows));
  record.add("experiment", experiment_);
  if (journal_) {
    journal_->sync();
    folder_->write("summary.csv", csv);
    write_record(*folder_, record);
  }
  return record;
}

std::string SweepLedger::in_words() const {
  constexpr std::size_t kMostListed = 30;
  const Summary table = summary();
  std::map<std::string, int> counts;
  std::string text;
  for (const io::Value& row : table.rows) {
    if (!in_product(row["point"].text())) continue;
    const std::string outcome = row[row["verdict"].is_null() ? "status" : "verdict"].text();
    ++counts[outcome];
    if (grid_.size() > kMostListed) continue;
    for (const SweepAxis& axis : grid_.axes()) {
      text += fmt::format("{} = {:10}", axis.key, io::excerpt(cell_in_words(row[axis.key])) + " ");
    }
    text += outcome;
    for (const char* name : {"period", "amplitude", "rate"}) {
      if (row[name].is_number()) text += fmt::format(", {} {:.4g}", name, row[name].real());
    }
    text += '\n';
  }
  text += fmt::format("{} points:", done_);
  for (const auto& [outcome, count] : counts) text += fmt::format(" {} {},", count, outcome);
  text.back() = '.';
  for (const auto& [id, found] : bisections_) {
    text += fmt::format("\nThe verdict goes from {} to {} between {} = {:.5g} and {:.5g}",
                        found["below"].text(), found["above"].text(), found["key"].text(),
                        found["low"].real(), found["high"].real());
    for (const auto& [key, value] : found["at"].members()) {
      text += fmt::format(", at {} = {}", key, io::excerpt(cell_in_words(value)));
    }
    text += '.';
  }
  if (grid_.bisect && bisections_.empty()) {
    text += "\nNo two verdicts along the key differ, so there was nothing to bisect.";
  }
  return text + '\n';
}

std::vector<commands::NamedArray> SweepLedger::arrays() const {
  const Summary table = summary();
  std::vector<commands::NamedArray> arrays;
  for (const std::string& name : table.names) {
    Array column{{table.rows.size()}, {}};
    bool numeric = name != "error";
    for (const io::Value& row : table.rows) {
      column.values.push_back(row[name].real());
      numeric &= row[name].is_null() || row[name].is_number() || std::isinf(row[name].real());
    }
    if (numeric) arrays.push_back({"summary/" + name, std::move(column)});
  }
  return arrays;
}

}  // namespace saddlefield::run
