// A step of clouds that are sharded over ranks. Moments are all-reduced. For a sweep, each rank
// keeps its x particles while the features and sums of y's shards go round the ring.

#include <algorithm>

#include "engine/stepper.hpp"

namespace saddlefield::engine {

void Stepper::advance_sharded(std::vector<kernels::Clock>& clocks, std::uint64_t repeats) {
  std::vector<double> calls(clocks.size());
  for (std::uint64_t repeat = 0; repeat < repeats; ++repeat) {
    device_.copy(ensemble_.clocks(), clocks.data(), std::span(clocks).size_bytes());
    run(step_, {0, clocks.size()});
    device_.copy(clocks.data(), ensemble_.clocks(), std::span(clocks).size_bytes());
    for (std::size_t r = 0; r < clocks.size(); ++r) calls[r] = clocks[r].stop == 0 ? 1 : 0;
    clouds_.world().all_reduce_max(calls);
    for (std::size_t r = 0; r < clocks.size(); ++r) {
      if (calls[r] != 0) clocks[r].stop = 0;
    }
    if (std::ranges::none_of(clocks,
                             [](const kernels::Clock& clock) { return clock.next < clock.stop; }))
      return;
  }
}

void Stepper::run_sharded(const kernels::Task& stage, Members members) {
  const cluster::World& world = clouds_.world();
  const bool sweeps = stage.kernel == kernels::Kernel::kSweep && compiled_.plan.sweeps();
  for (int hop = 1; hop <= (sweeps ? world.size() : 1); ++hop) {
    Launcher launcher(compiled_.plan, ensemble_, members);
    if (stage.kernel == kernels::Kernel::kGather) {
      launcher.add_gather(stage);
      run(launcher, members);
      merge_moments(members);
      launcher.add_mix(stage);
    } else {
      launcher.add(stage);
    }
    run(launcher, members);
    for (std::size_t r = members.first; sweeps && r < members.first + members.count; ++r) {
      pass_band(r, stage.bank[1], (world.rank() + world.size() - hop) % world.size());
    }
  }
}

std::vector<double> Stepper::merged(std::vector<double> moments) const {
  if (clouds_.world().size() == 1 || moments.empty()) return moments;
  // A rank without weight has no means.
  for (std::size_t k = 1; k < moments.size(); ++k)
    moments[k] = moments[0] == 0 ? 0 : moments[k] * moments[0];
  clouds_.world().all_reduce_sum(moments);
  for (std::size_t k = 1; moments[0] != 0 && k < moments.size(); ++k) moments[k] /= moments[0];
  return moments;
}

void Stepper::merge_moments(Members members) {
  for (std::size_t r = members.first; r < members.first + members.count; ++r) {
    for (const kernels::Flock& flock : ensemble_.descriptor(r).flock) {
      const std::vector<double> moments = merged(download(flock.moments, flock.moment_count));
      device_.copy(flock.moments, moments.data(), moments.size() * sizeof(double));
    }
  }
}

/// Sends on the shard of y that this rank holds, and takes in that of `owner`.
void Stepper::pass_band(std::size_t replica, int bank, int owner) {
  const plan::Plan& plan = compiled_.plan;
  kernels::Flock& flock = ensemble_.descriptor(replica).flock[1];
  const std::size_t sum_count = plan.player[1].sums * flock.stride;
  const std::size_t feature_bytes = plan.player[1].pair_features * flock.stride * plan.pair_bytes();

  std::vector<double> sums = download(flock.sums, sum_count * flock.slots);
  for (std::size_t at = sum_count; at < sums.size(); ++at) sums[at % sum_count] += sums[at];
  std::vector<double> outgoing(sum_count + feature_bytes / sizeof(double));
  std::copy_n(sums.begin(), sum_count, outgoing.begin());
  device_.copy(outgoing.data() + sum_count, flock.features[bank], feature_bytes);

  std::vector<double> incoming(outgoing.size());
  clouds_.world().ring_exchange(outgoing, incoming);
  std::fill(std::copy_n(incoming.begin(), sum_count, sums.begin()), sums.end(), 0);
  device_.copy(flock.sums, sums.data(), sums.size() * sizeof(double));
  device_.copy(flock.features[bank], incoming.data() + sum_count, feature_bytes);
  flock.n = clouds_.shapes()[1].count_on(owner);
  ensemble_.publish(replica);
}

}  // namespace saddlefield::engine
