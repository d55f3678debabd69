#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace saddlefield::device {

/// Chooses between all threads and one, for short steps. Threads that meet often crawl
/// when another program holds one of their cores. No result depends on the choice.
class Contention {
 public:
  /// `seconds` is a guess at one thread's time for a step.
  explicit Contention(double seconds) : alone_(seconds) {}

  /// Takes `steps` steps through `together(count)` and `alone(count)`.
  template <class Together, class Alone>
  void run(std::uint64_t steps, Together together, Alone alone) {
    if (alone_ > kLongStep) return together(steps);
    while (steps > 0) {
      const auto count = std::min(steps, 1 + static_cast<std::uint64_t>(kSlice / (alone_ + 1e-9)));
      const double start = now();
      if (start < next_try_) {
        alone(count);
        alone_ = (now() - start) / static_cast<double>(count);
      } else {
        together(count);
        const double end = now();
        saved_ = std::min(saved_ + alone_ * static_cast<double>(count) - (end - start), kPatience);
        if (saved_ < 0) next_try_ = end + std::min(-kRest * saved_, kLongestRest);
        saved_ = std::max(saved_, 0.0);
      }
      steps -= count;
    }
  }

 private:
  static constexpr double kLongStep = 10e-3;
  static constexpr double kSlice = 0.3e-3;
  /// Threads may lose this much of what they have saved. Then they rest for kRest times the loss.
  static constexpr double kPatience = 20e-3;
  static constexpr double kRest = 10;
  static constexpr double kLongestRest = 0.3;

  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  double alone_;
  double saved_ = kPatience / 4;
  double next_try_ = 0;
};

}  // namespace saddlefield::device
