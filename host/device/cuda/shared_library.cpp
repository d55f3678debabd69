#include "device/cuda/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "saddlefield/error.hpp"

namespace saddlefield::device {

SharedLibrary::SharedLibrary(const std::string& file, const std::string& title)
    : handle_(dlopen(file.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr)
    handle_ = dlopen((SADDLEFIELD_CUDA_LIBRARY_DIR "/" + file).c_str(), RTLD_LAZY);
  if (handle_ == nullptr) {
    throw Error(
        fmt::format("{} ({}) was not found. Install the CUDA toolkit, or add its lib64 folder to "
                    "LD_LIBRARY_PATH.",
                    title, file));
  }
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr)
    throw Error(fmt::format("a CUDA library lacks {}. Install a newer toolkit.", name));
  return address;
}

}  // namespace saddlefield::device
