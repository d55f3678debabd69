#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "run/sweep_points.hpp"

namespace saddlefield::run {

/// From a point's id to its line of points.jsonl.
using Entries = std::map<std::string, io::Value>;

/// Walks lines of a sweep, with their warm starts and bisections. A resumed sweep walks every line
/// again, and takes the points that it finished before from `known`.
class LineWalker {
 public:
  /// `emit` receives each new entry, and each bisection as { bisection: ... }.
  LineWalker(const SweepGrid& grid, const PointRunner& runner, std::filesystem::path folder,
             const Entries& known, std::function<void(io::Value)> emit)
      : grid_(grid),
        runner_(runner),
        folder_(std::move(folder)),
        known_(known),
        emit_(std::move(emit)) {}

  /// Walks the lines from `first` up to `last` side by side.
  void walk(std::size_t first, std::size_t last) const;

 private:
  void evaluate(std::span<Trial> trials) const;
  [[nodiscard]] bool recall(Trial& trial) const;
  void bisect(Trial from, Trial to) const;
  [[nodiscard]] std::filesystem::path state_path(const Trial& trial) const;

  const SweepGrid& grid_;
  const PointRunner& runner_;
  std::filesystem::path folder_;
  const Entries& known_;
  std::function<void(io::Value)> emit_;
};

}  // namespace saddlefield::run
