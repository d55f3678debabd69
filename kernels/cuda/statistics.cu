#include <cuda_runtime_api.h>

#include <string>

#include "analysis/diagnostics/statistics_with.hpp"
#include "kernels/cuda/statistics.cuh"
#include "saddlefield/error.hpp"

namespace saddlefield::diagnostics {

std::unique_ptr<Statistics> gpu_statistics(const void* device_pointer) {
  cudaPointerAttributes attributes{};
  cudaError_t status = cudaPointerGetAttributes(&attributes, device_pointer);
  if (status == cudaSuccess) status = cudaSetDevice(attributes.device);
  if (status != cudaSuccess) {
    throw Error(std::string("the diagnostics cannot reach the GPU: ") + cudaGetErrorString(status));
  }
  return std::make_unique<StatisticsWith<statistics::ThrustLoops>>(statistics::ThrustLoops{});
}

}  // namespace saddlefield::diagnostics
