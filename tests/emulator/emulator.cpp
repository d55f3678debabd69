// A fortified longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "emulator/emulator.hpp"

#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <utility>

#include "base/files.hpp"
#include "device/compiler.hpp"
#include "device/cpu_device.hpp"
#include "emulator/thread.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::emulator {
namespace {

using kernels::kLanes;
using kernels::Wide;

/// Runs the threads of a block in turn. A ucontext only starts a fibre: switching with it would
/// cost a system call each time.
class Scheduler {
 public:
  void run(Thread& thread, unsigned threads, const std::function<void()>& kernel) {
    running = this;
    thread_ = &thread;
    kernel_ = &kernel;
    thread.meet = meet;
    const std::span fibres = std::span(fibres_).first(threads);
    for (Fibre& fibre : fibres) fibre.restart();
    for (Meeting meeting = Meeting::kBlock; meeting != Meeting::kEnd;) {
      for (unsigned first = 0; first < threads; first += kLanes) run_warp(first);
      meeting = common_meeting(fibres);
    }
  }

 private:
  struct Fibre {
    static constexpr std::size_t kStackBytes = 1 << 19;

    void restart() {
      if (!stack) stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
      getcontext(&context);
      context.uc_stack = {.ss_sp = stack.get(), .ss_size = kStackBytes};
      makecontext(&context, start, 0);
      has_started = false;
    }

    ucontext_t context;
    std::jmp_buf place;
    bool has_started;
    std::unique_ptr<char[]> stack;
    Meeting meeting;
    Wide sent;
    int source;
    Wide received;
  };

  static void start() {
    (*running->kernel_)();
    meet(Meeting::kEnd, 0, 0);
  }

  static Wide meet(Meeting meeting, Wide value, int source) {
    Fibre& fibre = running->fibres_[running->thread_->in_block.x];
    fibre.meeting = meeting;
    fibre.sent = value;
    fibre.source = source;
    if (_setjmp(fibre.place) == 0) _longjmp(running->home_, 1);
    return fibre.received;
  }

  void resume(Fibre& fibre) {
    if (_setjmp(home_) != 0) return;
    if (std::exchange(fibre.has_started, true)) _longjmp(fibre.place, 1);
    setcontext(&fibre.context);
  }

  static Meeting common_meeting(std::span<const Fibre> fibres) {
    if (std::ranges::count(fibres, fibres[0].meeting, &Fibre::meeting) != std::ssize(fibres)) {
      throw Error("threads wait at different barriers.");
    }
    return fibres[0].meeting;
  }

  /// Runs a warp to its end or to the next barrier of the block. The lanes' order keeps changing.
  void run_warp(unsigned first) {
    const std::span lanes = std::span(fibres_).subspan(first, kLanes);
    for (Meeting meeting = Meeting::kWarp; meeting < Meeting::kBlock;) {
      order_ = (order_ + 13) % kLanes;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        thread_->in_block.x = first + (lane ^ order_);
        resume(lanes[lane ^ order_]);
      }
      meeting = common_meeting(lanes);
      for (Fibre& lane : lanes) lane.received = lanes[lane.source].sent;
    }
  }

  static inline thread_local Scheduler* running = nullptr;
  std::vector<Fibre> fibres_{1024};
  std::jmp_buf home_{};
  Thread* thread_ = nullptr;
  const std::function<void()>* kernel_ = nullptr;
  unsigned order_ = 0;
};

class EmulatedKernels : public device::GpuKernels {
 public:
  EmulatedKernels(const std::string& source, Scheduler& scheduler)
      : library_(read_file(SADDLEFIELD_SOURCE_DIR "/tests/emulator/builtins.hpp") + source,
                 flags()),
        scheduler_(scheduler) {}

  void launch(const std::string& name, std::array<unsigned, 2> grid, unsigned threads,
              void** arguments) override {
    constexpr unsigned kMostBlocksHigh = 65535;
    if (grid[0] == 0 || grid[1] == 0 || grid[1] > kMostBlocksHigh) {
      throw Error(fmt::format("CUDA refuses a grid of {} x {}.", grid[0], grid[1]));
    }
    using Replicas = const kernels::Replica*;
    void* symbol = library_.symbol(name);
    const std::function<void()> kernel = [&] {
      if (name == "sf_resident") {
        call<Replicas, const kernels::Task*, int, Wide>(symbol, arguments,
                                                        std::make_index_sequence<4>());
      } else {
        call<Replicas, kernels::Task>(symbol, arguments, std::make_index_sequence<2>());
      }
    };
    Thread& thread = *static_cast<Thread*>(library_.symbol("sf_thread"));
    // Backwards, since no kernel may count on the order of its blocks.
    for (unsigned block = grid[0] * grid[1]; block-- > 0;) {
      thread.block = {block % grid[0], block / grid[0]};
      scheduler_.run(thread, threads, kernel);
    }
  }

 private:
  template <class... Types, std::size_t... kPlaces>
  static void call(void* symbol, void** arguments, std::index_sequence<kPlaces...> /*places*/) {
    reinterpret_cast<void (*)(Types...)>(symbol)(*static_cast<Types*>(arguments[kPlaces])...);
  }

  static std::vector<std::string> flags() {
    std::vector<std::string> list{"-Og", "-fno-gnu-unique", "-I" SADDLEFIELD_SOURCE_DIR "/tests"};
#ifdef __SANITIZE_ADDRESS__
    list.emplace_back("-fsanitize=address");
#endif
    return list;
  }

  device::Library library_;
  Scheduler& scheduler_;
};

template <class T>
void multiply_plainly(const device::Product& p) {
  const auto entry = [](const void* matrix, bool transposed, kernels::Index stride, int row,
                        int column) {
    return static_cast<const T*>(
        matrix)[transposed ? row * stride + column : column * stride + row];
  };
  for (int column = 0; column < p.columns; ++column) {
    for (int row = 0; row < p.rows; ++row) {
      T sum = 0;
      for (int k = 0; k < p.depth; ++k) {
        sum += entry(p.a, p.transposes_a, p.a_stride, row, k) *
               entry(p.b, p.transposes_b, p.b_stride, k, column);
      }
      static_cast<T*>(p.c)[kernels::Index{column} * p.rows + row] = sum;
    }
  }
}

/// Its memory is the CPU device's.
class EmulatedGpu : public device::Gpu {
 public:
  [[nodiscard]] std::uint64_t capacity() const override { return memory_->capacity(); }
  device::Buffer allocate(std::size_t bytes) override { return memory_->allocate(bytes); }

  void gather(void* target, const void* source, std::size_t bytes, std::size_t count,
              std::size_t pitch) override {
    memory_->gather(target, source, bytes, count, pitch);
  }

  void draw(const kernels::Law& law, std::int64_t first, std::int64_t count, double* cloud,
            std::int64_t stride) override {
    memory_->draw(law, first, count, cloud, stride);
  }

  std::unique_ptr<device::GpuKernels> compile(const std::string& source) override {
    return std::make_unique<EmulatedKernels>(source, scheduler_);
  }

  void multiply(const device::Product& product) override {
    product.in_double ? multiply_plainly<double>(product) : multiply_plainly<float>(product);
  }

  std::function<void()> record(const std::function<void()>& queue) override { return queue; }

 private:
  std::unique_ptr<Device> memory_ = device::open_cpu(1);
  Scheduler scheduler_;
};

}  // namespace

std::unique_ptr<device::Gpu> open() { return std::make_unique<EmulatedGpu>(); }

}  // namespace saddlefield::emulator
