#include "run/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/attachments.hpp"
#include "io/stored_run.hpp"
#include "io/text.hpp"
#include "saddlefield/report.hpp"

namespace saddlefield::run {
namespace {

/// Time, the distances and the first observables, or else the first moments.
std::vector<std::string> telling_columns(const io::Value& record, const io::Table& rows) {
  constexpr std::size_t kMostColumns = 8;
  std::vector<std::string> names{"time"};
  const auto offer = [&](const std::string& name) {
    if (names.size() < kMostColumns && rows.find(name)) names.push_back(name);
  };
  if (record["command"].text() == "couple") {
    for (const char* name : {"distance_x", "distance_y", "metric"}) offer(name);
  }
  for (const char* name : {"w1_x", "w1_y", "kl_x", "kl_y", "ni"}) offer(name);
  const bool has_distances = names.size() > 1;
  for (const io::Member& observed : record["experiment"]["observe"].members()) offer(observed.name);
  offer("gap");
  for (std::size_t k = 2; !has_distances && k < rows.names.size(); ++k) {
    if (std::count(names.begin(), names.end(), rows.names[k]) == 0) offer(rows.names[k]);
  }
  return names;
}

std::string rows_in_words(const io::Value& record, const io::Table& rows) {
  const std::size_t shown = std::min<std::size_t>(rows.rows(), 6);
  std::vector<std::string> lines(shown + 2);
  bool has_floors = false;
  for (const std::string& name : telling_columns(record, rows)) {
    const std::size_t width = std::max<std::size_t>(11, io::excerpt(name).size() + 2);
    const std::vector<double> values = rows.column(name);
    lines.front() += fmt::format("{:>{}}", io::excerpt(name), width);
    for (std::size_t i = 0; i < shown; ++i) {
      const std::size_t row = i * (values.size() - 1) / std::max<std::size_t>(shown - 1, 1);
      lines[i + 1] += fmt::format("{:>{}.{}g}", values[row], width, name == "time" ? 6 : 4);
    }
    const std::vector<double> floors = rows.column(name + "_floor");
    has_floors |= !floors.empty();
    lines.back() += floors.empty() ? fmt::format("{:>{}}", name == "time" ? "floor" : "", width)
                                   : fmt::format("{:>{}.4g}", floors.back(), width);
  }
  lines.back() = lines.back().substr(0, lines.back().find_last_not_of(' ') + 1);
  if (!has_floors) lines.pop_back();
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

io::Value new_record(std::string_view command, std::string_view status) {
  return io::Value::table({{"format", io::kFolderFormat},
                           {"version", SADDLEFIELD_VERSION},
                           {"command", command},
                           {"status", status}});
}

void merge(io::Value& record, const io::Value& table) {
  for (const auto& [name, value] : table.members()) record.at(name) = value;
}

io::Value store_inputs(const io::Value& described, const io::OutputFolder* folder) {
  return io::detach_arrays(described, [&](const std::string& name, const Array& array) {
    if (folder != nullptr) folder->write_array(name, array);
  });
}

void write_record(const io::OutputFolder& folder, const io::Value& record) {
  folder.write("run.json", io::to_json(record) + '\n');
}

std::string try_report(const io::OutputFolder& folder) {
  try {
    write_report(folder.path());
    return "";
  } catch (const std::exception& error) {
    return fmt::format("The results are saved, but report.html was not drawn: {}", error.what());
  }
}

io::Value last_row(const io::Table& rows) {
  io::Value row = io::Value::table();
  const std::size_t start = rows.cells.size() - rows.names.size();
  for (std::size_t k = 0; k < rows.names.size(); ++k) row.add(rows.names[k], rows.cells[start + k]);
  return row;
}

std::string how_to_resume(const std::filesystem::path& folder) {
  return folder.empty() ? "" : "\nGo on with: saddlefield resume " + folder.string();
}

std::string run_in_words(const io::Value& record, const io::Table& rows,
                         std::string_view headline) {
  const io::Value& seconds = record["seconds"];
  return fmt::format("{}{}\n{} steps of {:.4g} to time {:.6g}; {} on {}; {:.3g} s.\n",
                     rows_in_words(record, rows), headline, record["steps"].integer(),
                     record["dt"].real(), record["time"].real(), record["method"].text(),
                     record["device"].text(), seconds["total"].real());
}

}  // namespace saddlefield::run
