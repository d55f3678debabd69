#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/csv.hpp"
#include "io/value.hpp"
#include "saddlefield/document.hpp"

namespace saddlefield::io {

/// The version of the run folder's layout: run.json's `format`.
inline constexpr int kFolderFormat = 1;

/// A law on a grid of shape (g) or (g0, g1).
struct GridLaw {
  Array points;   ///< The grid's shape, then the player's dim.
  Array density;  ///< The grid's shape; mass per unit of volume.
  Array volumes;  ///< The grid's shape; the quadrature weights. May be empty.
};

/// A player at one moment: particles in a run or a coupling, a density in a flow.
struct PlayerState {
  std::optional<Cloud> cloud;
  std::optional<GridLaw> law;
};

struct SnapshotTime {
  std::uint64_t step = 0;
  double time = 0;
};

/// "x" or "y".
std::string side_name(Side side);
/// The start of the names of a snapshot's files: "snapshots/0003_".
std::string snapshot_prefix(std::size_t index);

/// A run folder, read back. It may be unfinished: what is not there yet is empty.
class StoredRun {
 public:
  /// Reads run.json. Throws InputError if there is none, or it is of a later format.
  explicit StoredRun(std::filesystem::path folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// run.json.
  [[nodiscard]] const Value& record() const { return record_; }
  /// "run", "flow", "couple" or "sweep".
  [[nodiscard]] const std::string& command() const { return record_["command"].text(); }
  /// The experiment with its defaults filled in, over the folder's copies of its data.
  [[nodiscard]] Document document() const;

  /// Thinned evenly to about `most_rows`, so that memory does not grow with the run.
  [[nodiscard]] Table diagnostics(std::size_t most_rows = 50'000) const;
  /// Of the first replica.
  [[nodiscard]] PlayerState final_state(Side side) const;
  [[nodiscard]] std::optional<GridLaw> equilibrium(Side side) const;
  [[nodiscard]] std::vector<SnapshotTime> snapshots() const;
  [[nodiscard]] PlayerState snapshot(std::size_t index, Side side) const;

 private:
  [[nodiscard]] std::optional<Array> array(const std::string& name) const;
  [[nodiscard]] PlayerState state(const std::string& prefix, Side side) const;

  std::filesystem::path folder_;
  Value record_;
};

}  // namespace saddlefield::io
