#include "report/draw/page.hpp"

#include <fmt/format.h>

#include <string_view>

#include "base/files.hpp"
#include "report/draw/markup.hpp"

namespace saddlefield::draw {
namespace {

constexpr std::size_t kLongestCell = 2000;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 800px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.5em; margin: 0 }
h2 { font-size: 1.15em; margin: 1.8em 0 .4em }
pre { white-space: pre-wrap; margin: .4em 0 1.2em; font-size: 14px }
.finding { border-left: 6px solid; background: #f6f6f6; padding: .1em 1em }
.finding h2, .finding ul { margin: .6em 0 }
.finding ul { padding-left: 1.2em }
figure { margin: 0; break-inside: avoid }
figure > svg { display: block; max-width: 100%; height: auto }
figcaption { color: #555; font-size: 14px }
figure > input { margin: 0 1px; accent-color: #0072b2 }
figure > label { margin: 0 .8em 0 .3em }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2em 1.4em .2em 0;
  border-bottom: 1px solid #e4e4e4 }
td:not(:last-child) { white-space: nowrap }
@media print { figure > input, figure > label, figcaption a { display: none } }
</style>
)";

/// Radio buttons that play the animation or hold one frame; the arrow keys step through them.
std::string frame_picker(const Figure& figure) {
  std::string rules = "<style>.hold:checked ~ svg .frame { animation: none; visibility: hidden }\n";
  std::string inputs =
      R"(<input type="radio" name="frame" id="play" checked><label for="play">Play</label>)";
  for (std::size_t k = 0; k < figure.frames.size(); ++k) {
    rules += fmt::format("#hold{0}:checked ~ svg .frame{0} {{ visibility: visible }}\n", k);
    inputs +=
        fmt::format(R"(<input type="radio" name="frame" class="hold" id="hold{}" title="{}">)", k,
                    escape(figure.frames[k]));
  }
  return rules + "</style>\n" + inputs + "\n";
}

std::string table_row(const std::vector<std::string>& cells, std::string_view tag) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) {
    row += fmt::format("<{0}>{1}</{0}>", tag, escape(shorten(cell, kLongestCell)));
  }
  return row + "</tr>\n";
}

std::string listing_html(const Listing& listing) {
  if (listing.rows.empty()) return "";
  std::string rows = listing.header.empty() ? "" : table_row(listing.header, "th");
  for (const auto& row : listing.rows) rows += table_row(row, "td");
  return fmt::format("<h2>{}</h2>\n<div class=\"wide\"><table>\n{}</table></div>\n",
                     escape(listing.title), rows);
}

}  // namespace

std::filesystem::path write_page(const Page& page, const std::filesystem::path& folder) {
  std::string html = fmt::format(
      "{0}<title>{1}</title>\n</head>\n<body>\n<h1>{1}</h1>\n<pre>{2}</pre>\n"
      "<div class=\"finding\" style=\"border-color: {3}\"><h2>{4}</h2>\n<ul>\n",
      kHead, escape(page.title), escape(shorten(page.subject, kLongestCell)), hex(page.accent),
      escape(page.headline));
  for (const std::string& remark : page.remarks) html += "<li>" + escape(remark) + "</li>\n";
  html += "</ul></div>\n";
  for (const Figure& figure : page.figures) {
    if (figure.panels.empty()) continue;
    const std::string svg = to_svg(figure);
    write_file_atomically(folder / (figure.name + ".svg"), svg);
    html += fmt::format(
        "<h2>{}</h2>\n<figure>\n{}{}<figcaption>{} <a href=\"{}.svg\">SVG</a></figcaption>\n"
        "</figure>\n",
        escape(figure.title), figure.frames.empty() ? "" : frame_picker(figure), svg,
        escape(figure.caption), escape(figure.name));
  }
  for (const Listing& listing : page.listings) html += listing_html(listing);
  std::filesystem::path path = folder / "report.html";
  write_file_atomically(path, html + "</body>\n</html>\n");
  return path;
}

}  // namespace saddlefield::draw
