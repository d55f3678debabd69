#pragma once

#include <functional>
#include <vector>

#include "cluster/world.hpp"
#include "io/value.hpp"
#include "run/process.hpp"

namespace saddlefield::run {

using Emit = std::function<void(io::Value)>;

/// Numbered tasks for the worker threads of every rank.
struct Deal {
  std::size_t tasks = 0;
  int workers = 1;  ///< On this rank.
  int threads = 1;  ///< OpenMP's default in each worker.
  /// Runs on a worker. It should throw Interrupted soon after `stop` is true.
  std::function<void(std::size_t task, const Emit& emit, const Stop& stop)> work;
  /// Runs on the calling thread of each rank, many times a second, with what the workers of all
  /// ranks have emitted since. Returns whether to stop.
  std::function<bool(std::vector<io::Value>)> collect;
};

/// Gives each task to the next worker that is free, on any rank. Returns false if it was stopped.
/// A worker's exception stops the rest, and is thrown again on its own rank.
bool deal_tasks(const Deal& deal, const cluster::World& world);

}  // namespace saddlefield::run
