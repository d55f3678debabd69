#include "device/gpu.hpp"

#include <algorithm>

#include "device/kernel_text.hpp"
#include "kernels/cuda/launch.hpp"

namespace saddlefield::device {
namespace {

class GpuRoutine : public Routine {
 public:
  GpuRoutine(Gpu& gpu, GpuKernels& kernels, std::vector<Launch> launches,
             std::span<const kernels::Replica> replicas, bool resident)
      : gpu_(gpu), kernels_(kernels), launches_(std::move(launches)), replicas_(replicas) {
    if (!resident) return;
    std::vector<kernels::Task> tasks;
    for (const Launch& launch : launches_) tasks.push_back(launch.task);
    tasks_ = gpu.allocate(std::span(tasks).size_bytes());
    gpu.copy(tasks_.get(), tasks.data(), std::span(tasks).size_bytes());
  }

  void run(std::uint64_t repeats) override {
    if (tasks_) return run_resident(repeats);
    // A graph of about this many kernels hides the cost of launching it.
    constexpr std::size_t kGraphLaunches = 96;
    const std::uint64_t per_graph = kGraphLaunches / launches_.size();
    const bool only_kernels = std::ranges::none_of(
        launches_, [](const Launch& launch) { return launch.product.has_value(); });
    for (; only_kernels && per_graph > 0 && repeats >= per_graph; repeats -= per_graph) {
      if (!replay_) replay_ = gpu_.record([this, per_graph] { queue(per_graph); });
      replay_();
    }
    queue(repeats);
  }

 private:
  void queue(std::uint64_t repeats) {
    const kernels::Replica* replicas = replicas_.data();
    for (std::uint64_t repeat = 0; repeat < repeats; ++repeat) {
      for (Launch& launch : launches_) {
        if (launch.product) {
          gpu_.multiply(*launch.product);
          continue;
        }
        const unsigned blocks =
            (launch.task.teams + kernels::kBlockWarps - 1) / kernels::kBlockWarps;
        std::array<void*, 2> arguments{&replicas, &launch.task};
        kernels_.launch("sf_kernel_" + std::to_string(static_cast<int>(launch.task.kernel)),
                        {blocks, static_cast<unsigned>(replicas_.size())},
                        kernels::kBlockWarps * kernels::kLanes, arguments.data());
      }
    }
  }

  void run_resident(kernels::Wide repeats) {
    // Launches stay short enough for a GPU that also drives a display.
    constexpr kernels::Wide kMostRepeats = 2048;
    const kernels::Replica* replicas = replicas_.data();
    const std::byte* tasks = tasks_.get();
    int count = static_cast<int>(launches_.size());
    for (kernels::Wide done = 0; done < repeats; done += kMostRepeats) {
      kernels::Wide now = std::min(kMostRepeats, repeats - done);
      std::array<void*, 4> arguments{&replicas, &tasks, &count, &now};
      kernels_.launch("sf_resident", {static_cast<unsigned>(replicas_.size()), 1},
                      kernels::kResidentWarps * kernels::kLanes, arguments.data());
    }
  }

  Gpu& gpu_;
  GpuKernels& kernels_;
  std::vector<Launch> launches_;
  std::span<const kernels::Replica> replicas_;
  Buffer tasks_;
  std::function<void()> replay_;
};

class GpuModule : public Module {
 public:
  GpuModule(Gpu& gpu, const std::string& generated)
      : gpu_(gpu), kernels_(gpu.compile(std::string(cuda_kernel_text()) + generated)) {}

  [[nodiscard]] std::unique_ptr<Routine> prepare(std::vector<Launch> launches,
                                                 std::span<const kernels::Replica> replicas,
                                                 bool resident) const override {
    return std::make_unique<GpuRoutine>(gpu_, *kernels_, std::move(launches), replicas, resident);
  }

 private:
  Gpu& gpu_;
  std::unique_ptr<GpuKernels> kernels_;
};

}  // namespace

std::unique_ptr<Module> Gpu::load(const std::string& generated) {
  return std::make_unique<GpuModule>(*this, generated);
}

}  // namespace saddlefield::device
