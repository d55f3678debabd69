#pragma once

#include <string>
#include <vector>

#include "report/draw/scale.hpp"

/// The data of SVG paths, thinned to what the pixels can show.
namespace saddlefield::draw {

/// Keeps the extremes of each column of pixels, so that no spike is lost. Requires ascending x.
std::string curve_outline(const Series& series, const Scale& x, const Scale& y);
/// The region between a curve and 0.
std::string area_outline(const Series& series, const Scale& x, const Scale& y);
/// The region within `series.error` of a curve.
std::string band_outline(const Series& series, const Scale& x, const Scale& y);
/// A long path leaves out the stretches that retrace it.
std::string path_outline(const Series& series, const Scale& x, const Scale& y);
/// Strokes of no length, which round caps make dots.
std::string dots_outline(const Series& series, const Scale& x, const Scale& y);
std::string tile_outline(const Tile& tile, const Scale& x, const Scale& y);

}  // namespace saddlefield::draw
