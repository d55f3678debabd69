#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace saddlefield::device {

/// The vector instructions that CPU kernels are compiled for.
struct VectorTarget {
  std::string name;
  std::vector<std::string> flags;
};

/// The widest that this processor has, or a narrower one that SADDLEFIELD_SIMD names.
VectorTarget vector_target();

/// The C++ compiler that SADDLEFIELD_CXX or CXX names, or else one on the PATH. Throws Error.
std::filesystem::path find_compiler();

/// Machine code compiled at run time and loaded into this process.
class Library {
 public:
  /// Compiles `source` with the system's compiler, unless the cache has it.
  Library(const std::string& source, const std::vector<std::string>& flags);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  [[nodiscard]] void* symbol(const std::string& name) const;

 private:
  [[nodiscard]] std::string path() const;

  int descriptor_;
  void* handle_ = nullptr;
};

/// The flags of the CPU kernels, for `target`.
std::vector<std::string> kernel_flags(const VectorTarget& target);

}  // namespace saddlefield::device
