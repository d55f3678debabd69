#pragma once

#include <cstddef>
#include <functional>

namespace saddlefield::transport {

/// `threads`, or for 0 all that the process may use.
int usable_threads(int threads);

/// Calls `task` with each index below `count`, on up to `threads` threads. If any throw, the
/// exception of the lowest index is passed on.
void for_each_task(std::size_t count, int threads, const std::function<void(std::size_t)>& task);

}  // namespace saddlefield::transport
