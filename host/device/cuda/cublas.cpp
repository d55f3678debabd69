#include "device/cuda/cublas.hpp"

#include <cublas_v2.h>
#include <fmt/format.h>

#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

SharedLibrary open_cublas() { return {fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR), "cuBLAS"}; }

void check_cublas(const SharedLibrary& library, cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(fmt::format("cuBLAS failed: {}.", SF_CALL(library, cublasGetStatusString, status)));
}

template <class T, class Gemm>
cublasStatus_t run_gemm(Gemm gemm, cublasHandle_t handle, const Product& p) {
  const T one = 1;
  const T zero = 0;
  return gemm(handle, p.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N,
              p.transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N, p.rows, p.columns, p.depth, &one,
              static_cast<const T*>(p.a), p.a_stride, static_cast<const T*>(p.b), p.b_stride, &zero,
              static_cast<T*>(p.c), p.rows);
}

}  // namespace

std::string describe_cublas() {
  const SharedLibrary library = open_cublas();
  int minor = 0;
  check_cublas(library, SF_CALL(library, cublasGetProperty, MINOR_VERSION, &minor));
  return fmt::format("cuBLAS {}.{}", CUBLAS_VER_MAJOR, minor);
}

Cublas::Cublas(cudaStream_t stream) : library_(open_cublas()) {
  check_cublas(library_, SF_CALL(library_, cublasCreate_v2, &handle_));
  check_cublas(library_, SF_CALL(library_, cublasSetStream_v2, handle_, stream));
  // The pedantic mode keeps every product in its own type, whatever the environment asks for.
  check_cublas(library_, SF_CALL(library_, cublasSetMathMode, handle_, CUBLAS_PEDANTIC_MATH));
}

Cublas::~Cublas() { SF_CALL(library_, cublasDestroy_v2, handle_); }

void Cublas::multiply(const Product& product) const {
  check_cublas(library_,
               product.in_double
                   ? run_gemm<double>(library_.get<decltype(cublasDgemm_v2)>("cublasDgemm_v2"),
                                      handle_, product)
                   : run_gemm<float>(library_.get<decltype(cublasSgemm_v2)>("cublasSgemm_v2"),
                                     handle_, product));
}

}  // namespace saddlefield::device
