#include "report/draw/scale.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/draw/markup.hpp"

namespace saddlefield::draw {
namespace {

constexpr double kMostDecades = 24;
constexpr double kLargestShown = 1e300;

std::string with_minus_signs(const std::string& text) {
  std::string typeset;
  for (const char c : text) typeset += c == '-' ? std::string("−") : std::string(1, c);
  return typeset;
}

std::vector<Tick> round_ticks(Interval range) {
  const double rough = (range.high - range.low) / 6;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double multiple : {5, 2, 1}) {
    if (multiple * decade >= rough) step = multiple * decade;
  }
  const double largest = std::max(std::abs(range.low), std::abs(range.high));
  const int digits = std::max(3, 2 + static_cast<int>(std::log10(largest / step)));
  const double first = std::ceil(range.low / step - 1e-9);
  std::vector<Tick> ticks;
  for (int k = 0; k < 8 && (first + k) * step <= range.high + 1e-9 * step; ++k) {
    const double at = (first + k) * step;
    ticks.push_back({at, with_minus_signs(number_text(at, digits))});
  }
  return ticks;
}

}  // namespace

Scale::Scale(const Panel& panel, bool vertical, Interval pixels)
    : axis_(vertical ? &panel.y : &panel.x), pixels_(pixels) {
  levels_ = axis_->range ? Interval{level(axis_->range->low), level(axis_->range->high)}
                         : fit(panel, vertical);
  if (!(levels_.low <= levels_.high)) levels_ = {0, 1};
  const double size = std::max(std::abs(levels_.low), std::abs(levels_.high));
  // A spread that only rounding made would fill the panel with noise.
  if (levels_.high - levels_.low <= 1e-9 * size + 1e-300) {
    const double margin = axis_->log || size < 1e-290 ? 1 : size / 10;
    levels_ = {levels_.low - margin, levels_.high + margin};
  }
}

double Scale::level(double value) const {
  const bool shown = std::abs(value) < kLargestShown && (!axis_->log || value > 0);
  if (!shown) return std::numeric_limits<double>::quiet_NaN();
  return axis_->log ? std::log10(value) : value;
}

Interval Scale::fit(const Panel& panel, bool vertical) const {
  Interval span{kLargestShown, -kLargestShown};
  bool filled = false;
  bool curves_only = true;
  for (const Series& series : panel.series) {
    filled = filled || series.style == Style::kArea;
    curves_only = curves_only && series.style <= Style::kArea;
    for (const double value : vertical ? series.y : series.x) {
      if (!(std::abs(value) < kLargestShown) || (axis_->log && value <= 0)) continue;
      span = {std::min(span.low, value), std::max(span.high, value)};
    }
  }
  if (span.low > span.high) return {0, 1};
  span = {level(span.low), level(span.high)};
  if (!vertical && curves_only) return span;
  if (vertical && filled) return {0, 1.06 * span.high};
  if (vertical && axis_->log) span.low = std::max(span.low, span.high - kMostDecades);
  const double margin = 0.05 * (span.high - span.low);
  return {span.low - margin, span.high + margin};
}

double Scale::operator()(double value) const {
  const double share = (level(value) - levels_.low) / (levels_.high - levels_.low);
  return pixels_.low + std::clamp(share, -20.0, 20.0) * (pixels_.high - pixels_.low);
}

std::vector<Tick> Scale::decade_ticks() const {
  const double decades = levels_.high - levels_.low;
  std::vector<Tick> ticks;
  const int stride = static_cast<int>(std::ceil(decades / 7));
  for (int power = static_cast<int>(std::floor(levels_.low)); power <= levels_.high; ++power) {
    if (decades < 2) {
      for (const double multiple : {1, 2, 5}) {
        const double at = multiple * std::pow(10, power);
        if (level(at) < levels_.low || level(at) > levels_.high) continue;
        ticks.push_back({at, with_minus_signs(number_text(at))});
      }
    } else if (power >= levels_.low - 1e-9 && power % stride == 0) {
      ticks.push_back({std::pow(10, power), "10", with_minus_signs(std::to_string(power))});
    }
  }
  return ticks;
}

std::vector<double> Scale::minor_ticks() const {
  std::vector<double> ticks;
  const double decades = levels_.high - levels_.low;
  if (!axis_->log || decades < 0.8 || decades > 7) return ticks;
  for (int power = static_cast<int>(std::floor(levels_.low)); power <= levels_.high; ++power) {
    for (int multiple = 2; multiple < 10; ++multiple) {
      const double at = multiple * std::pow(10, power);
      if (level(at) >= levels_.low && level(at) <= levels_.high) ticks.push_back(at);
    }
  }
  return ticks;
}

std::vector<Tick> Scale::ticks() const {
  if (!axis_->ticks.empty()) return axis_->ticks;
  if (!axis_->log) return round_ticks(levels_);
  if (levels_.high - levels_.low >= 0.8) return decade_ticks();
  return round_ticks({std::pow(10, levels_.low), std::pow(10, levels_.high)});
}

}  // namespace saddlefield::draw
