#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "saddlefield/commands.hpp"

namespace saddlefield::cli {

/// Progress and remarks on standard error: a bar on a terminal, and in a log a line now and then.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const commands::Progress& progress);
  void say(std::string_view message);

 private:
  using Clock = std::chrono::steady_clock;
  void erase();

  bool on_terminal_;
  bool drawn_ = false;
  /// Where this process began, which on resuming is not 0.
  std::optional<double> first_done_;
  Clock::time_point start_;
  double next_seconds_ = 0;
};

/// "[#####     ]  50%  500/1000 steps  0:07 left", at most `width` characters long.
/// `seconds_left` is NaN while it is unknown.
std::string progress_line(const commands::Progress& progress, double seconds_left, int width);

}  // namespace saddlefield::cli
