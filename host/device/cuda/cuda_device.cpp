#include "device/cuda/cuda_device.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <map>

#include "device/cache.hpp"
#include "device/cuda/cublas.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/cuda/shared_library.hpp"
#include "device/gpu.hpp"
#include "kernels/cuda/initial.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

void check_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, unless it is one that has ended the context.
  throw Error(fmt::format(
      "CUDA could not {}: {}.{}", action, cudaGetErrorString(status),
      status == cudaErrorMemoryAllocation ? " Use fewer particles or a shorter formula." : ""));
}

cudaDeviceProp current_gpu() {
  constexpr int kOldestMajor = 8;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw Error("no NVIDIA driver was found. Install one.");
  if (driver / 1000 < CUDART_VERSION / 1000) {
    throw Error(
        fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}. Update the "
                    "driver, or build with an older toolkit.",
                    driver / 1000, CUDART_VERSION / 1000));
  }
  int ordinal = 0;
  cudaDeviceProp properties{};
  check_cuda(cudaGetDevice(&ordinal), "find a GPU");
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "examine the GPU");
  if (properties.major < kOldestMajor) {
    throw Error(fmt::format("the {} is older than compute capability {}.0. Use a newer GPU.",
                            properties.name, kOldestMajor));
  }
  return properties;
}

/// On the driver's interface, since the runtime's can load a cubin only from CUDA 12.8 on.
class CudaKernels : public GpuKernels {
 public:
  /// The driver may read the image lazily, so it is kept.
  CudaKernels(std::string cubin, cudaStream_t stream) : cubin_(std::move(cubin)), stream_(stream) {
    check(SF_CALL(driver_, cuLibraryLoadData, &library_, cubin_.data(), nullptr, nullptr, 0,
                  nullptr, nullptr, 0),
          "load the kernels");
  }
  CudaKernels(const CudaKernels&) = delete;
  CudaKernels& operator=(const CudaKernels&) = delete;
  ~CudaKernels() override {
    cudaStreamSynchronize(stream_);
    SF_CALL(driver_, cuLibraryUnload, library_);
  }

  void launch(const std::string& name, std::array<unsigned, 2> grid, unsigned threads,
              void** arguments) override {
    CUkernel& kernel = kernels_[name];
    if (kernel == nullptr)
      check(SF_CALL(driver_, cuLibraryGetKernel, &kernel, library_, name.c_str()), "find a kernel");
    // A kernel that is cast to a function takes its context from the stream.
    check(launch_(reinterpret_cast<CUfunction>(kernel), grid[0], grid[1], 1, threads, 1, 1, 0,
                  stream_, arguments, nullptr),
          "launch a kernel");
  }

 private:
  void check(CUresult status, std::string_view action) const {
    if (status == CUDA_SUCCESS) return;
    const char* reason = nullptr;
    SF_CALL(driver_, cuGetErrorString, status, &reason);
    throw Error(fmt::format("CUDA could not {}: {}.", action,
                            reason == nullptr ? "unknown error" : reason));
  }

  SharedLibrary driver_{"libcuda.so.1", "The NVIDIA driver"};
  decltype(&cuLaunchKernel) launch_ = driver_.get<decltype(cuLaunchKernel)>("cuLaunchKernel");
  std::string cubin_;
  cudaStream_t stream_;
  CUlibrary library_ = nullptr;
  std::map<std::string, CUkernel> kernels_;
};

/// All work goes through one stream, which never waits for another thread's.
class CudaDevice : public Gpu {
 public:
  CudaDevice() {
    const cudaDeviceProp properties = current_gpu();
    architecture_ = 10 * properties.major + properties.minor;
    compiler_ = describe_nvrtc();
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "start");
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override {
    cublas_.reset();
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] std::uint64_t capacity() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "measure its memory");
    return free;
  }

  Buffer allocate(std::size_t bytes) override {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes), "allocate memory");
    Buffer buffer(static_cast<std::byte*>(memory), [stream = stream_](std::byte* held) {
      cudaStreamSynchronize(stream);
      cudaFree(held);
    });
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_), "clear memory");
    return buffer;
  }

  void gather(void* target, const void* source, std::size_t bytes, std::size_t count,
              std::size_t pitch) override {
    // A pitched copy takes pitches below 2^31 only.
    if (count > 1 && pitch < (std::size_t{1} << 31)) {
      check_cuda(
          cudaMemcpy2DAsync(target, bytes, source, pitch, bytes, count, cudaMemcpyDefault, stream_),
          "copy");
    } else {
      for (std::size_t k = 0; k < count; ++k) {
        check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(target) + k * bytes,
                                   static_cast<const std::byte*>(source) + k * pitch, bytes,
                                   cudaMemcpyDefault, stream_),
                   "copy");
      }
    }
    check_cuda(cudaStreamSynchronize(stream_), "run the kernels");
  }

  void draw(const kernels::Law& law, std::int64_t first, std::int64_t count, double* cloud,
            std::int64_t stride) override {
    if (count > 0)
      check_cuda(kernels::draw_on_gpu(law, first, count, cloud, stride, stream_),
                 "draw the initial particles");
  }

  std::unique_ptr<GpuKernels> compile(const std::string& source) override {
    const std::string key = fmt::format("{} sm_{}\n{}", compiler_, architecture_, source);
    return std::make_unique<CudaKernels>(
        cached_binary(key, [&] { return compile_cubin(source, architecture_).binary; }), stream_);
  }

  void multiply(const Product& product) override {
    if (!cublas_) cublas_.emplace(stream_);
    cublas_->multiply(product);
  }

  std::function<void()> record(const std::function<void()>& queue) override {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "record a graph");
    queue();
    check_cuda(cudaStreamEndCapture(stream_, &graph), "record a graph");
    cudaGraphExec_t instance = nullptr;
    const cudaError_t status = cudaGraphInstantiateWithFlags(&instance, graph, 0);
    cudaGraphDestroy(graph);
    check_cuda(status, "prepare a graph");
    return
        [owned = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy),
         stream = stream_] { check_cuda(cudaGraphLaunch(owned.get(), stream), "launch a graph"); };
  }

 private:
  int architecture_ = 0;
  std::string compiler_;
  cudaStream_t stream_ = nullptr;
  std::optional<Cublas> cublas_;
};

}  // namespace

std::unique_ptr<Device> open_gpu() { return std::make_unique<CudaDevice>(); }

std::string describe_gpu() {
  const cudaDeviceProp gpu = current_gpu();
  return fmt::format("{}, sm_{}{}, {} GiB", gpu.name, gpu.major, gpu.minor,
                     gpu.totalGlobalMem >> 30);
}

}  // namespace saddlefield::device
