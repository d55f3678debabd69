#include "run/sweep_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/checkpoint.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::run {
namespace {

/// Empty for a point that failed.
const std::string& kind_of(const Trial& trial) { return trial.entry["verdict"]["kind"].text(); }

bool is_decided(const Trial& trial) {
  return !kind_of(trial).empty() && kind_of(trial) != "undecided";
}

}  // namespace

void LineWalker::walk(std::size_t first, std::size_t last) const {
  std::vector<io::Value> states(last - first);
  std::vector<Trial> last_decided(last - first);
  for (std::size_t position = 0; position < grid_.line_length(); ++position) {
    std::vector<Trial> trials;
    for (std::size_t line = first; line < last; ++line) {
      trials.push_back({grid_.point(line, position), states[line - first]});
    }
    evaluate(trials);
    for (std::size_t k = 0; k < trials.size(); ++k) {
      if (!trials[k].end.is_null()) states[k] = trials[k].end;
      if (!grid_.bisect || !is_decided(trials[k])) continue;
      if (is_decided(last_decided[k]) && kind_of(last_decided[k]) != kind_of(trials[k])) {
        bisect(last_decided[k], trials[k]);
      }
      last_decided[k] = std::move(trials[k]);
    }
  }
}

std::filesystem::path LineWalker::state_path(const Trial& trial) const {
  return folder_ / "points" / (trial.point.id + ".bin");
}

bool LineWalker::recall(Trial& trial) const {
  const auto found = known_.find(trial.point.id);
  if (found == known_.end()) return false;
  if (grid_.warm && found->second["status"].text() == "finished") {
    try {
      trial.end = io::read_checkpoint(state_path(trial));
    } catch (const InputError&) {
      return false;  // Running the point again gives the same state.
    }
  }
  trial.entry = found->second;
  return true;
}

void LineWalker::evaluate(std::span<Trial> trials) const {
  std::vector<Trial*> unknown;
  for (Trial& trial : trials) {
    if (!recall(trial)) unknown.push_back(&trial);
  }
  const auto publish = [&] {
    for (const Trial* trial : unknown) {
      if (!trial->end.is_null() && !folder_.empty()) {
        std::filesystem::create_directories(folder_ / "points");
        io::write_checkpoint(state_path(*trial), trial->end);
      }
      if (!trial->entry.is_null()) emit_(trial->entry);
    }
  };
  try {
    runner_.run(unknown);
  } catch (const Interrupted&) {
    publish();
    throw;
  }
  publish();
}

/// The verdict that is followed is a cycle if either end has one, and otherwise convergence: any
/// other verdict, "undecided" too, counts as its loss. A warm step starts from the end that came
/// first in the list, so the branch of that end is the one continued.
void LineWalker::bisect(Trial from, Trial to) const {
  constexpr int kMostSteps = 30;
  const std::size_t axis = grid_.along.value_or(0);
  const auto value = [&](const Trial& trial) { return trial.point.values[axis].real(); };
  const std::string id = to.point.id;
  const std::string from_kind = kind_of(from);
  const std::string to_kind = kind_of(to);
  const std::string followed =
      from_kind == "cycling" || to_kind == "cycling" ? "cycling" : "converged";
  // Near 0 a relative width is never reached, so a thousandth of the first one also suffices.
  const double narrowest = std::abs(value(to) - value(from)) * grid_.tolerance / 5;
  int undecided = 0;
  for (int step = 1; step <= kMostSteps; ++step) {
    const double middle = (value(from) + value(to)) / 2;
    const double width = std::abs(value(to) - value(from));
    if (width <= grid_.tolerance * std::abs(middle) ||
        (width <= narrowest && value(from) * value(to) <= 0))
      break;
    Trial trial{from.point, from.end};
    trial.point.id = fmt::format("{}-{:02}", id, step);
    trial.point.labels[axis] = trial.point.values[axis] = middle;
    evaluate({&trial, 1});
    if (kind_of(trial).empty()) break;
    undecided += is_decided(trial) ? 0 : 1;
    ((kind_of(trial) == followed) == (from_kind == followed) ? from : to) = std::move(trial);
  }
  const bool rising = value(from) < value(to);
  io::Value others = io::Value::table();
  for (std::size_t k = 0; k < grid_.axes().size(); ++k) {
    if (k != axis) others.add(grid_.axes()[k].key, from.point.labels[k]);
  }
  emit_(io::Value::table({{"id", id},
                          {"bisection", io::Value::table({{"key", grid_.axes()[axis].key},
                                                          {"value", (value(from) + value(to)) / 2},
                                                          {"low", value(rising ? from : to)},
                                                          {"high", value(rising ? to : from)},
                                                          {"below", rising ? from_kind : to_kind},
                                                          {"above", rising ? to_kind : from_kind},
                                                          {"undecided_steps", undecided},
                                                          {"at", others}})}}));
}

}  // namespace saddlefield::run
