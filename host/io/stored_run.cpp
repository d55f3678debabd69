#include "io/stored_run.hpp"

#include <fmt/format.h>

#include "io/arrays.hpp"
#include "io/limits.hpp"
#include "io/npy.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {

std::string side_name(Side side) { return side == Side::kX ? "x" : "y"; }

std::string snapshot_prefix(std::size_t index) { return fmt::format("snapshots/{:04}_", index); }

StoredRun::StoredRun(std::filesystem::path folder) : folder_(std::move(folder)) {
  const std::filesystem::path path = folder_ / "run.json";
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable)) {
    throw InputError(
        fmt::format("{} holds no run.json. Name the folder that -o was given.", folder_.string()));
  }
  record_ = parse_json(read_input(path, kMostDataBytes), {path.string(), folder_});
  const std::int64_t format = record_["format"].integer();
  if (format < 1) throw InputError(path.string() + " has no format: saddlefield did not write it.");
  if (format > kFolderFormat) {
    throw InputError(
        fmt::format("{} is of format {}, and this version reads up to {}. Use a later "
                    "saddlefield.",
                    path.string(), format, kFolderFormat));
  }
}

Document StoredRun::document() const { return Document(record_["experiment"]); }

Table StoredRun::diagnostics(std::size_t most_rows) const {
  return read_table(folder_ / "diagnostics.csv", most_rows);
}

std::optional<Array> StoredRun::array(const std::string& name) const {
  const std::filesystem::path path = folder_ / (name + ".npy");
  if (!std::filesystem::exists(path)) return std::nullopt;
  return parse_npy(read_input(path, kMostDataBytes), path.string());
}

PlayerState StoredRun::state(const std::string& prefix, Side side) const {
  const std::string name = prefix + side_name(side);
  const std::string path = (folder_ / name).string();
  PlayerState state;
  if (std::optional<Array> particles = array(name)) {
    state.cloud = to_cloud(std::move(*particles), path + ".npy");
    if (std::optional<Array> weights = array(name + "_weights")) {
      set_weights(*state.cloud, std::move(*weights), path + "_weights.npy");
    }
  }
  std::optional<Array> density = array(name + "_density");
  std::optional<Array> points = density ? array(name + "_points") : std::nullopt;
  if (density && points) {
    if (points->shape.empty() ||
        std::vector(points->shape.begin(), points->shape.end() - 1) != density->shape) {
      throw InputError(fmt::format("{0}_density.npy does not fit {0}_points.npy.", path));
    }
    state.law = {std::move(*points), std::move(*density),
                 array(name + "_volumes").value_or(Array{})};
  }
  return state;
}

PlayerState StoredRun::final_state(Side side) const { return state("", side); }

std::optional<GridLaw> StoredRun::equilibrium(Side side) const {
  return state("equilibrium/", side).law;
}

std::vector<SnapshotTime> StoredRun::snapshots() const {
  std::vector<SnapshotTime> times;
  for (const Value& item : record_["snapshots"].items()) {
    times.push_back({static_cast<std::uint64_t>(item["step"].integer()), item["time"].real()});
  }
  return times;
}

PlayerState StoredRun::snapshot(std::size_t index, Side side) const {
  return state(snapshot_prefix(index), side);
}

}  // namespace saddlefield::io
