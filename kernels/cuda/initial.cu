#include <curand_kernel.h>

#include "kernels/common/initial.hpp"
#include "kernels/cuda/initial.hpp"

namespace saddlefield::kernels {
namespace {

struct CurandPhilox {
  __device__ void operator()(Wide (&words)[4], Wide key) const {
    const uint4 block = curand_Philox4x32_10(make_uint4(words[0], words[1], words[2], words[3]),
                                             make_uint2(key, key >> 32));
    words[0] = block.x;
    words[1] = block.y;
    words[2] = block.z;
    words[3] = block.w;
  }
};

__global__ void draw_cloud(Law law, Index first, Index count, double* cloud, Index stride) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) draw_particle<CurandPhilox>(law, first + i, {cloud + i, stride});
}

}  // namespace

cudaError_t draw_on_gpu(const Law& law, Index first, Index count, double* cloud, Index stride,
                        cudaStream_t stream) {
  constexpr int kThreads = 128;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  draw_cloud<<<blocks, kThreads, 0, stream>>>(law, first, count, cloud, stride);
  return cudaGetLastError();
}

}  // namespace saddlefield::kernels
