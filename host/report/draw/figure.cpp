#include "report/draw/figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "report/draw/markup.hpp"
#include "report/draw/outline.hpp"
#include "report/draw/scale.hpp"

namespace saddlefield::draw {
namespace {

// Lengths are in pixels of a figure 800 wide. Printed at a page's width, the text is near 8 pt.
constexpr double kCellWidth = 400;
constexpr double kCellHeight = 290;
constexpr double kLeft = 68;
constexpr double kTop = 26;
constexpr double kPlotHeight = 216;
constexpr double kRight = 20;
constexpr double kLoneWidth = 560;
constexpr double kLegendRow = 20;
constexpr std::size_t kLongestLabel = 48;
constexpr double kSecondsPerFrame = 0.15;

template <class... Arguments>
void append(std::string& svg, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::format_to(std::back_inserter(svg), format, std::forward<Arguments>(arguments)...);
}

std::string label_text(const std::string& text) { return escape(shorten(text, kLongestLabel)); }

/// Roughly, in the figures' font.
double text_width(std::string_view text) {
  const auto count = [&](std::string_view letters) {
    return static_cast<double>(std::ranges::count_if(
        text, [&](char c) { return letters.find(c) != std::string_view::npos; }));
  };
  return 7.3 * static_cast<double>(length_of(text)) - 3.5 * count(" fijlrt.,:()[]-") +
         4 * count("mwMW%");
}

std::string paint(Style style, Colour colour) {
  const auto stroke = [&](std::string_view more) {
    return fmt::format(R"(fill="none" stroke="{}" {})", hex(colour), more);
  };
  switch (style) {
    case Style::kDashed:
      return stroke(R"(stroke-width="1.3" stroke-dasharray="6 5")");
    case Style::kDotted:
      return stroke(R"(stroke-width="1.8" stroke-dasharray="0.1 4")");
    case Style::kArea:
      return fmt::format(R"(fill="{}")", hex(blend(kWhite, colour, 0.5)));
    case Style::kPath:
      return stroke(R"(stroke-width="1")");
    case Style::kDots:
      return stroke(R"(stroke-width="2.6" stroke-opacity="0.6")");
    case Style::kMarkers:
      return stroke(R"(stroke-width="7")");
    default:
      return stroke(R"(stroke-width="1.5")");
  }
}

std::string outline(const Series& series, const Scale& x, const Scale& y) {
  if (series.style == Style::kArea) return area_outline(series, x, y);
  if (series.style == Style::kPath) return path_outline(series, x, y);
  if (series.style > Style::kPath) return dots_outline(series, x, y);
  return curve_outline(series, x, y);
}

/// The attributes that show an element in its frame alone.
std::string frame_attributes(int frame, std::size_t frames) {
  if (frame == kAlways) return "";
  return fmt::format(R"( class="frame frame{}"{})", frame,
                     std::cmp_equal(frame + 1, frames) ? "" : R"( visibility="hidden")");
}

/// Frames take turns by CSS alone, so the figure needs no script.
void append_animation(std::string& svg, const std::vector<std::string>& frames, double width) {
  const auto count = static_cast<double>(frames.size());
  append(svg,
         "<style>@media screen and (prefers-reduced-motion:no-preference){{"
         "@keyframes turn{{0%{{visibility:visible}}{:.4f}%,100%{{visibility:hidden}}}}"
         ".frame{{animation:turn {:g}s step-end infinite}}",
         100 / count, count * kSecondsPerFrame);
  for (std::size_t k = 0; k < frames.size(); ++k) {
    append(svg, ".frame{}{{animation-delay:{:g}s}}", k,
           (static_cast<double>(k) - count) * kSecondsPerFrame);
  }
  svg += "}</style>\n";
  for (std::size_t k = 0; k < frames.size(); ++k) {
    append(svg, "<text x=\"{}\" y=\"16\"{}>{}</text>\n", width - kRight - 80,
           frame_attributes(static_cast<int>(k), frames.size()), label_text(frames[k]));
  }
}

std::string tick_text(const Tick& tick) {
  const std::string label = escape(shorten(tick.label, 12));
  if (tick.exponent.empty()) return label;
  return fmt::format(R"({}<tspan dy="-5" font-size="9">{}</tspan>)", label, escape(tick.exponent));
}

void append_axes(std::string& svg, const Panel& panel, const Scale& x, const Scale& y,
                 double width) {
  std::string grid;
  std::string marks;
  svg += R"(<g font-size="12">)";
  for (const Tick& tick : x.ticks()) {
    append(grid, "M{:.1f} 0V{}", x(tick.at), kPlotHeight);
    append(marks, "M{:.1f} {}v4", x(tick.at), kPlotHeight);
    append(svg, R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(tick.at),
           kPlotHeight + 19, tick_text(tick));
  }
  for (const Tick& tick : y.ticks()) {
    append(grid, "M0 {:.1f}H{}", y(tick.at), width);
    append(marks, "M0 {:.1f}h-4", y(tick.at));
    append(svg, R"(<text x="-7" y="{:.1f}" text-anchor="end">{}</text>)", y(tick.at) + 4,
           tick_text(tick));
  }
  for (const double at : x.minor_ticks()) append(marks, "M{:.1f} {}v2", x(at), kPlotHeight);
  for (const double at : y.minor_ticks()) append(marks, "M0 {:.1f}h-2", y(at));
  append(svg, "</g>\n<path d=\"{}\" stroke=\"#ececec\"/><path d=\"{}\" stroke=\"#444\"/>\n",
         panel.tiles.empty() ? grid : "", marks);
  append(svg, R"(<text y="-9" font-weight="bold">{}</text>)", label_text(panel.title));
  append(svg, R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", width / 2, kPlotHeight + 38,
         label_text(panel.x.label));
  append(svg, R"svg(<text transform="rotate(-90)" x="{}" y="{}" text-anchor="middle">{}</text>)svg",
         -kPlotHeight / 2, 15 - kLeft, escape(shorten(panel.y.label, 36)));
}

void append_panel(std::string& svg, const Panel& panel, double width, std::size_t frames) {
  const Scale x(panel, false, {0, width});
  const Scale y(panel, true, {kPlotHeight, 0});
  append_axes(svg, panel, x, y, width);
  // A nested viewport clips its content without needing an id that is unique in the page.
  append(svg, "\n<svg width=\"{}\" height=\"{}\" overflow=\"hidden\">\n", width, kPlotHeight);
  std::map<std::pair<int, Colour>, std::string> tiles;
  for (const Tile& tile : panel.tiles) tiles[{tile.frame, tile.colour}] += tile_outline(tile, x, y);
  for (const auto& [key, data] : tiles) {
    append(svg, "<path d=\"{}\" fill=\"{}\" shape-rendering=\"crispEdges\"{}/>\n", data,
           hex(key.second), frame_attributes(key.first, frames));
  }
  for (const Series& series : panel.series) {
    if (!series.error.empty()) {
      append(svg, "<path d=\"{}\" fill=\"{}\" fill-opacity=\"0.25\"/>\n",
             band_outline(series, x, y), hex(series.colour));
    }
    append(svg, "<path d=\"{}\" {}{}/>\n", outline(series, x, y),
           paint(series.style, series.colour), frame_attributes(series.frame, frames));
  }
  append(svg, "</svg><rect width=\"{}\" height=\"{}\" fill=\"none\" stroke=\"#444\"/>\n", width,
         kPlotHeight);
}

/// Lists each label once, in as many rows as it takes. Returns the height used.
double append_legend(std::string& svg, const Figure& figure, double width) {
  std::vector<std::string> listed;
  double left = kLeft;
  double baseline = 16;
  for (const Panel& panel : figure.panels) {
    for (const Series& series : panel.series) {
      if (series.label.empty() || std::ranges::count(listed, series.label) > 0) continue;
      listed.push_back(series.label);
      const double extent = 44 + text_width(shorten(series.label, kLongestLabel));
      if (left > kLeft && left + extent > width) {
        left = kLeft;
        baseline += kLegendRow;
      }
      const char* sample = series.style == Style::kArea  ? "m4 -5h16v10h-16z"
                           : series.style > Style::kPath ? "m14 0h0"
                                                         : "h20";
      append(svg, "<path d=\"M{0:.0f} {1}{2}\" {3}/><text x=\"{4:.0f}\" y=\"{5}\">{6}</text>\n",
             left, baseline - 4.5, sample, paint(series.style, series.colour), left + 26, baseline,
             label_text(series.label));
      left += extent;
    }
  }
  return listed.empty() && figure.frames.empty() ? 0 : baseline + 8;
}

}  // namespace

std::string to_svg(const Figure& figure) {
  const std::size_t count = figure.panels.size();
  const double cell = count == 1 ? kLoneWidth : kCellWidth;
  const double width = count == 1 ? cell : 2 * cell;
  std::string body;
  const double top = append_legend(body, figure, width);
  if (!figure.frames.empty()) append_animation(body, figure.frames, width);
  double height = top;
  for (std::size_t i = 0; i < count; ++i) {
    if (i % 2 == 0) height += kCellHeight;
    append(body, "<g transform=\"translate({} {})\">\n", kLeft + (i % 2 == 0 ? 0 : cell),
           height - kCellHeight + kTop);
    append_panel(body, figure.panels[i], cell - kLeft - kRight, figure.frames.size());
    body += "</g>\n";
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" "
      "fill=\"#222\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n<title>{2}</title>\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}</svg>\n",
      width, height, escape(figure.title), body);
}

}  // namespace saddlefield::draw
