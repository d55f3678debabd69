#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/csv.hpp"
#include "io/durable_file.hpp"

namespace saddlefield::run {

/// A run's rows, in diagnostics.csv or, with no folder, in memory.
class RowLog {
 public:
  explicit RowLog(const std::vector<std::string>& names) : rows_{names, {}} {}
  /// Keeps the rows before `step` of a file with these names, and drops the rest. A file with
  /// other names is moved aside.
  RowLog(const std::vector<std::string>& names, std::filesystem::path path, std::uint64_t step);

  /// Whether rows that a resumed run should have found were missing.
  [[nodiscard]] bool lost_rows() const { return lost_rows_; }

  void append(const std::vector<double>& row);
  /// Hands the rows to the system; `sync` also waits until they are on the disk.
  void flush();
  void sync();
  /// A file of more than `most_rows` is thinned evenly.
  [[nodiscard]] io::Table table(std::size_t most_rows);

 private:
  io::Table rows_;
  std::filesystem::path path_;
  std::optional<io::AppendFile> file_;
  std::string pending_;
  bool lost_rows_ = false;
};

}  // namespace saddlefield::run
