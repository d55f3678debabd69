#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/key_path.hpp"
#include "io/value.hpp"

namespace saddlefield::run {

struct SweepAxis {
  std::string key;
  io::KeyPath path;
  std::vector<io::Value> labels;  ///< As written.
  std::vector<io::Value> values;  ///< With their data files read in.
};

/// One run of a sweep.
struct SweepPoint {
  /// Its place in the product, "0007"; for a step of the bisection that ends there, "0007-03".
  std::string id;
  std::vector<io::Value> labels, values;  ///< One an axis.
};

/// The [sweep] table: the product of its lists, with the last key running fastest.
///
/// A line is the points that differ only in the key of `warm_start` or `bisect`, which must run in
/// turn. Without such a key, each point is a line.
class SweepGrid {
 public:
  /// Reads every data file. Throws InputError.
  explicit SweepGrid(const io::Value& document);
  /// From what `save` gave, perhaps with overrides applied to its document.
  SweepGrid(const io::Value& document, const io::Value& saved_values);

  /// A checkpoint's contents: all that the sweep needs.
  [[nodiscard]] io::Value save() const;

  [[nodiscard]] const io::Value& document() const { return document_; }
  [[nodiscard]] const std::vector<SweepAxis>& axes() const { return axes_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t line_length() const { return along ? axes_[*along].values.size() : 1; }
  [[nodiscard]] std::size_t lines() const { return size_ / line_length(); }
  [[nodiscard]] SweepPoint point(std::size_t index) const;
  [[nodiscard]] SweepPoint point(std::size_t line, std::size_t position) const;
  /// The document of one run.
  [[nodiscard]] io::Value document_at(const SweepPoint& point) const;

  std::string command = "run";       ///< Or "flow".
  std::optional<std::size_t> along;  ///< The axis of the lines.
  bool warm = false;
  bool bisect = false;
  double tolerance = 0.005;  ///< A bisection ends at this width, relative to the value.
  bool keep = false;         ///< Whether every point gets a run folder.

 private:
  void read_table();

  io::Value document_;
  std::vector<SweepAxis> axes_;
  std::size_t size_ = 1;
};

}  // namespace saddlefield::run
