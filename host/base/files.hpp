#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace saddlefield {

/// The bytes of a file. Throws Error, naming the file and the system's reason.
std::string read_file(const std::filesystem::path& path);

/// Replaces `path` by `bytes`: a reader, or a crash, sees the old file or the new one whole.
/// Throws Error and leaves the old file when the disk is full.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace saddlefield
