#include "io/durable_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

[[noreturn]] void fail_writing(const std::filesystem::path& path, int reason) {
  const bool full = reason == ENOSPC || reason == EDQUOT || reason == EFBIG;
  throw Error(fmt::format("cannot write {}: {}.{}", path.string(),
                          std::generic_category().message(reason),
                          full ? "\nWhat was written before is intact. Free some space." : ""));
}

}  // namespace

AppendFile::AppendFile(std::filesystem::path path, std::uint64_t size)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)),
      size_(size) {
  if (descriptor_ < 0) fail_writing(path_, errno);
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
    const int reason = errno;
    close(descriptor_);
    fail_writing(path_, reason);
  }
}

AppendFile::~AppendFile() { close(descriptor_); }

void AppendFile::append(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (const int reason = errno; reason != EINTR) {
      std::ignore = ftruncate(descriptor_, static_cast<off_t>(size_));
      fail_writing(path_, reason);
    }
  }
  size_ += bytes.size();
}

void AppendFile::sync() {
  if (fdatasync(descriptor_) != 0) fail_writing(path_, errno);
}

void write_pieces(const std::filesystem::path& path, std::span<const std::string_view> pieces) {
  // A fixed name lets the next write reclaim the draft that a killed process left.
  const std::filesystem::path draft = path.string() + ".tmp";
  try {
    AppendFile file(draft, 0);
    for (const std::string_view piece : pieces) file.append(piece);
    file.sync();
    if (std::rename(draft.c_str(), path.c_str()) != 0) fail_writing(path, errno);
  } catch (const Error&) {
    std::remove(draft.c_str());
    throw;
  }
}

void sync_folder(const std::filesystem::path& folder) {
  // Some network file systems refuse this, and keep names by their own means.
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace saddlefield::io
