#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "io/stored_run.hpp"
#include "saddlefield/commands.hpp"
#include "support/scratch.hpp"

namespace saddlefield::run {

/// A small torus game. Every test shares its formula, and so its compiled kernels.
inline Document torus_game(std::initializer_list<std::string> assignments = {}) {
  Document document = Document::from_toml(R"toml(
      payoff = "a*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4"
      params.a = 3
      x = { domain = "torus", n = 60, init = { law = "von_mises", mean = 0.5, concentration = 10 } }
      y = { domain = "torus", n = 50, init = { law = "von_mises", mean = 1, concentration = 10 } }
      dynamics = { beta = 2, dt = 0.01, steps = 100, seed = 1 }
      output.every = 7
      observe.sin_x = "sin(x)")toml");
  for (const std::string& assignment : assignments) document.set(assignment);
  return document;
}

inline Array array_of(const commands::Result& result, const std::string& name) {
  for (const commands::NamedArray& named : result.arrays) {
    if (named.name == name) return named.array;
  }
  ADD_FAILURE() << "no array " << name;
  return {};
}

inline io::Value json_of(const commands::Result& result) { return io::parse_json(result.json, {}); }

}  // namespace saddlefield::run
