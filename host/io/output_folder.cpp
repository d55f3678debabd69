#include "io/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "io/durable_file.hpp"
#include "io/npy.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockName = ".saddlefield.lock";

/// What saddlefield writes, as shell patterns. The checkpoint is removed first and run.json second,
/// so that a folder half cleared is never resumed.
constexpr std::array kResultPatterns{"checkpoint.bin",
                                     "run.json",
                                     "diagnostics.csv",
                                     "summary.csv",
                                     "points.jsonl",
                                     "report.html",
                                     "curve.csv",
                                     "lyapunov.npy",
                                     "distances.svg",
                                     "certificate.svg",
                                     "clouds.svg",
                                     "phase.svg",
                                     "animation.svg",
                                     "observables.svg",
                                     "coupling.svg",
                                     "verdicts.svg",
                                     "curves.svg",
                                     "rates.svg",
                                     "spectrum.svg",
                                     "trajectory.svg",
                                     "contraction.svg",
                                     "equilibrium.json",
                                     "quadratic.json",
                                     "certify.json",
                                     "[xy].npy",
                                     "[xy]_weights.npy",
                                     "[xy]_replicas.npy",
                                     "[xy]_replica_weights.npy",
                                     "[xy]_second.npy",
                                     "[xy]_replicas_second.npy",
                                     "[xy]_points.npy",
                                     "[xy]_density.npy",
                                     "[xy]_volumes.npy",
                                     "equilibrium/[xy]_points.npy",
                                     "equilibrium/[xy]_density.npy",
                                     "equilibrium/[xy]_volumes.npy",
                                     "snapshots/[0-9][0-9][0-9][0-9]*_[xy]*.npy",
                                     "data/input.*.npy",
                                     "points/[0-9][0-9][0-9][0-9]*.bin",
                                     "points/[0-9][0-9][0-9][0-9]*/"};

std::vector<fs::path> result_files(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const char* const part : {"", "equilibrium", "snapshots", "data", "points"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / part, absent)) {
      const fs::path name = part / entry.path().filename();
      names.push_back(entry.is_directory(absent) ? name / "" : name);
    }
  }
  std::vector<fs::path> found;
  for (const char* const pattern : kResultPatterns) {
    for (const fs::path& name : names) {
      if (fnmatch(pattern, name.c_str(), FNM_PATHNAME) == 0) found.push_back(name);
    }
  }
  return found;
}

bool make_folders(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error == std::errc::not_a_directory || error == std::errc::file_exists) {
    throw InputError(fmt::format("{} is not a folder. Choose another name.", path.string()));
  }
  if (error) throw Error(fmt::format("cannot make {}: {}.", path.string(), error.message()));
  return made;
}

/// The kernel drops the lock when its process ends, however that happens.
int lock_folder(const fs::path& folder) {
  const fs::path path = folder / kLockName;
  while (true) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) {
      throw Error(fmt::format("cannot write in {}: {}.", folder.string(),
                              std::generic_category().message(errno)));
    }
    // Any other failure means a file system without locks, which must still be usable.
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor);
      throw InputError(fmt::format(
          "{} is in use by another saddlefield run. Wait for it, or choose another folder.",
          folder.string()));
    }
    // The last holder may have removed the file between our opening and locking it.
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || status.st_nlink > 0) return descriptor;
    close(descriptor);
  }
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, Existing existing)
    : path_(std::move(path)), made_(make_folders(path_)), lock_(lock_folder(path_)) {
  try {
    if (existing == Existing::kRefuse) refuse_results();
    if (existing == Existing::kReplace) clear();
  } catch (...) {
    release();
    throw;
  }
}

OutputFolder::~OutputFolder() { release(); }

void OutputFolder::release() {
  unlink((path_ / kLockName).c_str());
  close(lock_);
  if (made_) rmdir(path_.c_str());
}

bool OutputFolder::holds_results() const { return !result_files(path_).empty(); }

void OutputFolder::refuse_results() const {
  const std::vector<fs::path> files = result_files(path_);
  if (files.empty()) return;
  throw InputError(fmt::format(
      "{} already holds results ({}).\nChoose another folder, or overwrite them with --force.",
      path_.string(), fs::exists(path_ / "run.json") ? "run.json" : files.front().string()));
}

void OutputFolder::clear() const {
  for (const fs::path& name : result_files(path_)) {
    std::error_code error;
    if (!name.has_filename()) {  // The run folder of a sweep's point.
      OutputFolder(path_ / name, Existing::kKeep).clear();
      rmdir((path_ / name).c_str());
    } else {
      fs::remove(path_ / name, error);
    }
    if (error) {
      throw Error(fmt::format("cannot remove {}: {}.", (path_ / name).string(), error.message()));
    }
    if (name.has_parent_path()) rmdir((path_ / *name.begin()).c_str());
  }
}

fs::path OutputFolder::prepare(const std::string& name) const {
  fs::path path = path_ / name;
  make_folders(path.parent_path());
  return path;
}

void OutputFolder::write(const std::string& name, std::string_view bytes) const {
  write_pieces(prepare(name), {&bytes, 1});
}

void OutputFolder::write_array(const std::string& name, const Array& array) const {
  write_npy(prepare(name + ".npy"), array);
}

}  // namespace saddlefield::io
