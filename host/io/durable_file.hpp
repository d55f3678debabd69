#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace saddlefield::io {

/// A file that only grows, and survives a power cut up to its last `sync`.
/// Every fault is an Error that names the file and the system's reason.
class AppendFile {
 public:
  /// Keeps the first `size` bytes of `path`, which is made if absent.
  AppendFile(std::filesystem::path path, std::uint64_t size);
  AppendFile(const AppendFile&) = delete;
  AppendFile& operator=(const AppendFile&) = delete;
  ~AppendFile();

  /// Writes all of `bytes` or, on a full disk, none.
  void append(std::string_view bytes);
  void sync();

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_;
};

/// Replaces `path` by the pieces in a row, without joining them in memory. A reader or a crash sees
/// the old file or the new one whole. One process at a time may write a given path.
void write_pieces(const std::filesystem::path& path, std::span<const std::string_view> pieces);

/// Makes the folder's names, as they are now, survive a power cut.
void sync_folder(const std::filesystem::path& folder);

inline std::string_view bytes_of(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace saddlefield::io
