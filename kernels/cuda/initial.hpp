#pragma once

#include <cuda_runtime_api.h>

#include "kernels/common/layout.hpp"

namespace saddlefield::kernels {

struct Law;

/// Draws particles `first` to `first` + `count` of `law` on the GPU, with cuRAND's Philox.
cudaError_t draw_on_gpu(const Law& law, Index first, Index count, double* cloud, Index stride,
                        cudaStream_t stream);

}  // namespace saddlefield::kernels
