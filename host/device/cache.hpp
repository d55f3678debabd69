#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace saddlefield::device {

/// The binary for `key`, which must hold everything that changes it: from the on-disk cache if a
/// whole entry is there, else from `build`. Safe among processes, and when the cache is read-only,
/// damaged or absent. Entries that another user wrote are not trusted.
std::string cached_binary(std::string_view key, const std::function<std::string()>& build);

/// Makes the cache's folder. Throws Error if entries cannot be written there.
std::filesystem::path writable_cache_folder();

}  // namespace saddlefield::device
