#include "io/experiment_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/attachments.hpp"
#include "io/keys.hpp"

namespace saddlefield::io {
namespace {

using KeyNames = std::vector<std::string>;

bool has_name(const KeyNames& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// The top-level keys that other commands read, so that one file serves them all.
KeyNames foreign_keys(const Value& root) {
  KeyNames names{"sweep", "couple", "certificate", "grid"};
  if (!root["Q"].is_null() && !root["P"].is_null())
    names.insert(names.end(), {"Q", "P", "R", "eta", "trajectory", "lyapunov"});
  if (!root["kappa_x"].is_null()) {
    names.insert(names.end(),
                 {"kappa_x", "kappa_y", "m_x", "m_y", "R", "L_X", "L_Y", "beta", "eta"});
  }
  return names;
}

/// The names that `table` may hold; for the top level, the tables' too.
KeyNames known_names(const std::string& table) {
  KeyNames names;
  for (const Key& key : experiment_keys()) {
    if (key.table == table) names.push_back(key.name);
    if (table.empty() && !key.table.empty() && !has_name(names, key.table)) {
      names.push_back(key.table);
    }
  }
  return names;
}

/// A known key in the wrong table is a likelier slip than a misspelling, so it is named first.
void check_names(const Field& field, const KeyNames& known) {
  for (const std::string& name : field.names()) {
    if (has_name(known, name)) continue;
    for (const Key& key : experiment_keys()) {
      if (key.name != name) continue;
      field[name].fail(
          key.table.empty()
              ? "is not a known key. It belongs at the top, before the first [table]."
              : fmt::format("is not a known key. Did you mean {}.{}?", key.table, key.name));
    }
  }
  field.allow_only(known);
}

void check_all_names(const Field& top) {
  KeyNames known = known_names("");
  for (const std::string& table : known) {
    if (const KeyNames names = known_names(table); !names.empty()) check_names(top[table], names);
  }
  for (std::string& name : foreign_keys(top.value())) known.push_back(std::move(name));
  check_names(top, known);
  if (!top["payoff"].present()) {
    top["payoff"].fail(R"(is missing. Put payoff = "..." at the top, before the first [table].)");
  }
}

void note_origins(const Field& field, int depth, std::map<std::string, std::string>& origins) {
  if (!field.place().empty()) origins[field.key()] = field.place();
  if (field.value().kind() != Value::Kind::kTable || depth == 0) return;
  for (const std::string& name : field.names()) note_origins(field[name], depth - 1, origins);
}

/// Whether `time` and `steps` give one length, so that a document may hold both.
bool lengths_agree(const Dynamics& dynamics) {
  if (!dynamics.steps || !dynamics.dt || !dynamics.dt->formula.empty()) return false;
  const double dt = dynamics.dt->value;
  return std::abs(static_cast<double>(*dynamics.steps) * dt - dynamics.time) < dt;
}

}  // namespace

Experiment read_experiment(const Value& root) {
  Experiment experiment;
  const Field top(root, &experiment.params);
  check_all_names(top);
  for (const Key& key : experiment_keys()) {
    const Field field = key.table.empty() ? top[key.name] : top[key.table][key.name];
    if (field.present() || key.fallback.empty() || key.always_read) key.read(field, experiment);
  }
  const Dynamics& dynamics = experiment.dynamics;
  if (dynamics.steps && top["dynamics"]["time"].present() && !lengths_agree(dynamics)) {
    top["dynamics"]["steps"].fail("and dynamics.time both give the run's length. Keep one.");
  }
  for (const std::string& name : top.names()) note_origins(top[name], 2, experiment.origins);
  return experiment;
}

Value describe_experiment(const Experiment& experiment, const Value& source) {
  Value root;
  for (const Key& key : experiment_keys()) {
    Value value = key.write(experiment);
    if (value.is_null()) continue;
    (key.table.empty() ? root : root.at(key.table)).add(key.name, std::move(value));
  }
  if (experiment.dynamics.steps && !lengths_agree(experiment.dynamics)) {
    root.at("dynamics").erase("time");
  }
  const Field top(source, &experiment.params);
  for (const std::string& name : foreign_keys(source)) {
    if (top[name].present() && name != "sweep") root.at(name) = embed_files(top[name]);
  }
  return root;
}

Value key_reference() {
  Value reference;
  for (const Key& key : experiment_keys()) {
    if (key.table == "y") continue;
    reference.add(key.table.empty() ? key.name : key.table + "." + key.name,
                  Value::table({{"default", key.fallback.empty() ? "required" : key.fallback},
                                {"meaning", key.meaning}}));
  }
  return reference;
}

}  // namespace saddlefield::io
