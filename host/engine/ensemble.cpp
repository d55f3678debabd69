#include "engine/ensemble.hpp"

#include <algorithm>
#include <numeric>

#include "engine/arena.hpp"
#include "engine/initial.hpp"

namespace saddlefield::engine {
namespace {

using kernels::Flock;
using kernels::Replica;

/// Each of a replica's programs with the place of its code.
std::vector<std::pair<const formula::Program*, kernels::Code*>> programs_of(const plan::Plan& plan,
                                                                            Replica& replica) {
  std::vector programs{std::pair{&plan.slopes, &replica.pair_code}};
  for (const int side : {0, 1}) {
    const plan::Plan::Player& player = plan.player[side];
    Flock& flock = replica.flock[side];
    programs.insert(programs.end(), {{&player.features, &flock.feature_code},
                                     {&player.gradient, &flock.gradient_code},
                                     {&player.observables, &flock.observable_code}});
  }
  return programs;
}

void reserve_sweep(Arena& arena, const plan::Plan& plan, const Scheme& scheme,
                   const Geometry& geometry, const Shapes& shapes, Replica& replica) {
  for (const int side : {0, 1}) {
    const plan::Plan::Player& player = plan.player[side];
    Flock& flock = replica.flock[side];
    for (int bank = 0; bank < (scheme.remembers() ? 2 : 1); ++bank) {
      arena.reserve(flock.features[bank], player.pair_features * shapes[side].stride,
                    plan.pair_bytes());
    }
    arena.reserve(flock.sums,
                  Index{geometry.player[side].slots} * player.sums * shapes[side].stride);
    arena.reserve(replica.tile_sums[side], player.sums * geometry.player[side].tile,
                  plan.pair_bytes());
  }
  arena.reserve(replica.tile,
                std::max(plan.forms.size(), plan.slopes.outputs) * geometry.player[0].tile *
                    geometry.player[1].tile,
                plan.pair_bytes());
}

void reserve_moments(Arena& arena, const plan::Plan& plan, const Geometry& geometry,
                     const plan::SpectralSize& spectral, Replica& replica) {
  for (const int side : {0, 1}) {
    Flock& flock = replica.flock[side];
    const std::size_t count = plan.player[side].moments + spectral.terms[side];
    const std::size_t chunks = geometry.player[side].chunks;
    flock.moment_count = static_cast<int>(count);
    arena.reserve(flock.partials, count * chunks);
    arena.reserve(flock.report, std::max({count, plan.player[side].observables.outputs,
                                          2 * plan.setting.domains[side].dim + 2}) *
                                    chunks);
    // A whole team may read from any moment on.
    arena.reserve(flock.moments, count + kernels::kLanes);
    for (double** array : {&flock.averages, &flock.field}) arena.reserve(*array, count);
  }
}

/// The separable and spectral coefficients, with a row for each moment of `side`.
void fill_mixing(Arena& arena, const plan::Plan& plan, const std::vector<double>& separable,
                 const plan::Expansion& expansion, int side, Flock& flock) {
  const auto for_each_entry = [&](auto visit) {
    for (std::size_t k = 0; k < separable.size(); ++k) {
      const auto& feature = plan.separation.entries[k].feature;
      visit(1 + feature[side], 1 + feature[1 - side], separable[k]);
    }
    for (const auto& entry : expansion.entries) {
      visit(plan.player[side].moments + entry.term[side],
            plan.player[1 - side].moments + entry.term[1 - side], entry.value);
    }
  };
  flock.mixing.rows = plan.player[side].moments;
  if (expansion.factors.rank == 0)
    flock.mixing.rows += static_cast<int>(expansion.size().terms[side]);
  std::vector<int> starts(flock.mixing.rows + 1);
  for_each_entry([&](int row, int, double) { ++starts[row + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  std::vector<int> columns(starts.back());
  std::vector<double> values(starts.back());
  for_each_entry([&](int row, int column, double value) {
    columns[next[row]] = column;
    values[next[row]++] = value;
  });
  arena.fill(flock.mixing.starts, starts);
  arena.fill(flock.mixing.columns, columns);
  arena.fill(flock.mixing.values, values);
}

void fill_factors(Arena& arena, const plan::Expansion& expansion, int side, Flock& flock) {
  flock.factored = {.rank = static_cast<int>(expansion.factors.rank),
                    .crossed = expansion.factors.crossed};
  for (int axis = 0; axis < 2 && flock.factored.rank > 0; ++axis) {
    const int rows = expansion.axes[side][expansion.partner_of(axis)].size;
    const int columns = expansion.axes[1 - side][axis].size;
    std::vector<double> values;
    for (std::size_t r = 0; r < expansion.factors.rank; ++r) {
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
          values.push_back(expansion.factor(r, side, row, axis, column));
        if (axis == 1) values.resize(round_up(std::ssize(values), kernels::kLanes));
      }
    }
    arena.fill(flock.factored.values[axis], values);
  }
}

}  // namespace

Ensemble::Ensemble(device::Device& device, const plan::Plan& plan, const Scheme& scheme,
                   const Clouds& clouds, bool paces_vary)
    : device_(device),
      plan_(plan),
      geometry_(plan, clouds.shapes()),
      descriptors_(clouds.replicas()),
      installed_(clouds.replicas()) {
  Arena arena;
  Replica common{.pace_stride = paces_vary ? 1 : 0};
  for (const auto& [program, code] : programs_of(plan, common)) {
    if (!plan::is_interpreted(plan, *program)) continue;
    arena.fill(code->instructions, program->instructions);
    arena.fill(code->operands, program->operands);
    code->length = static_cast<int>(program->instructions.size());
  }
  for (const int side : {0, 1})
    arena.fill(common.flock[side].walls, walls_of(plan.setting.domains[side]));
  arena.reserve(device_descriptors_, descriptors_.size());
  arena.reserve(clocks_, descriptors_.size());
  for (Replica& replica : descriptors_) {
    reserve_sweep(arena, plan, scheme, geometry_, clouds.shapes(), replica);
    arena.reserve(replica.paces, paces_vary ? kMostPaces : 1);
  }
  shared_ = arena.allocate(device);

  const int rank = clouds.world().rank();
  for (std::size_t r = 0; r < descriptors_.size(); ++r) {
    Replica& replica = descriptors_[r];
    replica.clock = clocks_ + r;
    replica.pace_stride = common.pace_stride;
    const auto codes = programs_of(plan, common);
    const auto own_codes = programs_of(plan, replica);
    for (std::size_t k = 0; k < codes.size(); ++k) *own_codes[k].second = *codes[k].second;
    for (const int side : {0, 1}) {
      const CloudShape& shape = clouds.shapes()[side];
      const Geometry::Player& cut = geometry_.player[side];
      Flock& flock = replica.flock[side];
      flock.n = shape.count_on(rank);
      flock.stride = shape.stride;
      flock.population = shape.population;
      flock.first_particle = rank * shape.stride;
      flock.chunk_size = cut.chunk_size;
      flock.chunks = cut.chunks;
      flock.slots = cut.slots;
      flock.bands = cut.bands;
      flock.band_size = cut.band_size;
      flock.walls = common.flock[side].walls;
      for (const int bank : {0, 1}) flock.cloud[bank] = clouds.bank(r, side, bank);
    }
  }
  device.copy(device_descriptors_, descriptors_.data(), std::span(descriptors_).size_bytes());
}

std::size_t Ensemble::bytes_per_replica(const plan::Plan& plan, const Scheme& scheme,
                                        const Shapes& shapes, const plan::SpectralSize& spectral) {
  const Geometry geometry(plan, shapes);
  Arena arena;
  Replica replica{};
  reserve_sweep(arena, plan, scheme, geometry, shapes, replica);
  reserve_moments(arena, plan, geometry, spectral, replica);
  const std::size_t entries = spectral.entries + plan.separation.entries.size();
  return arena.bytes() + 2 * entries * (sizeof(int) + sizeof(double)) + sizeof(Replica);
}

void Ensemble::install(std::size_t replica, const Constants& constants) {
  Replica& descriptor = descriptors_[replica];
  descriptor.seed = constants.seed;
  descriptor.number = static_cast<kernels::Word>(constants.number);
  descriptor.partner = constants.partner;
  std::vector<double> parameters(constants.parameters.begin(), constants.parameters.end());
  parameters.insert(parameters.end(), constants.frame->reference.begin(),
                    constants.frame->reference.end());

  Arena arena;
  for (const auto& [program, code] : programs_of(plan_, descriptor)) {
    arena.fill(code->uniforms,
               formula::evaluate_uniforms(plan_.graph, program->uniforms, parameters));
  }
  std::vector<formula::Id> entries;
  for (const auto& entry : plan_.separation.entries) entries.push_back(entry.value);
  const std::vector<double> separable =
      formula::evaluate_uniforms(plan_.graph, entries, parameters);
  const plan::Expansion none;
  const plan::Expansion& expansion = constants.expansion == nullptr ? none : *constants.expansion;
  for (const int side : {0, 1}) {
    Flock& flock = descriptor.flock[side];
    arena.fill(flock.leash, (plan_.expands() ? constants.frame->short_leash
                                             : constants.frame->long_leash)[side]);
    fill_mixing(arena, plan_, separable, expansion, side, flock);
    fill_factors(arena, expansion, side, flock);
    std::ranges::copy(expansion.axes[side], flock.axes);
  }
  reserve_moments(arena, plan_, geometry_, expansion.size(), descriptor);
  if (expansion.size().entries > spectral_size_.entries) spectral_size_ = expansion.size();
  installed_[replica] = arena.allocate(device_);
  publish(replica);
}

void Ensemble::set_paces(std::size_t replica, const std::vector<kernels::Pace>& paces) {
  device_.copy(const_cast<kernels::Pace*>(descriptors_[replica].paces), paces.data(),
               std::span(paces).size_bytes());
}

void Ensemble::publish(std::size_t replica) {
  device_.copy(device_descriptors_ + replica, &descriptors_[replica], sizeof(Replica));
}

}  // namespace saddlefield::engine
