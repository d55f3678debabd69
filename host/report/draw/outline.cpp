#include "report/draw/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <unordered_set>

namespace saddlefield::draw {
namespace {

constexpr std::size_t kMostPoints = 4000;

struct Pixel {
  double x = 0;
  double y = 0;

  [[nodiscard]] bool shown() const { return !std::isnan(x + y); }
};

void append_point(std::string& data, char command, Pixel point) {
  fmt::format_to(std::back_inserter(data), "{}{:g} {:g}", command, std::round(10 * point.x) / 10,
                 std::round(10 * point.y) / 10);
}

/// Joins the points, lifting the pen at those that are not shown.
std::string polyline(const std::vector<Pixel>& points) {
  std::string data;
  bool down = false;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].shown()) {
      append_point(data, down ? 'L' : 'M', points[i]);
      if (!down && (i + 1 == points.size() || !points[i + 1].shown())) data += "h0";
    }
    down = points[i].shown();
  }
  return data;
}

std::vector<Pixel> to_pixels(const Series& series, const Scale& x, const Scale& y) {
  std::vector<Pixel> points(std::min(series.x.size(), series.y.size()));
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = {x(series.x[i]), y(series.y[i])};
  return points;
}

/// The highest and lowest point of each column of pixels, in their order. A column with no point to
/// show becomes a gap.
std::vector<Pixel> column_extremes(std::vector<Pixel> points) {
  std::erase_if(points, [](const Pixel& point) { return std::isnan(point.x); });
  if (points.size() <= kMostPoints / 8) return points;
  std::vector<Pixel> kept;
  for (std::size_t first = 0, end = 0; first < points.size(); first = end) {
    std::size_t low = first;
    std::size_t high = first;
    for (end = first + 1; end < points.size() && points[end].x < points[first].x + 1; ++end) {
      if (!points[end].shown()) continue;
      if (!points[low].shown() || points[end].y < points[low].y) low = end;
      if (!points[high].shown() || points[end].y > points[high].y) high = end;
    }
    kept.push_back(points[std::min(low, high)]);
    if (low != high) kept.push_back(points[std::max(low, high)]);
  }
  return kept;
}

/// Whether each point is the first in its cell, for the least cell that leaves few enough.
std::vector<bool> first_visits(const std::vector<Pixel>& points) {
  std::vector<bool> first(points.size(), true);
  if (points.size() <= kMostPoints) return first;
  for (double cell = 1;; cell *= 1.5) {
    std::unordered_set<long> seen;
    for (std::size_t i = 0; i < points.size() && seen.size() <= kMostPoints; ++i) {
      first[i] = points[i].shown() && seen.insert(std::lround(points[i].x / cell) * 100000 +
                                                  std::lround(points[i].y / cell))
                                          .second;
    }
    if (seen.size() <= kMostPoints) return first;
  }
}

std::string polygon(std::vector<Pixel> points) {
  std::erase_if(points, [](const Pixel& point) { return !point.shown(); });
  return points.empty() ? "" : polyline(points) + "Z";
}

}  // namespace

std::string curve_outline(const Series& series, const Scale& x, const Scale& y) {
  return polyline(column_extremes(to_pixels(series, x, y)));
}

std::string area_outline(const Series& series, const Scale& x, const Scale& y) {
  std::vector<Pixel> points = column_extremes(to_pixels(series, x, y));
  if (points.empty()) return "";
  points.push_back({points.back().x, y(0)});
  points.push_back({points.front().x, y(0)});
  return polygon(std::move(points));
}

std::string band_outline(const Series& series, const Scale& x, const Scale& y) {
  const auto edge = [&](double sign) {
    std::vector<Pixel> points(std::min(series.x.size(), series.error.size()));
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i] = {x(series.x[i]), y(series.y[i] + sign * series.error[i])};
    }
    return column_extremes(std::move(points));
  };
  std::vector<Pixel> points = edge(1);
  const std::vector<Pixel> lower = edge(-1);
  points.insert(points.end(), lower.rbegin(), lower.rend());
  return polygon(std::move(points));
}

std::string path_outline(const Series& series, const Scale& x, const Scale& y) {
  const std::vector<Pixel> points = to_pixels(series, x, y);
  const std::vector<bool> first = first_visits(points);
  const Pixel gap{NAN, NAN};
  // Within a cell the pen stays down; on coming to a new cell from afar, it starts a stroke there.
  std::vector<Pixel> kept;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!first[i]) continue;
    if (i > 0 && !first[i - 1]) {
      const Pixel from = points[i - 1];
      const Pixel last = kept.empty() ? gap : kept.back();
      if (!(std::hypot(from.x - last.x, from.y - last.y) < 3)) kept.insert(kept.end(), {gap, from});
    }
    kept.push_back(points[i]);
  }
  return polyline(kept);
}

std::string dots_outline(const Series& series, const Scale& x, const Scale& y) {
  const std::vector<Pixel> points = to_pixels(series, x, y);
  const std::vector<bool> first = first_visits(points);
  std::string data;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!first[i] || !points[i].shown()) continue;
    append_point(data, 'M', points[i]);
    data += "h0";
  }
  return data;
}

std::string tile_outline(const Tile& tile, const Scale& x, const Scale& y) {
  return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}Z", x(tile.x.low), y(tile.y.low),
                     x(tile.x.high), y(tile.y.high));
}

}  // namespace saddlefield::draw
