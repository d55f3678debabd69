#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "saddlefield/data.hpp"

namespace saddlefield::io {

/// A folder for results, which no other process may write while this object lives.
class OutputFolder {
 public:
  enum class Existing : std::uint8_t {
    kRefuse,   ///< Results already there are an InputError that names --force.
    kReplace,  ///< They are removed. Files that saddlefield does not write are never touched.
    kKeep,
  };

  /// Makes the folder if need be. Throws Error if another process holds it.
  OutputFolder(std::filesystem::path path, Existing existing);
  /// Replaces results if `force`, and else refuses them.
  OutputFolder(std::filesystem::path path, bool force)
      : OutputFolder(std::move(path), force ? Existing::kReplace : Existing::kRefuse) {}
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool holds_results() const;
  /// Removes the files that saddlefield writes, and no others.
  void clear() const;
  /// Throws the InputError of kRefuse if the folder holds results.
  void refuse_results() const;
  /// These write atomically, making subfolders. An array's `name` has no extension.
  void write(const std::string& name, std::string_view bytes) const;
  void write_array(const std::string& name, const Array& array) const;

 private:
  void release();
  [[nodiscard]] std::filesystem::path prepare(const std::string& name) const;

  std::filesystem::path path_;
  bool made_ = false;  ///< A folder made here is removed again if it stays empty.
  int lock_ = -1;
};

}  // namespace saddlefield::io
