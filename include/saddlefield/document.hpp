#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "saddlefield/data.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield {

namespace io {
class Value;
}

/// An input file with its overrides: what every command reads. Cheap to copy.
/// Every fault is an InputError that names the file, the line and the key.
class Document {
 public:
  /// An empty document, to be filled by `set`.
  Document();
  /// Reads TOML, or JSON if the name ends in ".json". Data files are found beside it.
  static Document from_file(const std::filesystem::path& path);
  /// Data files are found from `folder`; by default, from the working folder.
  static Document from_toml(std::string_view text, const std::filesystem::path& folder = {});
  /// JSON has no infinity: write "inf". A null is a key left out.
  static Document from_json(std::string_view text, const std::filesystem::path& folder = {});

  /// Applies "dotted.key=value". The value is TOML, or else taken as text. Data files that it
  /// names are found from the working folder.
  void set(std::string_view assignment);
  /// Puts an array where a list or a file could stand, such as "x.init" or "params.P".
  void set_array(std::string_view key, Array array);

  /// Checks every key, fills in the defaults and reads the data files.
  [[nodiscard]] Experiment experiment() const;

  /// The library's own view of a document.
  explicit Document(io::Value root);
  [[nodiscard]] const io::Value& root() const { return *root_; }

 private:
  std::shared_ptr<const io::Value> root_;
};

}  // namespace saddlefield
