#include "report/draw/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace saddlefield::draw {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (std::string_view("&<>\"'").find(byte) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(byte));
    } else if (static_cast<unsigned char>(byte) < 0x20 && byte != '\n') {
      escaped += ' ';  // XML has no way to write most control characters.
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

std::size_t length_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string shorten(std::string_view text, std::size_t most) {
  if (length_of(text) <= most) return std::string(text);
  std::size_t end = 0;
  for (std::size_t seen = 0; !starts_character(text[end]) || ++seen < most;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

std::string hex(Colour colour) { return fmt::format("#{:06x}", colour); }

std::string number_text(double value, int digits) {
  if (value == 0) return "0";
  if (std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e6) {
    return fmt::format("{:.0f}", value);
  }
  const std::string text = fmt::format("{:.{}g}", value, digits);
  const std::size_t mark = text.find('e');
  if (mark == std::string::npos) return text;
  return fmt::format("{}e{}", text.substr(0, mark), std::stoi(text.substr(mark + 1)));
}

Colour blend(Colour from, Colour to, double share) {
  Colour mixed = 0;
  for (const int shift : {0, 8, 16}) {
    const double level = std::lerp((from >> shift) & 0xff, (to >> shift) & 0xff, share);
    mixed |= static_cast<Colour>(std::lround(level)) << shift;
  }
  return mixed;
}

Colour ramp(double share) {
  constexpr std::array<Colour, 4> kStops{0x3b1a6b, kBlue, kGreen, kAmber};
  const double place = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const auto stop = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
  return blend(kStops[stop], kStops[stop + 1], place - static_cast<double>(stop));
}

}  // namespace saddlefield::draw
