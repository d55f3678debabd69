#pragma once

#include <array>
#include <csignal>

namespace saddlefield::cli {

/// While it lives, SIGINT, SIGTERM, SIGHUP and SIGUSR1 ask for a stop. A second one, over a second
/// after the first, ends the process at once; `timeout` and job schedulers send theirs twice in a
/// moment.
class StopSignals {
 public:
  /// With `catching` false they end the process at once, even inside an interpreter.
  explicit StopSignals(bool catching);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  [[nodiscard]] static bool received();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGXFSZ};
  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace saddlefield::cli
