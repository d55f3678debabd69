#include "device/cpu_device.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "device/compiler.hpp"
#include "device/contention.hpp"
#include "device/kernel_text.hpp"
#include "kernels/common/initial.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::device {
namespace {

using RunTeam = void (*)(const kernels::Replica&, const kernels::Task&, int);

/// Shorter work than this is not worth a barrier between threads.
constexpr double kShortestShared = 8e-6;

/// While it lives, this thread treats subnormal numbers as zero. A narrow Gaussian makes many, and
/// each costs some processors over a hundred cycles.
class FlushingSubnormals {
#ifdef __x86_64__
 public:
  FlushingSubnormals() { __builtin_ia32_ldmxcsr(kFlushAndMaskExceptions); }
  FlushingSubnormals(const FlushingSubnormals&) = delete;
  FlushingSubnormals& operator=(const FlushingSubnormals&) = delete;
  ~FlushingSubnormals() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  static constexpr unsigned kFlushAndMaskExceptions = 0x9fc0;
  unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

class CpuRoutine : public Routine {
 public:
  CpuRoutine(RunTeam run_team, std::vector<Launch> launches,
             std::span<const kernels::Replica> replicas, int threads)
      : run_team_(run_team),
        launches_(std::move(launches)),
        replicas_(replicas),
        threads_(threads) {
    double longest = 0;
    for (const Launch& launch : launches_) {
      seconds_ += launch.seconds;
      if (launch.task.teams > 1) longest = std::max(longest, launch.seconds);
    }
    const bool replicas_fill_threads =
        std::ssize(replicas) % threads == 0 || std::ssize(replicas) >= 4L * threads;
    shares_teams_ = threads > 1 && longest > kShortestShared && !replicas_fill_threads;
    contention_ = Contention(seconds_ * static_cast<double>(replicas.size()));
  }

  void run(std::uint64_t repeats) override {
    if (shares_teams_) {
      contention_.run(
          repeats, [&](std::uint64_t count) { run_together(count); },
          [&](std::uint64_t count) { run_alone(replicas_, count); });
    } else if (threads_ > 1 && replicas_.size() > 1 &&
               seconds_ * static_cast<double>(repeats * replicas_.size()) > kShortestShared) {
      // Coupled replicas wait for each other after every launch, so one thread takes both.
      const std::size_t unit = replicas_[0].partner == 0 ? 1 : 2;
#pragma omp parallel for schedule(guided) num_threads(threads_)
      for (std::size_t first = 0; first < replicas_.size(); first += unit)
        run_alone(replicas_.subspan(first, unit), repeats);
    } else {
      run_alone(replicas_, repeats);
    }
  }

 private:
  void run_alone(std::span<const kernels::Replica> replicas, std::uint64_t repeats) const {
    [[maybe_unused]] const FlushingSubnormals flushing;
    for (std::uint64_t repeat = 0; repeat < repeats; ++repeat) {
      for (const Launch& launch : launches_) {
        for (const kernels::Replica& replica : replicas) {
          for (int team = 0; team < launch.task.teams; ++team)
            run_team_(replica, launch.task, team);
        }
      }
    }
  }

  void run_together(std::uint64_t repeats) const {
#pragma omp parallel num_threads(threads_)
    {
      [[maybe_unused]] const FlushingSubnormals flushing;
      for (std::uint64_t repeat = 0; repeat < repeats; ++repeat) {
        for (const Launch& launch : launches_) share(launch);
      }
    }
  }

  void share(const Launch& launch) const {
    const int teams = launch.task.teams;
    const std::int64_t count = teams * std::ssize(replicas_);
    // Short launches are dealt evenly, which keeps each thread's particles in its own cache.
    if (launch.seconds < 100 * kShortestShared) {
#pragma omp for schedule(static)
      for (std::int64_t k = 0; k < count; ++k)
        run_team_(replicas_[k / teams], launch.task, static_cast<int>(k % teams));
    } else {
#pragma omp for schedule(dynamic)
      for (std::int64_t k = 0; k < count; ++k)
        run_team_(replicas_[k / teams], launch.task, static_cast<int>(k % teams));
    }
  }

  RunTeam run_team_;
  std::vector<Launch> launches_;
  std::span<const kernels::Replica> replicas_;
  int threads_;
  double seconds_ = 0;
  bool shares_teams_;
  Contention contention_{0};
};

class CpuModule : public Module {
 public:
  CpuModule(const std::string& generated, int threads)
      : library_(std::string(cpu_kernel_text()) + generated, kernel_flags(vector_target())),
        threads_(threads) {}

  [[nodiscard]] std::unique_ptr<Routine> prepare(std::vector<Launch> launches,
                                                 std::span<const kernels::Replica> replicas,
                                                 bool /*resident*/) const override {
    return std::make_unique<CpuRoutine>(run_team_, std::move(launches), replicas, threads_);
  }

 private:
  Library library_;
  RunTeam run_team_ = reinterpret_cast<RunTeam>(library_.symbol("sf_run_team"));
  int threads_;
};

class CpuDevice : public Device {
 public:
  explicit CpuDevice(int threads) : threads_(threads > 0 ? threads : omp_get_max_threads()) {}

  [[nodiscard]] bool is_gpu() const override { return false; }

  [[nodiscard]] std::uint64_t capacity() const override {
    auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
      bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
    if (std::uint64_t allowed = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> allowed)
      bytes = std::min(bytes, allowed);
    return bytes;
  }

  Buffer allocate(std::size_t bytes) override {
    constexpr std::size_t kSmallestMapped = 1 << 18;
    constexpr std::align_val_t kAlignment{64};
    if (bytes < kSmallestMapped) {
      return {static_cast<std::byte*>(std::memset(operator new(bytes, kAlignment), 0, bytes)),
              [=](std::byte* memory) { operator delete(memory, kAlignment); }};
    }
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw Error(fmt::format("out of memory, asking for {} bytes. Use fewer particles.", bytes));
    madvise(memory, bytes, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(memory), [=](std::byte* mapped) { munmap(mapped, bytes); }};
  }

  void gather(void* target, const void* source, std::size_t bytes, std::size_t count,
              std::size_t pitch) override {
    for (std::size_t k = 0; bytes > 0 && k < count; ++k) {
      std::memcpy(static_cast<std::byte*>(target) + k * bytes,
                  static_cast<const std::byte*>(source) + k * pitch, bytes);
    }
  }

  std::unique_ptr<Module> load(const std::string& generated) override {
    return std::make_unique<CpuModule>(generated, threads_);
  }

  void draw(const kernels::Law& law, std::int64_t first, std::int64_t count, double* cloud,
            std::int64_t stride) override {
#pragma omp parallel for num_threads(threads_) if (count * law.dim > 10000)
    for (std::int64_t i = 0; i < count; ++i)
      kernels::draw_particle<kernels::OwnPhilox>(law, first + i, {cloud + i, stride});
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Device> open_cpu(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace saddlefield::device
