#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace saddlefield::formula {

inline constexpr std::size_t kMaxFormulaBytes = 1'000'000;
inline constexpr std::size_t kMaxNesting = 200;

/// A formula's text, and the key that it was written under.
struct Source {
  std::string text;
  std::string place;

  /// Throws InputError with the place, the column of byte `offset`, and an excerpt that marks it.
  [[noreturn]] void fail(std::size_t offset, std::string_view message) const;
};

/// A parsed formula. Chains such as a + b - c are one node, so that depth is bracket depth.
struct Syntax {
  enum class Kind : std::uint8_t {
    kNumber,
    kName,
    kChain,  ///< `symbols[k]` joins child k + 1: all of "+-", or all of "*/@".
    kNegate,
    kPower,
    kCall,   ///< `name` of the children.
    kIndex,  ///< The first child at the others.
    kSlice,  ///< Start and stop; either may be kOmitted.
    kOmitted,
    kTranspose,
    kList,
    kGenerator,  ///< The first child over the others, which are kLoop.
    kLoop,       ///< `name` in its child.
  };

  Kind kind = Kind::kOmitted;
  std::size_t offset = 0;
  double number = 0;
  std::string name;
  std::string symbols;
  std::vector<Syntax> children;
};

Syntax parse(const Source& source);

}  // namespace saddlefield::formula
