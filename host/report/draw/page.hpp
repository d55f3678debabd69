#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/draw/figure.hpp"

namespace saddlefield::draw {

/// A table under a heading.
struct Listing {
  std::string title;
  std::vector<std::string> header;  ///< May be empty.
  std::vector<std::vector<std::string>> rows;
};

/// Every string is plain text, never markup.
struct Page {
  std::string title;
  std::string subject;  ///< Set in a fixed-width font, under the title.
  /// The finding, and the reasons for it.
  std::string headline;
  Colour accent = kGrey;
  std::vector<std::string> remarks;
  std::vector<Figure> figures;
  std::vector<Listing> listings;
};

/// Writes report.html, which has no script and loads nothing, and each figure as an SVG file beside
/// it. Figures without panels are left out. Returns the page's path.
std::filesystem::path write_page(const Page& page, const std::filesystem::path& folder);

}  // namespace saddlefield::draw
