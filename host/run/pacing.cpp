#include "run/pacing.hpp"

#include <algorithm>
#include <cmath>

namespace saddlefield::run {

void Pacer::took(std::uint64_t steps, double seconds) {
  const double fitting = static_cast<double>(steps) * kPollSeconds / std::max(seconds, 1e-9);
  // A short run of steps says little about a long one, so growth is gradual.
  const double most = static_cast<double>(std::max(steps_, 8 * steps));
  steps_ = static_cast<std::uint64_t>(std::clamp(fitting, 1.0, most));
}

bool Watch::poll(double done, double total) {
  if (!reported_ || since_progress_.seconds() >= kPollSeconds || done >= total) {
    reported_ = true;
    since_progress_.restart();
    if (options_.progress) options_.progress({unit_, done, total});
  }
  return cancelled();
}

bool Watch::cancelled() {
  if (!cancelled_ && options_.cancelled && (!asked_ || since_asking_.seconds() >= kPollSeconds)) {
    asked_ = true;
    since_asking_.restart();
    cancelled_ = options_.cancelled();
  }
  return cancelled_;
}

void Watch::say(std::string_view message) const {
  if (options_.message) options_.message(message);
}

std::uint64_t default_row_spacing(std::uint64_t steps, double time_step, double seconds_per_step,
                                  double seconds_per_row) {
  constexpr double kUsualRows = 1000;
  constexpr double kMostRows = 20'000;
  constexpr double kLongestGap = 0.25;    // In time: a verdict needs several rows in a period.
  constexpr double kStepsCostPerRow = 4;  // Rows take a fifth of the run at most...
  constexpr double kFreeSeconds = 0.02;   // ... unless nobody could notice them.
  const auto total = static_cast<double>(steps);
  const double wanted =
      std::max(std::min(total / kUsualRows, kLongestGap / time_step), total / kMostRows);
  const double affordable = std::min(kStepsCostPerRow * seconds_per_row / seconds_per_step,
                                     total * seconds_per_row / kFreeSeconds);
  // A run too short to pay for any row still gets enough of them to draw.
  constexpr double kFewestRows = 4;
  const double spacing = std::max({1.0, wanted, std::min(affordable, total / kFewestRows)});
  const double decade = std::pow(10, std::floor(std::log10(spacing)));
  for (const double factor : {1.0, 2.0, 2.5, 4.0, 5.0}) {
    const double round = factor * decade;
    if (round >= spacing * (1 - 1e-9) && round == std::floor(round)) {
      return static_cast<std::uint64_t>(round);
    }
  }
  return static_cast<std::uint64_t>(10 * decade);
}

std::uint64_t snapshot_step(std::size_t index, std::size_t count, std::uint64_t steps) {
  if (count <= 1) return steps;
  const std::uint64_t gaps = count - 1;
  return steps / gaps * index + (steps % gaps * index + gaps / 2) / gaps;
}

}  // namespace saddlefield::run
