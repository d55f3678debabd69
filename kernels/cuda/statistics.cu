#include <cuda_runtime_api.h>

#include <string>

#include "analysis/diagnostics/statistics_with.hpp"
#include "kernels/cuda/statistics.cuh"
#include "saddlefield/error.hpp"

namespace saddlefield::diagnostics {
namespace {

void require_success(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw Error(std::string("the diagnostics cannot reach the GPU: ") + cudaGetErrorString(status));
}

void use_device_of(const void* device_pointer) {
  cudaPointerAttributes attributes{};
  require_success(cudaPointerGetAttributes(&attributes, device_pointer));
  require_success(cudaSetDevice(attributes.device));
}

}  // namespace

std::unique_ptr<Statistics> gpu_statistics(const void* device_pointer) {
  use_device_of(device_pointer);
  return std::make_unique<StatisticsWith<statistics::ThrustLoops>>(statistics::ThrustLoops{});
}

CloudView copy_to_host(const CloudView& cloud, std::vector<double>& memory) {
  use_device_of(cloud.coordinates);
  const std::size_t length = (cloud.dim - 1) * cloud.stride + cloud.n;
  memory.resize(length + cloud.n);
  const auto copy = [](double* to, const double* from, std::size_t count) {
    require_success(cudaMemcpy(to, from, count * sizeof(double), cudaMemcpyDeviceToHost));
    return to;
  };
  return {copy(memory.data(), cloud.coordinates, length),
          cloud.weights == nullptr ? nullptr : copy(&memory[length], cloud.weights, cloud.n),
          cloud.n,
          cloud.dim,
          cloud.stride,
          false};
}

}  // namespace saddlefield::diagnostics
