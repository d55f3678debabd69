#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace saddlefield::cli {
namespace {

constexpr int kUsualWidth = 80;

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : kUsualWidth;
}

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string time_left(double seconds) {
  if (!(seconds < 1e9)) return "";
  const auto whole = static_cast<long>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("  {}:{:02} left", whole / 60, whole % 60);
  return fmt::format("  {}:{:02}:{:02} left", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string progress_line(const commands::Progress& progress, double seconds_left, int width) {
  constexpr int kLongestBar = 30;
  const double share =
      progress.total > 0 ? std::clamp(progress.done / progress.total, 0.0, 1.0) : 1;
  const std::string words =
      fmt::format("{:3.0f}%  {:.0f}/{:.0f} {}{}", std::floor(100 * share), progress.done,
                  progress.total, progress.unit, time_left(seconds_left));
  const int bar = std::min(kLongestBar, width - static_cast<int>(words.size()) - 3);
  if (bar < 1) return words.substr(0, static_cast<std::size_t>(std::max(width, 0)));
  return fmt::format("[{:{}}] {}", std::string(static_cast<std::size_t>(share * bar), '#'), bar,
                     words);
}

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const commands::Progress& progress) {
  constexpr double kRedrawSeconds = 0.1;
  constexpr double kFirstLogSeconds = 2;
  constexpr double kLongestLogGap = 600;
  if (!first_done_) {
    first_done_ = progress.done;
    start_ = Clock::now();
    next_seconds_ = on_terminal_ ? 0 : kFirstLogSeconds;
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  if (seconds < next_seconds_) return;
  const double left = seconds * (progress.total - progress.done) / (progress.done - *first_done_);
  if (on_terminal_) {
    write_error(fmt::format("\r{}\x1b[K", progress_line(progress, left, terminal_width() - 1)));
    drawn_ = true;
    next_seconds_ = seconds + kRedrawSeconds;
  } else {
    write_error(progress_line(progress, left, kUsualWidth) + '\n');
    next_seconds_ = seconds + std::min(seconds, kLongestLogGap);
  }
}

void ProgressBar::say(std::string_view message) {
  erase();
  write_error(fmt::format("{}\n", message));
}

void ProgressBar::erase() {
  if (drawn_) write_error("\r\x1b[K");
  drawn_ = false;
}

}  // namespace saddlefield::cli
