#pragma once

#include <array>
#include <functional>

#include "device/device.hpp"

namespace saddlefield::device {

/// The kernels of one module, on a real or an emulated GPU.
class GpuKernels {
 public:
  virtual ~GpuKernels() = default;
  /// Queues the kernel called `name`, as cudaLaunchKernel does.
  virtual void launch(const std::string& name, std::array<unsigned, 2> grid, unsigned threads,
                      void** arguments) = 0;
};

/// What a GPU adds to a Device. How launches become grids and graphs is written once, above it.
class Gpu : public Device {
 public:
  [[nodiscard]] bool is_gpu() const final { return true; }
  std::unique_ptr<Module> load(const std::string& generated) final;

  /// Compiles a whole source text.
  virtual std::unique_ptr<GpuKernels> compile(const std::string& source) = 0;
  /// Queues a matrix product, with no loss of precision to TF32.
  virtual void multiply(const Product& product) = 0;
  /// Records the kernels that `queue` launches, and gives a function that queues them again.
  virtual std::function<void()> record(const std::function<void()>& queue) = 0;
};

}  // namespace saddlefield::device
