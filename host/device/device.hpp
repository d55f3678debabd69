#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/common/layout.hpp"
#include "saddlefield/experiment.hpp"
#include "saddlefield/plan.hpp"

namespace saddlefield::kernels {
struct Law;
}

namespace saddlefield::device {

/// Device memory. It must not outlive its device.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// C = op(A) op(B) on column-major matrices, as in BLAS.
struct Product {
  bool in_double;
  bool transposes_a;
  bool transposes_b;
  int rows;
  int columns;
  int depth;
  const void* a;
  int a_stride;
  const void* b;
  int b_stride;
  void* c;
};

struct Launch {
  kernels::Task task{};
  /// Modelled time for one replica on one core. It decides how the work is spread, never a result.
  double seconds = 0;
  /// On a GPU, a matrix product in place of the task.
  std::optional<Product> product;
};

/// A list of launches, ready to be repeated.
class Routine {
 public:
  virtual ~Routine() = default;
  /// May return before the work is done. The device's next transfer waits for it.
  virtual void run(std::uint64_t repeats) = 0;
};

/// The compiled kernels of one plan.
class Module {
 public:
  virtual ~Module() = default;
  /// `replicas` is in device memory. `resident` asks a GPU to keep each in one block.
  [[nodiscard]] virtual std::unique_ptr<Routine> prepare(std::vector<Launch> launches,
                                                         std::span<const kernels::Replica> replicas,
                                                         bool resident) const = 0;
};

/// The seam between the schedule and a processor. A device never sees a formula.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual bool is_gpu() const = 0;
  /// The bytes that a simulation may take.
  [[nodiscard]] virtual std::uint64_t capacity() const = 0;

  /// Zeroed, and aligned to 64 bytes.
  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Copies `count` pieces of `bytes`, `pitch` apart in the source, to one run in the target.
  /// Either may be host or device memory.
  virtual void gather(void* target, const void* source, std::size_t bytes, std::size_t count,
                      std::size_t pitch) = 0;
  void copy(void* target, const void* source, std::size_t bytes) {
    gather(target, source, bytes, 1, bytes);
  }

  /// Compiles the kernels followed by `generated`, or finds them in the cache.
  virtual std::unique_ptr<Module> load(const std::string& generated) = 0;
  /// Draws particles `first` to `first` + `count` of a law whose arrays are in device memory.
  virtual void draw(const kernels::Law& law, std::int64_t first, std::int64_t count, double* cloud,
                    std::int64_t stride) = 0;
};

/// With kAuto, a GPU if one can be used, else the CPU. kCuda throws Error, naming what is missing.
std::unique_ptr<Device> open_device(DeviceKind kind, int threads);

MachineInfo describe_machine();

}  // namespace saddlefield::device
