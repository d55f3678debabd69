#pragma once

#include <array>
#include <vector>

#include "plan/algebra.hpp"

namespace saddlefield::plan {

/// The most features that a player may have. Terms that would need more stay coupled.
inline constexpr std::size_t kMaxRank = 20000;

/// K = own_x(x) + own_y(y) + sum of value f_row(x) g_column(y) over the entries + rest(x, y), up to
/// a constant.
struct Separation {
  struct Entry {
    std::array<int, 2> feature;
    Id value;
  };

  std::array<Id, 2> own{};
  std::array<std::vector<Id>, 2> features;
  std::vector<Entry> entries;
  Id rest = Graph::kZero;
  /// How many of the payoff's coupled terms were separated, and how many are in `rest`.
  std::size_t separated_terms = 0;
  std::size_t rest_terms = 0;
};

/// Splits `payoff`. With `finds_products`, coupled terms made of sums, products, whole powers, and
/// sin, cos, exp, sinh and cosh of f(x) + g(y) become entries, exactly.
Separation separate(const Algebra& algebra, Id payoff, bool finds_products);

}  // namespace saddlefield::plan
