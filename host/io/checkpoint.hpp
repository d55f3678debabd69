#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/value.hpp"

/// checkpoint.bin holds one Value, with its arrays as raw doubles. docs/run-folder.md has the
/// layout.
namespace saddlefield::io {

inline constexpr const char* kCheckpointName = "checkpoint.bin";

/// Atomic and synced. The arrays are not copied.
void write_checkpoint(const std::filesystem::path& path, const Value& contents);

/// Throws InputError, starting with `name`, for damage or a later version. No size that the file
/// claims is allocated before it is checked.
Value parse_checkpoint(std::string_view bytes, const std::string& name);
Value read_checkpoint(const std::filesystem::path& path);

}  // namespace saddlefield::io
