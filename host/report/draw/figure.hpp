#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace saddlefield::draw {

/// 0xRRGGBB. The named ones are from Okabe and Ito's palette, which suits colour-blind readers.
using Colour = std::uint32_t;
inline constexpr Colour kBlue = 0x0072b2;
inline constexpr Colour kRed = 0xd55e00;
inline constexpr Colour kGreen = 0x009e73;
inline constexpr Colour kAmber = 0xe69f00;
inline constexpr Colour kPurple = 0xcc79a7;
inline constexpr Colour kInk = 0x222222;
inline constexpr Colour kGrey = 0x999999;
inline constexpr Colour kWhite = 0xffffff;

/// `from` at share 0 and `to` at share 1.
Colour blend(Colour from, Colour to, double share);
/// Ordered colours for shares from 0 to 1.
Colour ramp(double share);

enum class Style : std::uint8_t {
  kLine,  ///< This and the next three need ascending x.
  kDashed,
  kDotted,
  kArea,     ///< Filled down to 0.
  kPath,     ///< A curve that may turn back.
  kDots,     ///< Small and translucent, for many points.
  kMarkers,  ///< Large, for few.
};

/// Marks a series or a tile that shows in every frame.
inline constexpr int kAlways = -1;

/// A point that is not finite, or not positive on a logarithmic axis, breaks a line.
struct Series {
  std::string label;  ///< For the legend; may be empty.
  std::vector<double> x, y;
  Colour colour = kInk;
  Style style = Style::kLine;
  /// Shades y plus and minus these, if any.
  std::vector<double> error;
  int frame = kAlways;
};

struct Interval {
  double low = 0;
  double high = 1;
};

/// A filled rectangle.
struct Tile {
  Interval x, y;
  Colour colour = kGrey;
  int frame = kAlways;
};

struct Tick {
  double at = 0;
  std::string label;
  std::string exponent;  ///< Raised after the label.
};

struct Axis {
  std::string label;
  bool log = false;
  /// Left out: fitted to the series.
  std::optional<Interval> range;
  /// Empty: round numbers.
  std::vector<Tick> ticks;
};

struct Panel {
  std::string title;
  Axis x, y;
  std::vector<Series> series;
  std::vector<Tile> tiles;
};

/// Every string is plain text, never markup.
struct Figure {
  std::string name;  ///< Of its file, less ".svg".
  std::string title;
  std::string caption;
  /// Two to a row, under one legend.
  std::vector<Panel> panels;
  /// Makes an animation, with a label a frame. A still copy shows the last.
  std::vector<std::string> frames;
};

/// A standalone SVG document that also embeds in HTML. Its size is bounded by its pixels, however
/// many points the series hold.
std::string to_svg(const Figure& figure);

}  // namespace saddlefield::draw
