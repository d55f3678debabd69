#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "device/cuda/shared_library.hpp"
#include "device/device.hpp"

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's name.

namespace saddlefield::device {

/// Matrix products on one stream, in the full precision of their type.
class Cublas {
 public:
  explicit Cublas(cudaStream_t stream);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  void multiply(const Product& product) const;

 private:
  SharedLibrary library_;
  cublasContext* handle_ = nullptr;
};

/// cuBLAS's version. Throws Error if it is missing.
std::string describe_cublas();

}  // namespace saddlefield::device
