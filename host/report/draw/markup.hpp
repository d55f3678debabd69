#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "report/draw/figure.hpp"

namespace saddlefield::draw {

/// `text` as the content or an attribute of an HTML or XML element.
std::string escape(std::string_view text);

/// The characters in UTF-8 `text`.
std::size_t length_of(std::string_view text);
/// `text`, cut to `most` characters with an ellipsis if it is longer.
std::string shorten(std::string_view text, std::size_t most);

/// "#0072b2".
std::string hex(Colour colour);

/// A number to `digits` significant digits, as people write it: 0.0012, 25000, 1.5e-9.
std::string number_text(double value, int digits = 4);

}  // namespace saddlefield::draw
