#include "engine/stepper.hpp"

#include <algorithm>

namespace saddlefield::engine {

using kernels::Clock;
using kernels::Kernel;

Stepper::Stepper(device::Device& device, const Compiled& compiled, const Scheme& scheme,
                 const Clouds& clouds, bool paces_vary)
    : device_(device),
      compiled_(compiled),
      scheme_(scheme),
      clouds_(clouds),
      ensemble_(device, compiled.plan, scheme, clouds, paces_vary),
      step_(scheme.step(compiled.plan)) {}

void Stepper::install(std::size_t replica, const Constants& constants) {
  const std::size_t entries = ensemble_.spectral_size().entries;
  ensemble_.install(replica, constants);
  if (entries != ensemble_.spectral_size().entries) routine_.reset();
  run(Scheme::describe(), {replica, 1});
}

void Stepper::advance(std::vector<Clock>& clocks) {
  std::uint64_t repeats = 0;
  for (const Clock& clock : clocks)
    repeats = std::max<std::uint64_t>(repeats, clock.stop - clock.next);
  if (clouds_.world().size() > 1) return advance_sharded(clocks, repeats);
  if (!routine_) {
    Launcher launcher(compiled_.plan, ensemble_, {0, clocks.size()});
    for (const kernels::Task& stage : step_) launcher.add(stage);
    routine_ =
        compiled_.module->prepare(launcher.take(), ensemble_.on_device(), compiled_.resident);
  }
  device_.copy(ensemble_.clocks(), clocks.data(), std::span(clocks).size_bytes());
  routine_->run(repeats);
  device_.copy(clocks.data(), ensemble_.clocks(), std::span(clocks).size_bytes());
}

void Stepper::run(Launcher& launcher, Members members) {
  std::vector<device::Launch> launches = launcher.take();
  if (launches.empty()) return;
  compiled_.module
      ->prepare(std::move(launches), ensemble_.on_device().subspan(members.first, members.count),
                false)
      ->run(1);
}

void Stepper::run(const Stages& stages, Members members) {
  Launcher launcher(compiled_.plan, ensemble_, members);
  for (const kernels::Task& stage : stages) {
    if (clouds_.world().size() > 1) {
      run_sharded(stage, members);
    } else {
      launcher.add(stage);
    }
  }
  run(launcher, members);
}

std::vector<double> Stepper::download(const double* source, std::size_t count) const {
  std::vector<double> values(count);
  device_.copy(values.data(), source, count * sizeof(double));
  return values;
}

std::array<Cloud, 2> Stepper::drifts(std::size_t replica) {
  const Clouds scratch(device_, clouds_.world(), clouds_.shapes(), 1, 1);
  const auto use_as_second_bank = [&](const Clouds& clouds, std::size_t number, int bank) {
    for (const int side : {0, 1})
      ensemble_.descriptor(replica).flock[side].cloud[1] = clouds.bank(number, side, bank);
    ensemble_.publish(replica);
  };
  use_as_second_bank(scratch, 0, 0);
  run(scheme_.drift(), {replica, 1});
  use_as_second_bank(clouds_, replica, 1);
  const auto whole = [&](int side) {
    return scratch.sample(scratch.bank(0, side), side, clouds_.shapes()[side].population);
  };
  return {whole(0), whole(1)};
}

Boxes Stepper::bounds(std::size_t replica) {
  run({{.kernel = Kernel::kBounds, .sides = kernels::kBothSides}}, {replica, 1});
  Boxes boxes;
  for (const int side : {0, 1}) {
    const kernels::Flock& flock = ensemble_.descriptor(replica).flock[side];
    const std::size_t ends = 2 * static_cast<std::size_t>(clouds_.shapes()[side].rows);
    const std::vector<double> report = download(flock.report, ends * flock.chunks);
    std::vector<double>& box = boxes[side];
    for (std::size_t end = 0; end < ends; ++end)
      box.push_back(-std::ranges::min(std::span(report).subspan(end * flock.chunks, flock.chunks)));
    clouds_.world().all_reduce_max(box);
    for (std::size_t low = 0; low < ends; low += 2) box[low] = -box[low];
  }
  return boxes;
}

std::array<std::vector<double>, 2> Stepper::observables(std::size_t replica) {
  run({{.kernel = Kernel::kObserve, .sides = kernels::kBothSides}}, {replica, 1});
  std::array<std::vector<double>, 2> means;
  for (const int side : {0, 1}) {
    const kernels::Flock& flock = ensemble_.descriptor(replica).flock[side];
    std::vector<double> sums(compiled_.plan.player[side].observables.outputs);
    if (sums.size() == 1) continue;
    const std::vector<double> report = download(flock.report, sums.size() * flock.chunks);
    for (std::size_t at = 0; at < report.size(); ++at) sums[at / flock.chunks] += report[at];
    clouds_.world().all_reduce_sum(sums);
    for (std::size_t k = 1; k < sums.size(); ++k) means[side].push_back(sums[k] / sums[0]);
  }
  return means;
}

std::vector<double> Stepper::averages(std::size_t replica, int side) {
  const kernels::Flock& flock = ensemble_.descriptor(replica).flock[side];
  return merged(download(flock.averages, flock.moment_count));
}

void Stepper::set_averages(std::size_t replica, int side, const std::vector<double>& averages) {
  const kernels::Flock& flock = ensemble_.descriptor(replica).flock[side];
  std::vector<double> own = averages;
  own.resize(flock.moment_count);
  own[0] *= static_cast<double>(flock.n) / static_cast<double>(flock.population);
  device_.copy(flock.averages, own.data(), own.size() * sizeof(double));
}

}  // namespace saddlefield::engine
