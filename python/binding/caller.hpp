#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

#include <exception>
#include <filesystem>
#include <utility>

#include "saddlefield/commands.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::python {

/// Runs the handlers of pending signals, which may raise KeyboardInterrupt. Needs the GIL.
inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

/// Runs one command without the GIL. An exception from Python, be it a signal's or a callback's,
/// does not unwind the command: it cancels it, and is raised once the work has been saved.
class Caller {
 public:
  Caller(std::filesystem::path output, bool force, nanobind::callable progress,
         nanobind::callable message)
      : output_(std::move(output)),
        force_(force),
        progress_(std::move(progress)),
        message_(std::move(message)) {}

  template <class Command>
  commands::Result call(Command command) {
    commands::Result result;
    try {
      const nanobind::gil_scoped_release unlocked;
      result = command(options());
    } catch (const Interrupted&) {
      if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
    return result;
  }

 private:
  commands::Options options() {
    return {.output = output_,
            .force = force_,
            .progress =
                [this](const commands::Progress& now) {
                  in_python([&] { progress_(now.done, now.total, now.unit); });
                },
            .message = [this](std::string_view text) { in_python([&] { message_(text); }); },
            .cancelled =
                [this] {
                  in_python(check_signals);
                  return raised_ != nullptr;
                }};
  }

  template <class Work>
  void in_python(Work work) {
    if (raised_) return;
    const nanobind::gil_scoped_acquire locked;
    try {
      work();
    } catch (const std::exception&) {
      raised_ = std::current_exception();
    }
  }

  std::filesystem::path output_;
  bool force_;
  nanobind::callable progress_;
  nanobind::callable message_;
  std::exception_ptr raised_;
};

}  // namespace saddlefield::python
