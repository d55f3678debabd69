#include "device/cuda/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <memory>

#include "device/cuda/shared_library.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

SharedLibrary open_nvrtc() {
  return {fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000), "NVRTC"};
}

}  // namespace

std::string describe_nvrtc() {
  int major = 0;
  int minor = 0;
  SF_CALL(open_nvrtc(), nvrtcVersion, &major, &minor);
  return fmt::format("NVRTC {}.{}", major, minor);
}

Cubin compile_cubin(const std::string& source, int architecture, std::vector<std::string> options) {
  const SharedLibrary nvrtc = open_nvrtc();
  Cubin result;
  const auto check = [&](nvrtcResult status) {
    if (status == NVRTC_SUCCESS) return;
    throw Error(fmt::format(
        "NVRTC could not compile the kernels for sm_{}: {}. Check that the toolkit supports this "
        "GPU.\n{}",
        architecture, SF_CALL(nvrtc, nvrtcGetErrorString, status), result.log.substr(0, 4000)));
  };
  nvrtcProgram program = nullptr;
  check(SF_CALL(nvrtc, nvrtcCreateProgram, &program, source.c_str(), "kernels.cu", 0, nullptr,
                nullptr));
  const auto destroy = nvrtc.get<decltype(nvrtcDestroyProgram)>("nvrtcDestroyProgram");
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);

  options.insert(options.end(),
                 {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++20",
                  "--device-as-default-execution-space", "--disable-warnings"});
  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());
  const nvrtcResult compiled =
      SF_CALL(nvrtc, nvrtcCompileProgram, program, static_cast<int>(words.size()), words.data());
  std::size_t size = 0;
  check(SF_CALL(nvrtc, nvrtcGetProgramLogSize, program, &size));
  result.log.resize(size);
  check(SF_CALL(nvrtc, nvrtcGetProgramLog, program, result.log.data()));
  result.log.resize(size - 1);
  check(compiled);
  check(SF_CALL(nvrtc, nvrtcGetCUBINSize, program, &size));
  result.binary.resize(size);
  check(SF_CALL(nvrtc, nvrtcGetCUBIN, program, result.binary.data()));
  return result;
}

}  // namespace saddlefield::device
