#include "engine/geometry.hpp"

#include <algorithm>
#include <bit>

#include "plan/cost.hpp"
#include "plan/emit.hpp"

namespace saddlefield::engine {
namespace {

using Bands = std::array<Index, 2>;

Index floor_to_power_of_two(Index count) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(count, 1))));
}

/// Wide tiles with few rows: columns are the vector lanes, and rows are what threads share out.
/// Tiles that share columns need their own copies of y's sums, so many `sums` make tiles narrower.
Bands cpu_bands(Index n, Index m, int sums) {
  constexpr Index kMostBands = 128;
  const Index columns = std::min(floor_to_power_of_two(m / (sums > 48 ? 240 : 1024)), kMostBands);
  const Index rows =
      std::min(floor_to_power_of_two(n / (n < 4096 ? 96 : 256)), std::max(columns, kMostBands / 2));
  return {rows, columns};
}

/// Square tiles of about a block of the wide sweep, and smaller ones where threads would go idle.
Index wide_bands(Index count) {
  return std::max(floor_to_power_of_two(count / 192),
                  std::min<Index>(floor_to_power_of_two(count / 48), 4));
}

/// One register tile of rows, and columns narrow enough that the tiles fill a GPU.
Bands gpu_bands(Index n, Index m, Index tile_rows) {
  constexpr Index kTilesWanted = 4096;
  Bands bands{divide_up(n, tile_rows), 0};
  bands[1] = divide_up(m, std::clamp<Index>(floor_to_power_of_two(m * bands[0] / kTilesWanted),
                                            kernels::kLanes, 256));
  if (2 * bands[1] >= bands[0]) {
    bands[1] = std::max<Index>(1, (bands[1] + bands[0] / 2) / bands[0]) * bands[0];
  } else {
    bands[0] = round_up(bands[0], bands[1]);
  }
  return bands;
}

/// How many bands each player has, and what their sizes are multiples of.
struct Cut {
  Bands bands;
  std::array<Index, 2> units;
};

Cut cut_for_sweep(const plan::Plan& plan, Index n, Index m) {
  if (plan.setting.on_gpu) {
    const Index tile_rows = Index{kernels::kLanes} * plan::rows_per_lane(plan);
    return {gpu_bands(n, m, tile_rows), {tile_rows, kernels::kLanes}};
  }
  if (plan.uses_products) return {{wide_bands(n), wide_bands(m)}, {64, 64}};
  return {cpu_bands(n, m, plan.player[1].sums), {16, kernels::kLanes}};
}

Index chunk_size(const plan::Plan& plan, int side, Index count) {
  // A CPU chunk lasts long enough to hide its call. A GPU needs many, but one warp adds them up.
  constexpr double kShortestChunk = 2e-6;
  const Index most_chunks = !plan.setting.on_gpu ? 256 : count > 10'000'000 ? 8192 : 1024;
  if (!plan.setting.on_gpu && plan.player[side].axes.size() > 1) {
    // Each chunk keeps, and hands on, a sum for each of thousands of terms.
    return round_up(std::max<Index>(512, divide_up(count, most_chunks / 4)), kernels::kGroup);
  }
  const auto least = static_cast<Index>(
      plan.setting.on_gpu ? 1 : kShortestChunk / plan::Cost(plan, {}).particle[side]);
  return round_up(std::max(least, divide_up(count, most_chunks)), kernels::kGroup);
}

}  // namespace

Geometry::Geometry(const plan::Plan& plan, const Shapes& shapes) {
  const std::array counts{shapes[0].count_on(0), shapes[1].count_on(0)};
  for (const int side : {0, 1}) {
    player[side].chunk_size = chunk_size(plan, side, counts[side]);
    player[side].chunks = static_cast<int>(divide_up(counts[side], player[side].chunk_size));
    if (plan.uses_cublas()) player[side].tile = std::min<Index>(counts[side], 4096);
  }
  if (!plan.sweeps() || plan.uses_cublas()) return;

  const auto [bands, units] = cut_for_sweep(plan, counts[0], counts[1]);
  const Index few = std::min(bands[0], bands[1]);
  const Index many = std::max(bands[0], bands[1]);
  const Bands slots_per_diagonal{bands[0] <= bands[1] ? many / few : 1,
                                 bands[0] <= bands[1] ? 1 : many / few};
  if (plan.setting.on_gpu) {
    constexpr Index kTilesPerLaunch = 16384;
    constexpr Index kMostBytesOfSums = Index{512} << 20;
    Index bytes = 1;
    for (const int side : {0, 1})
      bytes += slots_per_diagonal[side] * plan.player[side].sums * shapes[side].stride * 8;
    const Index most =
        std::clamp(std::min(kTilesPerLaunch / many, kMostBytesOfSums / bytes), Index{1}, few);
    diagonals_per_launch = static_cast<int>(divide_up(few, divide_up(few, most)));
  }
  for (const int side : {0, 1}) {
    player[side].bands = static_cast<int>(bands[side]);
    player[side].band_size = round_up(divide_up(counts[side], bands[side]), units[side]);
    player[side].slots = static_cast<int>(slots_per_diagonal[side]) * diagonals_per_launch;
  }
}

}  // namespace saddlefield::engine
