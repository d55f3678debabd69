#include "analysis/distance/tasks.hpp"

#include <omp.h>

#include <exception>
#include <vector>

namespace saddlefield::transport {

int usable_threads(int threads) { return threads > 0 ? threads : omp_get_max_threads(); }

void for_each_task(std::size_t count, int threads, const std::function<void(std::size_t)>& task) {
  if (threads <= 1 || count <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace saddlefield::transport
