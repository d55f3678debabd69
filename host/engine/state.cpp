// The engine's state as named arrays. Checkpoints hold these, so their layout is a released format:
//   x, y            (replicas, rows, n): the coordinates and then, if there are any, the weights
//   x_past, y_past  the same for the remembered sample of an averaged run
//   runners         (replicas, 7): step, time, recipe, first recipe allowed, last and next review,
//                   and the largest error measured
//   frames          (replicas, 9 dim_x + 8 dim_y): Frame::parts() end to end
//   x_averages/r, y_averages/r   the averaged moments of replica r

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/engine.hpp"

namespace saddlefield::engine {
namespace {

constexpr std::size_t kRunnerFields = 7;

std::string bank_name(int side, int bank) {
  return std::string(side == 0 ? "x" : "y") + (bank == 0 ? "" : "_past");
}

std::string averages_name(int side, std::size_t replica) {
  return fmt::format("{}_averages/{}", bank_name(side, 0), replica);
}

std::vector<std::size_t> bank_shape(const Clouds& clouds, int side) {
  const CloudShape& shape = clouds.shapes()[side];
  return {clouds.replicas(), static_cast<std::size_t>(shape.rows),
          static_cast<std::size_t>(shape.population)};
}

InputError mismatch(const std::string& name) {
  return InputError{
      fmt::format("the saved state's '{}' does not belong to this experiment. Resume with the "
                  "experiment that saved it.",
                  name)};
}

/// The array called `name`, which must have `shape`, or one axis if that is empty.
const std::vector<double>& saved_array(const SimulationState& state, const std::string& name,
                                       const std::vector<std::size_t>& shape) {
  const auto found = state.find(name);
  if (found == state.end() || (!shape.empty() && found->second.shape != shape))
    throw mismatch(name);
  std::size_t count = 1;
  for (const std::size_t extent : found->second.shape) count *= extent;
  if (count != found->second.values.size()) throw mismatch(name);
  return found->second.values;
}

}  // namespace

SimulationState Engine::save() {
  SimulationState state;
  for (const int side : {0, 1}) {
    scheme_.for_each_kept_bank([&](int bank, int) {
      Array& array = state[bank_name(side, bank)];
      array.shape = bank_shape(clouds_, side);
      const std::size_t each = array.shape[1] * array.shape[2];
      array.values.resize(runners_.size() * each);
      for (std::size_t r = 0; r < runners_.size(); ++r)
        clouds_.read(clouds_.bank(r, side, bank), side, &array.values[r * each]);
    });
    for (std::size_t r = 0; scheme_.remembers() && r < runners_.size(); ++r) {
      const std::vector<double> averages = stepper_of(r).averages(r, side);
      state[averages_name(side, r)] = {{averages.size()}, averages};
    }
  }
  Array& fields = state["runners"];
  Array& frames = state["frames"];
  for (Runner& runner : runners_) {
    const auto code = [&](std::size_t rung) {
      return static_cast<double>(ladder_.recipe(rung).code());
    };
    fields.values.insert(fields.values.end(),
                         {static_cast<double>(runner.step), runner.time, code(runner.choice.rung),
                          code(runner.first_rung), static_cast<double>(runner.last_review),
                          static_cast<double>(runner.next_review), runner.error});
    for (const std::vector<double>* part : runner.frame.parts())
      frames.values.insert(frames.values.end(), part->begin(), part->end());
  }
  fields.shape = {runners_.size(), kRunnerFields};
  frames.shape = {runners_.size(), frames.values.size() / runners_.size()};
  return state;
}

void Engine::restore(const SimulationState& state) {
  for (const int side : {0, 1}) {
    scheme_.for_each_kept_bank([&](int bank, int) {
      const std::vector<double>& values =
          saved_array(state, bank_name(side, bank), bank_shape(clouds_, side));
      for (std::size_t r = 0; r < runners_.size(); ++r)
        clouds_.write(clouds_.bank(r, side, bank), side,
                      &values[r * (values.size() / runners_.size())]);
    });
  }
  const std::array dims{experiment_.x.domain.dim, experiment_.y.domain.dim};
  const double* fields = saved_array(state, "runners", {runners_.size(), kRunnerFields}).data();
  const double* frames =
      saved_array(state, "frames", {runners_.size(), 9 * dims[0] + 8 * dims[1]}).data();
  const auto rung_with = [&](double code) {
    std::size_t rung = 0;
    while (rung < ladder_.size() && ladder_.recipe(rung).code() != code) ++rung;
    return rung;
  };
  for (std::size_t r = 0; r < runners_.size(); ++r, fields += kRunnerFields) {
    if (!std::all_of(fields, fields + kRunnerFields,
                     [](double field) { return field >= 0 && field < 0x1p63; }))
      throw mismatch("runners");
    Runner& runner = runners_[r];
    runner.step = static_cast<std::uint64_t>(fields[0]);
    runner.time = fields[1];
    runner.first_rung = rung_with(fields[3]) % ladder_.size();
    runner.last_review = static_cast<std::uint64_t>(fields[4]);
    runner.next_review = static_cast<std::uint64_t>(fields[5]);
    runner.error = fields[6];
    std::size_t part = 0;
    for (std::vector<double>* numbers : runner.frame.parts()) {
      const std::size_t count = part == 0 ? dims[0] : 2 * dims[1 - part % 2];
      numbers->assign(frames, frames + count);
      frames += count;
      ++part;
    }
    for (int side = 0; scheme_.remembers() && side < 2; ++side)
      runner.kept_averages[side] = saved_array(state, averages_name(side, r), {});

    Choice choice{.rung = rung_with(fields[2])};
    if (choice.rung < ladder_.size() && ladder_.recipe(choice.rung).is_spectral()) {
      const Stopwatch stopwatch(compile_seconds_);
      choice.expansion =
          expansions_
              .fit(choice.rung, runner.member->game.model().parameters, runner.frame, HUGE_VAL)
              .expansion;
      if (!choice.expansion) choice.rung = ladder_.size();
    }
    if (choice.rung < ladder_.size()) {
      place(r, std::move(choice));
    } else if (scheme_.remembers()) {
      throw mismatch("runners");
    }
  }
  // A state saved under another method or precision has no recipe here, and gets a new one.
  for (std::size_t r = 0; r < runners_.size(); ++r) {
    if (!runners_[r].is_placed()) review(unit_of(r));
  }
}

}  // namespace saddlefield::engine
