#include "engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "engine/initial.hpp"
#include "engine/step_size.hpp"

namespace saddlefield::engine {
namespace {

Experiment without_particles(const Experiment& experiment) {
  return {.payoff = experiment.payoff,
          .x = {experiment.x.domain, experiment.x.n, {}},
          .y = {experiment.y.domain, experiment.y.n, {}},
          .dynamics = experiment.dynamics,
          .compute = experiment.compute,
          .origins = experiment.origins};
}

std::size_t count_replicas(std::span<const Experiment> batch) {
  std::size_t count = 0;
  for (const Experiment& experiment : batch) count += experiment.dynamics.replicas;
  if (count == 0 || count > kernels::kMaxReplicas) {
    throw InputError(fmt::format("{} asks for {} replicas at once. Use from 1 to the limit of {}.",
                                 batch[0].where("dynamics.replicas"), count,
                                 kernels::kMaxReplicas));
  }
  return count;
}

/// The clouds' shapes, once it is known that the run fits in the device's memory.
Shapes affordable_shapes(std::span<const Experiment> batch, const plan::Ladder& ladder,
                         const Scheme& scheme, const device::Device& device, int ranks) {
  constexpr std::size_t kMostParticles = 2'000'000'000;
  const Experiment& experiment = batch[0];
  for (const auto& [name, player] : {std::pair{"x", &experiment.x}, {"y", &experiment.y}}) {
    const bool is_given = player->init.kind == InitialLaw::Kind::kGiven;
    if (player->n == 0 || player->n > kMostParticles || player->domain.dim > kernels::kMaxDim ||
        (is_given && player->init.particles.coordinates.size() != player->n * player->domain.dim)) {
      throw InputError(fmt::format(
          "{} has {} particles in dimension {}. The limits are {} and {}, and given particles must "
          "match both.",
          experiment.where(name), player->n, player->domain.dim, kMostParticles, kernels::kMaxDim));
    }
  }
  const double bytes =
      static_cast<double>(count_replicas(batch)) *
      static_cast<double>(bytes_per_replica(experiment, ladder.plan(0), scheme, {}, ranks));
  if (const auto capacity = static_cast<double>(device.capacity()); bytes > capacity) {
    throw InputError(fmt::format(
        "{}: the run needs {:.3g} GB, past this {}'s memory limit of {:.3g} GB. Use fewer "
        "particles or replicas.",
        experiment.where("x.n"), bytes / 1e9, device.is_gpu() ? "GPU" : "machine", capacity / 1e9));
  }
  return shapes_of(experiment, ladder.plan(0).setting.weighted, ranks);
}

Shapes sample_shapes(const Shapes& whole, std::size_t most) {
  const auto sampled = [&](const CloudShape& shape) {
    return CloudShape(std::min(shape.population, static_cast<Index>(most)), shape.dim,
                      shape.rows > shape.dim);
  };
  return {sampled(whole[0]), sampled(whole[1])};
}

}  // namespace

Engine::Engine(std::span<const Experiment> batch, std::unique_ptr<device::Device> device,
               const EngineOptions& options)
    : experiment_(without_particles(batch[0])),
      device_(std::move(device)),
      game_(batch[0]),
      ladder_(batch[0], game_, device_->is_gpu()),
      scheme_(experiment_.dynamics, options.coupling),
      expansions_(ladder_, experiment_),
      probe_size_(game_, std::max(experiment_.x.n, experiment_.y.n)),
      clouds_(*device_, options.world,
              affordable_shapes(batch, ladder_, scheme_, *device_, options.world.size()),
              count_replicas(batch), scheme_.banks()),
      samples_(*device_, {}, sample_shapes(clouds_.shapes(), probe_size_.particles), 1, 1),
      runners_(clouds_.replicas()),
      clocks_(clouds_.replicas()) {
  enrol(batch, options);
  if (options.state != nullptr) {
    restore(*options.state);
    return;
  }
  for (std::size_t r = 0; r < runners_.size(); r += unit_of(r).count) review(unit_of(r));
}

void Engine::enrol(std::span<const Experiment> batch, const EngineOptions& options) {
  std::size_t next = 0;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Experiment& experiment = batch[index];
    const int copy = options.coupling ? static_cast<int>(index) : 0;
    const formula::Game game = index == 0 ? game_ : formula::Game(experiment);
    Timetable timetable =
        settle_timetable(experiment, game, initial_sample(experiment, options.draw_equilibrium));
    // Coupled copies must keep one pace, which is the first's.
    if (copy == 1) timetable = runners_[0].member->timetable;
    paces_vary_ = paces_vary_ || timetable.varies();
    const auto member =
        std::make_shared<const Member>(Member{game, timetable, timetable.total_steps()});
    for (std::size_t number = 0; number < experiment.dynamics.replicas; ++number) {
      const std::size_t replica = options.coupling ? 2 * number + copy : next++;
      runners_[replica] = {
          .member = member, .number = number, .partner = options.coupling ? 1 - 2 * copy : 0};
      for (int side = 0; options.state == nullptr && side < 2; ++side) {
        const Player& player = experiment.player(static_cast<Side>(side));
        const kernels::Address address = initial_address(experiment, side, number, copy);
        if (player.init.kind == InitialLaw::Kind::kEquilibrium) {
          clouds_.write(
              replica, side,
              options.draw_equilibrium(experiment, static_cast<Side>(side), player.n, address));
        } else {
          start_cloud(*device_, clouds_, replica, side, player, address);
        }
      }
    }
  }
}

Members Engine::unit_of(std::size_t replica) const {
  const int partner = runners_[replica].partner;
  return {replica - (partner < 0 ? 1 : 0), partner == 0 ? 1U : 2U};
}

Engine::Rung& Engine::rung(std::size_t index) {
  const plan::Plan& plan = ladder_.plan(index);
  if (const auto known = rungs_.find(&plan); known != rungs_.end()) return known->second;
  // One block of a GPU does a step this short in about the time that launching it would take.
  constexpr double kLongestResidentStep = 25e-6;
  const Stopwatch stopwatch(compile_seconds_);
  plan::Needs needs = scheme_.needs();
  needs.resident =
      device_->is_gpu() && !needs.couples && !plan.uses_cublas() && clouds_.world().size() == 1 &&
      plan::Cost(plan, {}).step(experiment_.x.n, experiment_.y.n) < kLongestResidentStep;
  if (plan.sweeps() && !plan.uses_products && !device_->is_gpu()) {
    needs.useful_columns = static_cast<int>(
        std::bit_ceil(std::clamp<std::size_t>(experiment_.y.n, 16, needs.useful_columns)));
  }
  Rung& added =
      rungs_.emplace(&plan, Rung{{plan, needs.resident, device_->load(plan::emit(plan, needs))}})
          .first->second;
  added.checker = std::make_unique<Stepper>(*device_, added.compiled, scheme_, samples_, false);
  return added;
}

Stepper& Engine::stepper_of(std::size_t replica) {
  return *rung(runners_[replica].choice.rung).stepper;
}

void Engine::advance_to(std::span<const std::uint64_t> steps) {
  gathered_views_.clear();
  for (;;) {
    bool is_finished = true;
    for (std::size_t r = 0; r < runners_.size(); ++r) {
      const Runner& runner = runners_[r];
      if (runner.failure || runner.step >= steps[r]) continue;
      if (runner.step >= runner.next_review) review(unit_of(r));
      is_finished = false;
    }
    if (is_finished) return;
    for (const std::size_t replica : run_leg(steps)) {
      if (runners_[replica].partner >= 0) answer(unit_of(replica));
    }
  }
}

std::vector<std::size_t> Engine::run_leg(std::span<const std::uint64_t> targets) {
  std::vector<std::size_t> callers;
  std::vector<std::vector<double>> times(paces_vary_ ? runners_.size() : 0);
  for (auto& [plan, rung] : rungs_) {
    const auto takes_part = [&, &plan = plan](std::size_t r) {
      const Runner& runner = runners_[r];
      return !runner.failure && runner.step < std::min(targets[r], runner.next_review) &&
             &ladder_.plan(runner.choice.rung) == plan;
    };
    bool has_work = false;
    for (std::size_t r = 0; r < runners_.size(); ++r) {
      const Runner& runner = runners_[r];
      clocks_[r] = {};
      if (!takes_part(r)) continue;
      has_work = true;
      clocks_[r] = {runner.step, std::min(targets[r], runner.next_review), 0, runner.step};
      if (!paces_vary_) continue;
      clocks_[r].stop =
          std::min<std::uint64_t>(clocks_[r].stop, runner.step + Ensemble::kMostPaces);
      std::vector<kernels::Pace> paces;
      times[r] = {runner.time};
      for (std::uint64_t step = runner.step; step < clocks_[r].stop; ++step) {
        paces.push_back(runner.member->timetable.pace(times[r].back()));
        times[r].push_back(runner.member->timetable.time_after(step, times[r].back()));
      }
      rung.stepper->ensemble().set_paces(r, paces);
    }
    if (!has_work) continue;
    rung.stepper->advance(clocks_);
    for (std::size_t r = 0; r < runners_.size(); ++r) {
      if (!takes_part(r)) continue;
      Runner& runner = runners_[r];
      runner.time = paces_vary_ ? times[r][clocks_[r].next - runner.step]
                                : runner.member->timetable.time_at(clocks_[r].next);
      runner.step = clocks_[r].next;
      if (clocks_[r].stop == 0) callers.push_back(r);
    }
  }
  return callers;
}

Cloud Engine::cloud(int side, std::size_t replica) const {
  return clouds_.cloud(replica, side, clouds_.shapes()[side].population);
}

CloudView Engine::view(int side, std::size_t replica) {
  const CloudShape& shape = clouds_.shapes()[side];
  CloudView view{clouds_.bank(replica, side),
                 nullptr,
                 static_cast<std::size_t>(shape.population),
                 static_cast<std::size_t>(shape.dim),
                 static_cast<std::size_t>(shape.stride),
                 device_->is_gpu()};
  if (clouds_.world().size() > 1) {
    std::vector<double>& whole = gathered_views_[{replica, side}];
    whole.resize(view.n * shape.rows);
    clouds_.read(view.coordinates, side, whole.data());
    view = {whole.data(), nullptr, view.n, view.dim, view.n, false};
  } else if (view.on_gpu) {
    // A transfer waits for the kernels that write the cloud, which other streams do not.
    double first = 0;
    device_->copy(&first, view.coordinates, sizeof first);
  }
  if (shape.rows > shape.dim) view.weights = view.coordinates + view.dim * view.stride;
  return view;
}

std::vector<double> Engine::observables(std::size_t replica) {
  std::vector<double> values;
  if (game_.observable_count() == 0) return values;
  const auto means = stepper_of(replica).observables(replica);
  std::array<std::size_t, 2> next{};
  for (std::size_t k = 0; k < game_.observable_count(); ++k) {
    const int side = static_cast<int>(game_.observable_side(k));
    values.push_back(means[side][next[side]++]);
  }
  return values;
}

Array Engine::drift(int side, std::size_t replica) {
  if (runners_[replica].step >= runners_[replica].next_review && !runners_[replica].failure)
    review(unit_of(replica));
  Cloud drifts = std::move(stepper_of(replica).drifts(replica)[side]);
  return {{drifts.size(), drifts.dim}, std::move(drifts.coordinates)};
}

PlanSummary Engine::summary() const {
  const Runner& costliest = *std::ranges::max_element(
      runners_, {}, [](const Runner& runner) { return runner.choice.rung; });
  PlanSummary summary = summarise(experiment_, ladder_, scheme_, costliest.choice, runners_.size());
  summary.error = std::ranges::max_element(runners_, {}, &Runner::error)->error;
  summary.dt = runners_[0].member->timetable.dt(0);
  summary.steps = runners_[0].member->total_steps;
  return summary;
}

}  // namespace saddlefield::engine
