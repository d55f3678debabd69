#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/field.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::io {

/// One key of the experiment file. The reader, --set, run.json and the reference page all come from
/// the table of these.
struct Key {
  std::string table;  ///< Empty at the top level.
  std::string name;
  std::string fallback;  ///< The default, in Markdown; empty if the key is required.
  std::string meaning;
  /// Called, in the table's order, if the key is present or required.
  std::function<void(const Field&, Experiment&)> read;
  /// Null leaves the key out.
  std::function<Value(const Experiment&)> write;
  /// Reads an absent key too, for a default that depends on other keys.
  bool always_read = false;
};

const std::vector<Key>& experiment_keys();

/// The keys of [x] or [y].
std::vector<Key> player_keys(Side side);

/// Reads `player.init`, given its domain. Particles from a file also set `player.n`.
void read_initial_law(const Field& field, Player& player);
Value describe_initial_law(const Player& player);

/// One value a coordinate, from a list of them or from one number for all.
std::vector<double> per_coordinate(const Field& field, std::size_t dim, double fallback);
/// The reverse.
Value describe_coordinates(const std::vector<double>& values);

}  // namespace saddlefield::io
