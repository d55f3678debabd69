#include "device/compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/files.hpp"
#include "device/cache.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path find_program(const std::string& name) {
  std::istringstream folders(name.find('/') == std::string::npos ? environment("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path path = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code ignored;
    const fs::path temporary = fs::temp_directory_path(ignored);
    name_ = (fs::absolute(temporary.empty() ? "/tmp" : temporary) / "saddlefield-XXXXXX").string();
    if (mkdtemp(name_.data()) == nullptr) {
      throw Error(fmt::format(
          "cannot make a folder to compile in, {}. Set TMPDIR to a writable folder.", name_));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(name_, ignored);
  }

  std::string operator/(const char* file) const { return name_ + "/" + file; }

 private:
  std::string name_;
};

/// Runs a program without a shell. It gets its own process group, so that a Ctrl-C meant to stop
/// the run does not look like a failed compilation.
bool succeeds(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int refused =
      posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (refused != 0) return false;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::string compile(const fs::path& compiler, const std::string& source,
                    const std::vector<std::string>& flags) {
  constexpr std::size_t kLongestLog = 4000;
  const ScratchFolder folder;
  std::ofstream(folder / "kernels.cpp") << source;
  std::vector<std::string> command{compiler.string(),
                                   "-std=c++20",
                                   "-shared",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-pipe",
                                   "-w",
                                   folder / "kernels.cpp",
                                   "-o",
                                   folder / "kernels.so"};
  command.insert(command.end(), flags.begin(), flags.end());
  if (!succeeds(command, folder / "log")) {
    throw Error(fmt::format(
        "{} could not compile the kernels. Set SADDLEFIELD_CXX to GCC 11, Clang 14 or later, and "
        "check that TMPDIR has room.\n{}",
        compiler.string(),
        fs::exists(folder / "log") ? read_file(folder / "log").substr(0, kLongestLog) : ""));
  }
  return read_file(folder / "kernels.so");
}

}  // namespace

VectorTarget vector_target() {
  const std::string asked = environment("SADDLEFIELD_SIMD");
  if (!asked.empty() && asked != "avx512" && asked != "avx2" && asked != "portable") {
    throw InputError(
        fmt::format("SADDLEFIELD_SIMD is '{}'. Set it to avx512, avx2 or portable.", asked));
  }
#ifdef __x86_64__
  if ((asked.empty() || asked == "avx512") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return {"AVX-512",
            {"-mavx512dq", "-mavx512vl", "-mfma", "-mprefer-vector-width=512",
             "-mtune=skylake-avx512"}};
  }
  if (asked != "portable" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return {"AVX2", {"-mavx2", "-mfma", "-mtune=skylake"}};
  }
#endif
  return {"portable", {}};
}

std::vector<std::string> kernel_flags(const VectorTarget& target) {
  // Never -ffast-math: the kernels rely on NaN and on the order of their sums. -fno-tree-ter keeps
  // the vectors of a pack interleaved, as they are written.
  std::vector<std::string> flags{"-O2",
                                 "-ffp-contract=fast",
                                 "-fno-math-errno",
                                 "-fno-trapping-math",
                                 "-fno-signed-zeros",
                                 "-fno-tree-ter",
                                 "-fopenmp-simd",
                                 "-fno-exceptions",
                                 "-fno-stack-protector"};
  flags.insert(flags.end(), target.flags.begin(), target.flags.end());
#if defined(__x86_64__) && defined(__GLIBC__)
  // glibc has vector forms of atan and erf from version 2.35.
  if (void* vector_math = dlopen("libmvec.so.1", RTLD_LAZY)) {
    if (dlsym(vector_math, "_ZGVdN8v_erff") != nullptr)
      flags.insert(flags.end(), {"-DSF_VECTOR_LIBM", "-l:libmvec.so.1"});
    dlclose(vector_math);
  }
#endif
  return flags;
}

fs::path find_compiler() {
  if (const std::string named = environment("SADDLEFIELD_CXX"); !named.empty()) {
    if (fs::path path = find_program(named); !path.empty()) return path;
    throw Error(fmt::format(
        "SADDLEFIELD_CXX names the C++ compiler '{}', which was not found. Correct it or unset it.",
        named));
  }
  for (const std::string& name :
       {environment("CXX"), std::string("g++"), std::string("c++"), std::string("clang++")}) {
    if (fs::path path = find_program(name); !path.empty()) return path;
  }
  throw Error(
      "no C++ compiler was found, and the CPU kernels are compiled at run time. Install g++, or "
      "set SADDLEFIELD_CXX to a compiler.");
}

// The code is loaded from memory, so a cache that is replaced, read-only or mounted noexec is safe.
Library::Library(const std::string& source, const std::vector<std::string>& flags) {
  const fs::path compiler = find_compiler();
  // The file's size and time stand for its version, without the cost of starting it.
  const std::string key =
      fmt::format("{} {} {} {}\n{}", fs::canonical(compiler).string(), fs::file_size(compiler),
                  fs::last_write_time(compiler).time_since_epoch().count(), flags, source);
  const std::string binary = cached_binary(key, [&] { return compile(compiler, source, flags); });
  descriptor_ = memfd_create("saddlefield-kernels", MFD_CLOEXEC);
  if (write(descriptor_, binary.data(), binary.size()) == std::ssize(binary)) {
    handle_ = dlopen(path().c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (handle_ == nullptr) {
    const char* reason = dlerror();
    close(descriptor_);
    throw Error(fmt::format("cannot load the compiled kernels: {}.",
                            reason == nullptr ? "no room for them in memory" : reason));
  }
}

Library::~Library() {
  dlclose(handle_);
  // The loader knows libraries by path. While it keeps this one, the path must not be used again.
  if (dlopen(path().c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr) close(descriptor_);
}

std::string Library::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

void* Library::symbol(const std::string& name) const { return dlsym(handle_, name.c_str()); }

}  // namespace saddlefield::device
