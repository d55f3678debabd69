#pragma once

#include <chrono>
#include <cstdint>

#include "saddlefield/commands.hpp"

namespace saddlefield::run {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The seconds between two looks at the caller's callbacks.
inline constexpr double kPollSeconds = 0.05;

/// Sizes runs of steps to take about kPollSeconds. It cannot change a result, since the bytes do
/// not depend on how the steps are divided.
class Pacer {
 public:
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  void took(std::uint64_t steps, double seconds);

 private:
  std::uint64_t steps_ = 1;
};

/// Calls the caller's callbacks, no more often than every kPollSeconds.
class Watch {
 public:
  Watch(const commands::Options& options, std::string_view unit) : options_(options), unit_(unit) {}

  /// Reports progress. Returns whether the caller has asked to stop.
  bool poll(double done, double total);
  /// Whether the caller has asked to stop, at any time so far.
  bool cancelled();
  void say(std::string_view message) const;

 private:
  const commands::Options& options_;
  std::string_view unit_;
  Stopwatch since_progress_, since_asking_;
  bool reported_ = false, asked_ = false, cancelled_ = false;
};

/// The default `output.every` for a run of `steps` steps. `time_step` is the faster player's.
/// The costs are the models' figures, so the choice is the same on every machine.
std::uint64_t default_row_spacing(std::uint64_t steps, double time_step, double seconds_per_step,
                                  double seconds_per_row);

/// The step of snapshot `index` of `count`, spread evenly from the first step to the last.
std::uint64_t snapshot_step(std::size_t index, std::size_t count, std::uint64_t steps);

/// The first multiple of `spacing` after `step`.
inline std::uint64_t next_multiple(std::uint64_t step, std::uint64_t spacing) {
  return (step / spacing + 1) * spacing;
}

}  // namespace saddlefield::run
