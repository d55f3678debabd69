#include "device/device.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "device/cache.hpp"
#include "device/compiler.hpp"
#include "device/cpu_device.hpp"
#include "saddlefield/error.hpp"

#if SADDLEFIELD_HAS_CUDA
#include "device/cuda/cublas.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/cuda/nvrtc.hpp"
#endif

namespace saddlefield::device {
namespace {

#if !SADDLEFIELD_HAS_CUDA
[[noreturn]] std::string describe_gpu() {
  throw Error("this build has no CUDA support. Put nvcc on the PATH and build again.");
}
std::unique_ptr<Device> open_gpu() { describe_gpu(); }
std::string describe_nvrtc() { describe_gpu(); }
std::string describe_cublas() { describe_gpu(); }
#endif

MachineInfo::Item examine(std::string name, const std::function<std::string()>& describe) {
  try {
    return {name, true, describe()};
  } catch (const Error& missing) {
    return {std::move(name), false, missing.what()};
  }
}

}  // namespace

std::unique_ptr<Device> open_device(DeviceKind kind, int threads) {
  if (kind != DeviceKind::kCpu) {
    try {
      return open_gpu();
    } catch (const Error& missing) {
      if (kind == DeviceKind::kCuda) {
        throw Error(fmt::format("compute.device is \"cuda\", but {} Or set it to \"cpu\".",
                                missing.what()));
      }
    }
  }
  return open_cpu(threads);
}

MachineInfo describe_machine() {
  return {{examine("cpu",
                   [] {
                     return fmt::format("{} threads, {} vectors", omp_get_max_threads(),
                                        vector_target().name);
                   }),
           examine("compiler", [] { return find_compiler().string(); }),
           examine("cuda", describe_gpu), examine("nvrtc", describe_nvrtc),
           examine("cublas", describe_cublas),
           examine("cache", [] { return writable_cache_folder().string(); })}};
}

}  // namespace saddlefield::device
