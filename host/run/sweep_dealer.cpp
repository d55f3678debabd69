#include "run/sweep_dealer.hpp"

#include <omp.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// The worker threads of one rank.
class Crew {
 public:
  explicit Crew(const Deal& deal) : deal_(deal) {
    for (int k = 0; k < deal.workers; ++k) threads_.emplace_back([this] { serve(); });
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    {
      const std::scoped_lock lock(mutex_);
      stopped_ = closed_ = true;
    }
    changed_.notify_all();
  }

  /// Waits for a task to end, or for `patience`. Gives the idle workers and what was emitted.
  io::Value report(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [&] { return news_; });
    news_ = false;
    return io::Value::table({{"busy", busy_},
                             {"idle", deal_.workers - busy_},
                             {"failed", fault_ != nullptr},
                             {"emitted", io::Value::list(std::exchange(emitted_, {}))}});
  }

  void give(std::size_t task) {
    {
      const std::scoped_lock lock(mutex_);
      waiting_.push_back(task);
      ++busy_;
    }
    changed_.notify_all();
  }

  void stop() { stopped_ = true; }

  void rethrow() {
    const std::scoped_lock lock(mutex_);
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  void serve() {
    omp_set_num_threads(deal_.threads);
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); }), !closed_) {
      const std::size_t task = waiting_.front();
      waiting_.pop_front();
      lock.unlock();
      const std::exception_ptr fault = perform(task);
      lock.lock();
      if (!fault_) fault_ = fault;
      --busy_;
      news_ = true;
      changed_.notify_all();
    }
  }

  std::exception_ptr perform(std::size_t task) {
    const Emit emit = [&](io::Value value) {
      const std::scoped_lock lock(mutex_);
      emitted_.push_back(std::move(value));
    };
    try {
      deal_.work(task, emit, [&] { return stopped_.load(); });
    } catch (const Interrupted&) {
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
    return nullptr;
  }

  const Deal& deal_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::size_t> waiting_;
  std::vector<io::Value> emitted_;
  std::exception_ptr fault_;
  int busy_ = 0;
  bool news_ = true;
  bool closed_ = false;
  std::atomic<bool> stopped_ = false;
  /// Last, so that the threads are joined before what they use is gone.
  std::vector<std::jthread> threads_;
};

std::vector<io::Value> share_reports(io::Value report, const cluster::World& world) {
  if (world.size() == 1) return {std::move(report)};
  world.rendezvous();
  std::vector<io::Value> reports;
  for (const std::string& text : world.all_gather(io::to_json(report, -1))) {
    reports.push_back(io::parse_json(text, {}));
  }
  return reports;
}

}  // namespace

bool deal_tasks(const Deal& deal, const cluster::World& world) {
  // Ranks meet in rounds. All see the same reports, so all deal the same tasks, with no master.
  const std::chrono::milliseconds round(world.size() == 1 ? 50 : 8);
  Crew crew(deal);
  std::size_t next = 0;
  bool stopping = false;
  bool asked = false;
  for (bool busy = true; busy;) {
    io::Value own = crew.report(round);
    own.add("stop", asked);
    const std::vector<io::Value> reports = share_reports(std::move(own), world);
    std::vector<io::Value> emitted;
    busy = false;
    for (const io::Value& report : reports) {
      const std::vector<io::Value>& values = report["emitted"].items();
      emitted.insert(emitted.end(), values.begin(), values.end());
      busy |= report["busy"].integer() > 0;
      stopping |= report["failed"].flag() || report["stop"].flag();
    }
    asked |= deal.collect(std::move(emitted));
    if (stopping) crew.stop();
    // One task to each rank in turn spreads a few tasks over all the machines.
    for (std::int64_t turn = 0, dealt = 1; dealt > 0 && !stopping; ++turn) {
      dealt = 0;
      for (std::size_t rank = 0; rank < reports.size() && next < deal.tasks; ++rank) {
        if (reports[rank]["idle"].integer() <= turn) continue;
        if (std::cmp_equal(rank, world.rank())) crew.give(next);
        ++next;
        ++dealt;
        busy = true;
      }
    }
  }
  crew.rethrow();
  return !stopping;
}

}  // namespace saddlefield::run
