#include "run/row_log.hpp"

#include <charconv>
#include <fstream>

#include "run/process.hpp"

namespace saddlefield::run {
namespace {

/// The bytes of the header and of the whole rows before `step`; 0 if the header is another.
std::uint64_t bytes_before(const std::filesystem::path& path, const std::string& header,
                           std::uint64_t step) {
  std::ifstream stream(path, std::ios::binary);
  std::string line;
  if (!std::getline(stream, line) || stream.eof() || line + '\n' != header) return 0;
  std::uint64_t bytes = header.size();
  while (std::getline(stream, line) && !stream.eof()) {
    std::uint64_t at = step;
    std::from_chars(line.data(), line.data() + line.size(), at);
    if (at >= step) break;
    bytes += line.size() + 1;
  }
  return bytes;
}

}  // namespace

RowLog::RowLog(const std::vector<std::string>& names, std::filesystem::path path,
               std::uint64_t step)
    : path_(std::move(path)) {
  const std::string header = io::csv_header(names);
  const std::uint64_t kept = step == 0 ? 0 : bytes_before(path_, header, step);
  lost_rows_ = step > 0 && kept == 0;
  if (lost_rows_) {
    std::error_code absent;
    std::filesystem::rename(
        path_, path_.parent_path() / ("diagnostics-before-" + std::to_string(step) + ".csv"),
        absent);
  }
  file_.emplace(path_, kept);
  if (kept == 0) pending_ = header;
}

void RowLog::append(const std::vector<double>& row) {
  if (!file_) return append_row(rows_, row);
  constexpr std::size_t kBufferBytes = 1 << 16;
  pending_ += io::csv_row(row);
  if (pending_.size() >= kBufferBytes) flush();
}

void RowLog::flush() {
  if (!file_ || pending_.empty()) return;
  file_->append(pending_);
  pending_.clear();
}

void RowLog::sync() {
  flush();
  if (file_) file_->sync();
}

io::Table RowLog::table(std::size_t most_rows) {
  flush();
  return file_ ? io::read_table(path_, most_rows) : rows_;
}

}  // namespace saddlefield::run
