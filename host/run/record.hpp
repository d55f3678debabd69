#pragma once

#include <string>
#include <string_view>

#include "io/csv.hpp"
#include "io/output_folder.hpp"
#include "io/value.hpp"

/// run.json, and a run's account for a reader.
namespace saddlefield::run {

/// The members that every run.json starts with.
io::Value new_record(std::string_view command, std::string_view status);

/// Puts the members of `table` into `record`.
void merge(io::Value& record, const io::Value& table);

/// run.json's `experiment`: `described`, with its large arrays as files. These are written if there
/// is a folder.
io::Value store_inputs(const io::Value& described, const io::OutputFolder* folder);

void write_record(const io::OutputFolder& folder, const io::Value& record);

/// Draws report.html. The results are safe by then, so a fault is returned rather than thrown.
std::string try_report(const io::OutputFolder& folder);

/// The last row by its columns' names: run.json's `final`.
io::Value last_row(const io::Table& rows);

/// The end of the message of an interruption; nothing for a run in memory.
std::string how_to_resume(const std::filesystem::path& folder);

/// For tidying up after a failure, when the first fault is the one to report.
template <class Action>
void despite_faults(const Action& action) noexcept {
  try {
    action();
  } catch (...) {
    return;
  }
}

/// What a finished run prints: a few of its rows, and how it went.
std::string run_in_words(const io::Value& record, const io::Table& rows, std::string_view headline);

}  // namespace saddlefield::run
