#pragma once

#include <filesystem>
#include <vector>

#include "run/process.hpp"
#include "run/sweep_grid.hpp"

namespace saddlefield::run {

/// A point to run and, afterwards, what came of it.
struct Trial {
  SweepPoint point;
  io::Value start;  ///< A warm state, or null.
  /// Its line of points.jsonl: id, values, status, and verdict and final, or else error.
  io::Value entry;
  io::Value end;  ///< Its last state, if the sweep is warm and the point finished.
};

/// Runs points on the calling thread: small ones side by side, and long ones in run folders of
/// their own, with checkpoints. A fault of one point goes into its entry; any other is thrown.
class PointRunner {
 public:
  /// `folder` may be empty. `threads` is what each simulation may use.
  PointRunner(const SweepGrid& grid, std::filesystem::path folder, int threads, bool on_gpu,
              Stop stop)
      : grid_(grid),
        folder_(std::move(folder)),
        threads_(threads),
        on_gpu_(on_gpu),
        stop_(std::move(stop)) {}

  void run(const std::vector<Trial*>& trials) const;

 private:
  struct Ready {
    Trial* trial;
    Experiment experiment;
  };

  /// False if the batch cannot start or is too long to go unsaved; nothing has run then.
  [[nodiscard]] bool run_batch(std::span<const Ready> batch) const;
  void run_alone(const Ready& ready, bool in_folder) const;
  void record(Trial& trial, const io::Value& results, const Process& process) const;

  const SweepGrid& grid_;
  std::filesystem::path folder_;
  int threads_;
  bool on_gpu_;
  Stop stop_;
};

}  // namespace saddlefield::run
