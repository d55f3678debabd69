#include "device/cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "base/files.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 4000;
constexpr std::string_view kEntrySuffix = ".kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"SADDLEFIELD_CACHE", ""},
                                        {"XDG_CACHE_HOME", "saddlefield"},
                                        {"HOME", ".cache/saddlefield"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != 0) return fs::path(value) / below;
  }
  throw Error("there is no folder for the kernel cache. Set SADDLEFIELD_CACHE.");
}

/// An entry is the binary, followed by the digests of the binary and of the key.
std::optional<std::string> read_entry(const std::string& name) {
  try {
    const fs::path path = cache_folder() / (name + std::string(kEntrySuffix));
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0))
      return std::nullopt;
    const std::string entry = read_file(path);
    std::string binary = entry.substr(0, entry.size() - std::min(entry.size(), 2 * name.size()));
    if (entry.substr(binary.size()) == digest(binary) + name) return binary;
  } catch (const Error&) {
    // An entry that cannot be read is built again.
  }
  return std::nullopt;
}

void drop_oldest_entries(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kEntrySuffix)
      entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  if (entries.size() <= kMostEntries) return;
  std::ranges::sort(entries);
  for (std::size_t k = 0; k < entries.size() / 2; ++k) fs::remove(entries[k].second, ignored);
}

}  // namespace

fs::path writable_cache_folder() {
  fs::path folder = cache_folder();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  if (access(folder.c_str(), W_OK) != 0) {
    throw Error(
        fmt::format("{} cannot be written, so every run compiles anew. Set SADDLEFIELD_CACHE to "
                    "another folder.",
                    folder.string()));
  }
  return folder;
}

std::string cached_binary(std::string_view key, const std::function<std::string()>& build) {
  const std::string name = digest(key);
  if (auto known = read_entry(name)) return std::move(*known);
  std::string binary = build();
  try {
    const fs::path folder = writable_cache_folder();
    write_file_atomically(folder / (name + std::string(kEntrySuffix)),
                          binary + digest(binary) + name);
    drop_oldest_entries(folder);
  } catch (const Error&) {
    // The run does not depend on the cache.
  }
  return binary;
}

}  // namespace saddlefield::device
