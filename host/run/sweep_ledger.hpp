#pragma once

#include <optional>
#include <string>

#include "io/durable_file.hpp"
#include "io/output_folder.hpp"
#include "run/sweep_lines.hpp"
#include "saddlefield/commands.hpp"

namespace saddlefield::run {

/// What a sweep has found so far: points.jsonl as it grows, and the summary made from it.
class SweepLedger {
 public:
  /// `folder` may be null. The whole lines of its points.jsonl are read, and kept.
  /// `experiment` is for run.json.
  SweepLedger(const SweepGrid& grid, const io::OutputFolder* folder, io::Value experiment);

  [[nodiscard]] const Entries& entries() const { return entries_; }
  /// Points of the product that have finished or failed.
  [[nodiscard]] std::size_t done() const { return done_; }
  /// Takes what LineWalker emitted.
  void add(const std::vector<io::Value>& emitted);

  /// Writes summary.csv and run.json, and gives the latter.
  io::Value publish(std::string_view status, double seconds, std::string_view error = {});
  [[nodiscard]] std::string in_words() const;
  /// The columns of the summary that hold numbers.
  [[nodiscard]] std::vector<commands::NamedArray> arrays() const;

 private:
  struct Summary {
    std::vector<std::string> names;
    std::vector<io::Value> rows;
  };
  [[nodiscard]] Summary summary() const;
  void remember(const io::Value& entry);

  const SweepGrid& grid_;
  const io::OutputFolder* folder_;
  io::Value experiment_;
  std::optional<io::AppendFile> journal_;
  Entries entries_, bisections_;
  std::size_t done_ = 0;
};

}  // namespace saddlefield::run
