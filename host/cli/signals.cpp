#include "cli/signals.hpp"

#include <atomic>
#include <cstdint>
#include <ctime>

namespace saddlefield::cli {
namespace {

/// When the first signal came, in milliseconds, or 0. A handler can reach nothing but a global.
std::atomic<std::int64_t> first_signal_at = 0;  // NOLINT(*-avoid-non-const-global-variables)

void note_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t at = now.tv_sec * 1000 + now.tv_nsec / 1'000'000 + 1;
  std::int64_t first = 0;
  if (!first_signal_at.compare_exchange_strong(first, at) && at - first > 1000) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

StopSignals::StopSignals(bool catching) {
  first_signal_at = 0;
  for (std::size_t k = 0; k < kSignals.size(); ++k) {
    sigaction(kSignals[k], nullptr, &before_[k]);
    struct sigaction action {};
    action.sa_flags = SA_RESTART;
    action.sa_handler = catching ? note_signal : SIG_DFL;
    // A limit on file size then fails the write, as a full disk does. nohup keeps its effect.
    if (kSignals[k] == SIGXFSZ || (kSignals[k] == SIGHUP && before_[k].sa_handler == SIG_IGN)) {
      action.sa_handler = SIG_IGN;
    }
    sigaction(kSignals[k], &action, nullptr);
  }
}

StopSignals::~StopSignals() {
  for (std::size_t k = 0; k < kSignals.size(); ++k) sigaction(kSignals[k], &before_[k], nullptr);
}

bool StopSignals::received() { return first_signal_at != 0; }

}  // namespace saddlefield::cli
