#include "io/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "formula/scalar.hpp"
#include "io/limits.hpp"

namespace saddlefield::io {
namespace {

/// Makes the keys of one table, whose fields are the members of a `Part` of the experiment.
template <class Part>
struct KeyMaker {
  std::string table;
  Part Experiment::*part;

  /// `parse` turns a field into the member's value, and `show` turns that back.
  template <class Type, class Parse, class Show>
  Key key(std::string name, Type Part::*member, std::string fallback, std::string meaning,
          Parse parse, Show show) const {
    return {table,
            std::move(name),
            std::move(fallback),
            std::move(meaning),
            [part = part, member, parse](const Field& field, Experiment& experiment) {
              experiment.*part.*member = parse(field, experiment);
            },
            [part = part, member, show](const Experiment& experiment) -> Value {
              return show(experiment.*part.*member);
            }};
  }

  template <class Integer>
  Key count(std::string name, Integer Part::*member, std::uint64_t low, std::uint64_t high,
            std::string meaning) const {
    return key(
        std::move(name), member, fmt::format("`{}`", Part{}.*member), std::move(meaning),
        [=](const Field& field, const Experiment&) {
          return static_cast<Integer>(field.count(low, high));
        },
        [](Integer value) { return Value::whole(static_cast<std::uint64_t>(value)); });
  }

  /// A number of steps that may be left out, or "auto".
  Key steps(std::string name, std::optional<std::uint64_t> Part::*member, std::uint64_t low,
            std::string fallback, std::string meaning) const {
    return key(
        std::move(name), member, std::move(fallback), std::move(meaning),
        [=](const Field& field, const Experiment&) -> std::optional<std::uint64_t> {
          if (field.value().text() == "auto") return std::nullopt;
          return field.count(low, kMostSteps);
        },
        [](std::optional<std::uint64_t> value) { return value ? Value(*value) : Value(); });
  }

  /// A finite number that `accept` passes; `range` says which do.
  Key real(std::string name, double Part::*member, bool (*accept)(double), const char* range,
           std::string meaning) const {
    return key(
        std::move(name), member, fmt::format("`{}`", Part{}.*member), std::move(meaning),
        [=](const Field& field, const Experiment&) {
          const double value = field.number();
          if (!accept(value)) field.fail(fmt::format("must be {}, not {}.", range, value));
          return value;
        },
        [](double value) { return value; });
  }

  /// `names` are in the order of the enumeration.
  template <class Enum>
  Key choice(std::string name, Enum Part::*member, const std::vector<std::string>& names,
             std::string_view meaning) const {
    return key(
        std::move(name), member, fmt::format("`\"{}\"`", names.front()),
        fmt::format("{}: `{}`", meaning, fmt::join(names, "`, `")),
        [=](const Field& field, const Experiment&) {
          return static_cast<Enum>(field.choice(names));
        },
        [=](Enum value) { return names[static_cast<std::size_t>(value)]; });
  }
};

Schedule read_schedule(const Field& field, const Experiment& experiment) {
  Schedule schedule;
  if (field.value().kind() == Value::Kind::kText && !std::isinf(field.value().real())) {
    const formula::TimeFormula formula(field.text(), field.where(), experiment.params);
    schedule = {formula(0), formula.is_constant() ? "" : field.text()};
  } else {
    schedule.value = field.number_or_infinity();
  }
  const bool may_be_infinite = field.key() == "dynamics.beta";
  if (!(schedule.value > 0) || (std::isinf(schedule.value) && !may_be_infinite)) {
    field.fail(fmt::format("must be positive{}, but is {}{}.", may_be_infinite ? "" : " and finite",
                           schedule.value, schedule.formula.empty() ? "" : " at t = 0"));
  }
  return schedule;
}

Value show_schedule(const Schedule& schedule) {
  return schedule.formula.empty() ? Value(schedule.value) : Value(schedule.formula);
}

void read_params(const Field& field, Experiment& experiment) {
  for (const std::string& name : field.names()) {
    const auto is_letter = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c > 127;
    };
    if (name.empty() || !std::all_of(name.begin(), name.end(), is_letter)) {
      field[name].fail("is not a name that a formula could use. Use letters, digits and _.");
    }
    experiment.params[name] = field[name].array();
  }
}

Value show_params(const Experiment& experiment) {
  Value table = Value::table();
  for (const auto& [name, array] : experiment.params) {
    table.add(name, array.shape.empty() ? Value(array.values.front()) : Value(array));
  }
  return table;
}

std::vector<Key> game_keys() {
  return {{"", "payoff", "", "The formula K(x, y), which x minimises and y maximises",
           [](const Field& field, Experiment& experiment) { experiment.payoff = field.formula(); },
           [](const Experiment& experiment) { return Value(experiment.payoff); }},
          {"", "params", "none", "Named numbers and arrays. Changing a value never recompiles",
           read_params, show_params},
          {"", "define", "none",
           R"-(Named formulas and functions: `r2 = "sqnorm(x - y)"`, `"V(u)" = "u^4"`)-",
           [](const Field& field, Experiment& experiment) {
             for (const std::string& name : field.names()) {
               experiment.define[name] = field[name].formula();
             }
           },
           [](const Experiment& experiment) {
             Value table = Value::table();
             for (const auto& [name, formula] : experiment.define) table.add(name, formula);
             return table;
           }},
          {"", "observe", "none", "Formulas of one player, whose means become columns",
           [](const Field& field, Experiment& experiment) {
             for (const std::string& name : field.names()) {
               experiment.observe.push_back({name, field[name].formula()});
             }
           },
           [](const Experiment& experiment) {
             Value table = Value::table();
             for (const auto& [name, formula] : experiment.observe) table.add(name, formula);
             return table;
           }}};
}

std::vector<Key> dynamics_keys() {
  const KeyMaker<Dynamics> make{"dynamics", &Experiment::dynamics};
  const auto at_least_zero = [](double value) { return value >= 0; };
  return {
      make.key("beta", &Dynamics::beta, "",
               "Inverse temperature, or a formula of `t`. `inf` switches the noise off",
               read_schedule, show_schedule),
      make.key("eta", &Dynamics::eta, "`1`", "The speed of y relative to x, or a formula of `t`",
               read_schedule, show_schedule),
      make.key(
          "dt", &Dynamics::dt, "from the payoff's curvature and `eta`",
          "The step, or a formula of `t`",
          [](const Field& field, const Experiment& experiment) -> std::optional<Schedule> {
            if (field.value().text() == "auto") return std::nullopt;
            return read_schedule(field, experiment);
          },
          [](const std::optional<Schedule>& dt) { return dt ? show_schedule(*dt) : Value(); }),
      make.real("time", &Dynamics::time, at_least_zero, "at least 0", "The run's length"),
      make.steps("steps", &Dynamics::steps, 0, "`time`/`dt`",
                 "The run's length in steps, in place of `time`"),
      make.count("seed", &Dynamics::seed, 0, UINT64_MAX, "Seeds the initial draws and the noise"),
      make.count("replicas", &Dynamics::replicas, 1, kMostReplicas,
                 "Independent copies, which give means and standard errors"),
      make.choice(
          "algorithm", &Dynamics::algorithm,
          {"langevin", "alternating", "averaged", "extragradient", "weighted", "mirror_prox"},
          "The update rule"),
      make.count("inner_steps", &Dynamics::inner_steps, 1, kMostInnerSteps,
                 "`alternating`: steps of the faster player for each step of the slower"),
      make.real(
          "average_power", &Dynamics::average_power, [](double power) { return power > -1; },
          "above -1", "`averaged`: the past is weighted by `t` to this power"),
      make.real("weight_rate", &Dynamics::weight_rate, at_least_zero, "at least 0",
                "`weighted`, `mirror_prox`: the speed of the weights relative to the positions"),
      make.key(
          "allow_unstable", &Dynamics::allow_unstable, "`false`",
          "Accepts a `dt` past the stability limit, for studies of the discrete map",
          [](const Field& field, const Experiment&) { return field.flag(); },
          [](bool flag) { return flag; })};
}

std::vector<Key> compute_keys() {
  const KeyMaker<Compute> make{"compute", &Experiment::compute};
  return {
      make.choice("device", &Compute::device, {"auto", "cpu", "cuda"}, "Where to run"),
      make.choice("method", &Compute::method, {"auto", "pairwise", "separable", "spectral"},
                  "How drifts are computed"),
      make.choice("precision", &Compute::precision, {"mixed", "double"},
                  "Pair arithmetic in float or in double"),
      make.real(
          "tolerance", &Compute::tolerance, [](double error) { return error > 0 && error < 1; },
          "between 0 and 1", "The spectral method's drift error, relative to the largest drift"),
      make.count("threads", &Compute::threads, 0, kMostThreads,
                 "CPU threads. 0 means all that the process may use")};
}

std::vector<Key> output_keys() {
  using Names = std::optional<std::vector<std::string>>;
  const KeyMaker<Output> make{"output", &Experiment::output};
  return {make.steps("every", &Output::every, 1, "from the cost of a row",
                     "Steps between rows. The first and last step always have one"),
          make.key(
              "diagnostics", &Output::diagnostics, "`\"auto\"`",
              "A list from `w1`, `w2`, `kl`, `ni`, `gap`. `[]` leaves moments and `[observe]`",
              [](const Field& field, const Experiment&) -> Names {
                if (field.value().text() == "auto") return std::nullopt;
                std::vector<std::string> names;
                for (const Field& item : field.items()) names.push_back(item.text());
                return names;
              },
              [](const Names& names) { return names ? Value(*names) : Value("auto"); }),
          make.steps("checkpoint_every", &Output::checkpoint_every, 1, "by wall-clock time",
                     "Steps between checkpoints"),
          make.count("snapshots", &Output::snapshots, 0, kMostSnapshots,
                     "How many clouds to keep, evenly spaced from the first step to the last")};
}

}  // namespace

const std::vector<Key>& experiment_keys() {
  static const std::vector<Key> kKeys = [] {
    std::vector<Key> keys;
    for (const std::vector<Key>& table : {game_keys(), player_keys(Side::kX), player_keys(Side::kY),
                                          dynamics_keys(), compute_keys(), output_keys()}) {
      keys.insert(keys.end(), table.begin(), table.end());
    }
    return keys;
  }();
  return kKeys;
}

}  // namespace saddlefield::io
