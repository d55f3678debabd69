#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formula/syntax.hpp"

namespace saddlefield::formula {

struct Token {
  enum class Kind : std::uint8_t { kNumber, kName, kSymbol, kEnd };

  Kind kind;
  std::size_t offset;
  /// A symbol is given in its plain spelling: "^" for "**", "-" for a typeset minus sign.
  std::string_view text;
  double number = 0;
};

/// The tokens of `source`, which must outlive them. The last is kEnd.
std::vector<Token> tokenise(const Source& source);

}  // namespace saddlefield::formula
